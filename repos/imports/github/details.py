"""What only GraphQL says of issues: reactions, hidden comments, resolved threads and links."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from django.utils import timezone

from forge import outbound
from repos.imports import report
from repos.imports.github.client import Overloaded, Unlisted
from repos.imports.github.comments import store_comments
from repos.imports.github.graphql import Connection, ask_repository, is_own
from repos.imports.github.hiding import HIDING
from repos.imports.github.hierarchy import store_pins, store_sub_issues
from repos.imports.github.intake import Intake, Kind, differences
from repos.imports.github.lists import changed_issues, mark_done
from repos.imports.github.posts import delete_if_gone, read_marks, store_marks
from repos.imports.github.records import Record
from repos.imports.github.reviews import store_review_comments
from repos.imports.github.totals import ONLY_IN_GRAPHQL, has_graphql, warning_of_hidden
from repos.imports.models import SourceRow
from repos.imports.steps import Run
from repos.issues.models import Issue, TimelineEvent
from repos.pulls.models import Thread

BATCH_SIZES = (50, 10, 1)
POSTS = (Kind.COMMENT, Kind.REVIEW, Kind.REVIEW_COMMENT, Kind.UNPLACED)
PLACE = "number repository { nameWithOwner }"
POST = f"id fullDatabaseId {HIDING} reactions {{ totalCount }}"
COMMENTS = Connection("comments", POST)
REVIEWS = Connection("reviews", POST)
LINE_COMMENTS = Connection("comments", f"{POST} state")
THREADS = Connection("reviewThreads", f"id isResolved resolvedBy {{ login }} {LINE_COMMENTS}")
SUB_ISSUES = Connection("subIssues", PLACE)
REFERENCES = Connection(
    "timelineItems",
    f"""... on CrossReferencedEvent {{ createdAt actor {{ login }}
        source {{ ... on Issue {{ {PLACE} }} ... on PullRequest {{ {PLACE} }} }} }}""",
    "itemTypes: [CROSS_REFERENCED_EVENT]",
)
SHARED = f"id reactions {{ totalCount }} {COMMENTS} {REFERENCES}"


@dataclass
class Details:
    row: SourceRow
    node: Record
    posts: dict[Kind, dict[int, Record]]
    references: list[Record]
    sub_issues: list[Record]
    threads: list[tuple[Record, list[int]]] = field(default_factory=list)


def read_details(run: Run) -> Iterator[None]:
    if has_graphql(intake := Intake(run), *POSTS):
        with warning_of_hidden():
            yield from _read(intake)


def _read(intake: Intake) -> Iterator[None]:
    run, job = intake.run, intake.run.job
    rows = changed_issues(intake)
    total = (
        job.cursor.get("done", 0) + rows.filter(source_id__gt=job.cursor.get("after", 0)).count()
    )
    while some := list(rows.filter(source_id__gt=job.cursor.get("after", 0))[: BATCH_SIZES[0]]):
        run.report(f"Reading #{some[0].source_id}", done := job.cursor.get("done", 0), total)
        some, answer = _ask(intake, some)
        issues = intake.issues(row.source_id for row in some)
        found = [
            _details(intake, row, node)
            for row in some
            if row.source_id in issues and (node := answer.child(f"n{row.source_id}"))
        ]
        posts = [(each.row, each.node) for each in found] + _match_posts(intake, found)
        marks = read_marks(intake, posts)
        with run.checkpoint(after=some[-1].source_id, done=done + len(some)):
            store_marks(intake, marks)
            issues = intake.issues(issues)
            for each in found:
                if issue := issues.get(each.row.source_id):
                    _store(intake, issue, each)
        yield
    with run.checkpoint():
        store_pins(intake)
        job.learnt["has_details"] = True
        report.withdraw(run, report.PARTS, ONLY_IN_GRAPHQL)
    mark_done(run)


def _ask(intake: Intake, rows: list[SourceRow]) -> tuple[list[SourceRow], Record]:
    """Return those that the source could answer for at once."""
    for size in BATCH_SIZES[:-1]:
        with suppress(Overloaded, outbound.TimedOut, outbound.ReplyTooLarge):
            return rows[:size], _query(intake, rows[:size])
    return rows[:1], _query(intake, rows[:1])


def _query(intake: Intake, rows: list[SourceRow]) -> Record:
    run, fields, fragments = intake.run, [], set()
    has_hierarchy = not run.job.cursor.get("is_flat")
    for row in rows:
        number = row.source_id
        if row.said.get("is_pull"):
            fields.append(f"n{number}: pullRequest(number: {number}) {{ ...P }}")
            fragments.add(f"fragment P on PullRequest {{ {SHARED} {REVIEWS} {THREADS} }}")
        else:
            fields.append(f"n{number}: issue(number: {number}) {{ ...I }}")
            fragments.add(
                f"fragment I on Issue {{ {SHARED} {SUB_ISSUES if has_hierarchy else ''} }}"
            )
    try:
        return ask_repository(intake, " ".join(fields), fragments=" ".join(fragments))
    except Unlisted as refusal:
        if not has_hierarchy or SUB_ISSUES.name not in str(refusal):
            raise
    with run.checkpoint(is_flat=True):  # An older server has no sub-issues.
        pass
    return _query(intake, rows)


def _details(intake: Intake, row: SourceRow, node: Record) -> Details:
    on = "PullRequest" if row.said.get("is_pull") else "Issue"
    posts = {
        Kind.COMMENT: {each.full_key(): each for each in COMMENTS.of(intake, node, on)},
        Kind.REVIEW: {each.full_key(): each for each in REVIEWS.of(intake, node, on)},
        Kind.REVIEW_COMMENT: {},
    }
    found = Details(
        row, node, posts, REFERENCES.of(intake, node, on), SUB_ISSUES.of(intake, node, on)
    )
    for thread in THREADS.of(intake, node, on):
        nodes = LINE_COMMENTS.of(intake, thread, "PullRequestReviewThread")
        sent = {each.full_key(): each for each in nodes if each.raw("state") != "PENDING"}
        posts[Kind.REVIEW_COMMENT] |= sent
        found.threads.append((thread, list(sent)))
    return found


def _match_posts(intake: Intake, found: list[Details]) -> list[tuple[SourceRow, Record]]:
    """Fetch the comments that no list gave, and delete those that the source has deleted."""
    nodes = {(k, key): n for each in found for k in each.posts for key, n in each.posts[k].items()}
    rows = intake.rows.filter(
        kind__in=POSTS,
        parent__in=[each.row.source_id for each in found],
    )

    def stored() -> dict[tuple[Kind, int], SourceRow]:
        return {
            (Kind.REVIEW_COMMENT if r.kind == Kind.UNPLACED else Kind(r.kind), r.source_id): r
            for r in rows.all()
        }

    here, job = stored(), intake.run.job
    for kind, path, store in (
        (Kind.COMMENT, "issues/comments", store_comments),
        (Kind.REVIEW_COMMENT, "pulls/comments", store_review_comments),
    ):
        if job.can_catch_up and job.learnt.get("rounds", {}).get(path) == job.round:  # Not skipped.
            for key in sorted(key for of, key in nodes.keys() - here.keys() if of == kind):
                with suppress(Unlisted):
                    store(intake, [intake.client.record(intake.address(f"{path}/{key}"))])
    delete_if_gone(intake, [row for key, row in here.items() if key not in nodes])
    here = stored() if nodes.keys() - here.keys() else here
    return [(here[key], node) for key, node in nodes.items() if key in here]


def _store(intake: Intake, issue: Issue, found: Details) -> None:
    row, said = found.row, dict(found.row.said)
    row.said["comments"] = len(found.posts[Kind.COMMENT])
    if row.said.get("is_pull"):
        row.said["review comments"] = len(found.posts[Kind.REVIEW_COMMENT])
        _resolve(intake, found)
    elif not intake.run.job.cursor.get("is_flat"):
        store_sub_issues(intake, row, issue, found.sub_issues)
    _refer(intake, issue, found.references)
    if row.said != said:
        row.save(update_fields=["said"])


def _resolve(intake: Intake, found: Details) -> None:
    resolvers, unplaced = {}, 0
    for thread, keys in found.threads:
        if thread.flag("isResolved"):
            if key := min(intake.known(Kind.IN_THREAD, keys).values(), default=0):
                resolvers[key] = thread.child("resolvedBy")
            else:
                unplaced += 1
    come, gone = differences(found.row.said, "resolved", resolvers)
    found.row.said["resolved threads"] = len(resolvers) + unplaced
    if unplaced:
        why = "Their lines are gone, so they are ordinary comments, which cannot be resolved."
        intake.leave("resolved threads", f"{unplaced} of #{found.row.source_id}", why)
    Thread.objects.filter(pk__in=gone).update(resolved_by=None)
    for key in come:
        still_open = Thread.objects.filter(pk=key, resolved_by=None)
        still_open.update(resolved_by=intake.author(resolvers[key]))


def _refer(intake: Intake, issue: Issue, references: list[Record]) -> None:
    own = [each for each in references if is_own(intake, each.child("source"))]
    if len(own) < len(references):
        why = "Those repositories are not a part of this import."
        report.leave(intake.run, "timeline events", "References from other repositories", why)
    sources = intake.issues(each.child("source").number("number") for each in own)
    events = [
        TimelineEvent(
            issue=issue,
            kind="cross-referenced",
            actor=intake.author(each.child("actor")),
            source_repository=intake.repository,
            source_issue=source,
            once=f"from issue {source.pk}",
            created_at=each.moment("createdAt") or timezone.now(),
        )
        for each in own
        if (source := sources.get(each.child("source").number("number")))
    ]
    TimelineEvent.objects.bulk_create(events, ignore_conflicts=True)
