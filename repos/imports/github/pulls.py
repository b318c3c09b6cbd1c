"""Pull requests. Their commits have come under refs/pull/, also those from forks."""

from collections.abc import Container, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef

from forge.accounts.callers import Caller
from forge.accounts.models import Team
from repos.git import graph
from repos.git.names import BRANCHES, ZERO_ID, name_problem
from repos.git.objects import Reader, reading
from repos.imports import report
from repos.imports.baselines import digests_of
from repos.imports.github.commits import commits_among
from repos.imports.github.intake import Intake, Kind, differences
from repos.imports.github.issues import add_issue, update_issue
from repos.imports.github.records import Record
from repos.imports.history import fetch_refs
from repos.imports.models import SourceRow
from repos.imports.packs import Unfit, arriving
from repos.imports.source import open_source
from repos.pulls.models import PullRequest
from repos.pulls.queries import open_pulls, tip_of
from repos.pulls.versions import add_version
from repos.refs.models import Via
from repos.refs.queries import current_ids, default_ref
from repos.refs.updates import Update
from repos.refs.writing import RefWriter, writing_refs
from repos.repositories.models import Repository


class Commits(NamedTuple):
    head: str
    bases: list[str]  # The likeliest first.
    merge: str


def store_pulls(intake: Intake, records: list[Record]) -> None:
    repository = intake.repository
    records = sorted(records, key=lambda record: record.number("number"))
    by_number = {record.number("number"): record for record in records}
    by_number.pop(0, None)
    records, rows = list(by_number.values()), intake.rows_of(Kind.ISSUE, by_number)
    stored = intake.issues(by_number)
    intake.copy_attachments(records)
    new = (record for record in records if record.number("number") not in rows)
    recent = {_ref_name(record) for record in new if intake.is_new(record, "created_at")}
    foreign = foreign_heads(intake)
    if lacking := recent - foreign - current_ids(repository, recent).keys():
        fetch_refs(intake.run, also=lacking.__contains__)
    displaced = _fetch_displaced(intake, [each for each in records if _ref_name(each) in foreign])
    names = {BRANCHES + _branch(record, end) for record in records for end in ("head", "base")}
    names |= {*map(_ref_name, records), default_ref(repository)}
    tips = current_ids(repository, names - foreign) | displaced
    with writing_refs(Caller.system(intake.run.actor), repository, Via.PULL) as writer:
        with reading(repository.git) as reader:
            found = {n: _commits_of(repository, reader, by_number[n], tips) for n in by_number}
        pairs = [(each.head, base) for each in found.values() if each for base in each.bases]
        pairs += [
            (issue.pull.head_sha, each.head)
            for number, issue in stored.items()
            if issue.is_pull and (each := found[number])
        ]
        leads_to = graph.fast_forwards(repository.git, pairs)
        with intake.storing():
            heads = {}
            for number, record in by_number.items():
                if commits := found[number]:
                    # Against a base that already has its head, the diff would be empty.
                    apart = [base for base in commits.bases if (commits.head, base) not in leads_to]
                    commits = commits._replace(bases=apart or [commits.head])
                if number in rows:
                    pull = _update_pull(intake, rows[number], record, commits, leads_to)
                elif commits:
                    pull = _add_pull(intake, record, commits, tips)
                else:
                    pull, _ = None, add_issue(intake, record)
                    why = f"The commits of #{number} are gone, so it is now an issue."
                    intake.leave("pull requests", f"#{number}", why)
                if pull:
                    heads[pull.ref_name] = pull.head_sha
                    if pull.issue.number != number:  # It may have been taken since its ref came.
                        taker = repository.issues.filter(number=number, is_pull=False)
                        heads |= {_ref_name(record): ZERO_ID} if taker.exists() else {}
            old = current_ids(repository, heads)
            writer.try_to_move(
                [
                    Update(name, old.get(name, ZERO_ID), head)
                    for name, head in heads.items()
                    if old.get(name, ZERO_ID) != head
                ]
            )


def foreign_heads(intake: Intake) -> set[str]:
    """The source's refs that cannot keep their names, as their numbers were used here."""
    if intake.run.job.round == 1:
        return set()
    same = intake.rows.filter(source_id=OuterRef("number"), local_id=OuterRef("pk"))
    issues = intake.repository.issues.filter(~Exists(same.filter(kind=Kind.ISSUE)))
    former = intake.repository.former_numbers.filter(~Exists(same.filter(kind=Kind.GAP)))
    numbers = (n for rows in (issues, former) for n in rows.values_list("number", flat=True))
    return {f"refs/pull/{number}/head" for number in numbers}


def _fetch_displaced(intake: Intake, records: list[Record]) -> dict[str, str]:
    """Bring their commits, and write no ref. Return the heads by their refs at the source."""
    run, heads = intake.run, {_ref_name(r): r.child("head").commit("sha") for r in records}
    present = commits_among(intake.repository, heads.values())
    if not (lacking := {name for name, head in heads.items() if head not in present}):
        return {}
    source = open_source(run, lacking.__contains__)
    for name, head in source.refs.items():
        update = Update(name, ZERO_ID, head)
        with suppress(Unfit), arriving(run, source, [update], Via.PULL, ()) as arrival:
            if arrival.changes:
                arrival.quarantine.move_in()
    return source.refs


def _update_pull(
    intake: Intake,
    row: SourceRow,
    record: Record,
    commits: Commits | None,
    leads_to: Container[tuple[str, str]],
) -> PullRequest | None:
    what = f"#{row.source_id}"
    if not (issue := intake.local(row, intake.repository.issues.all(), what)):
        return None
    is_alike = update_issue(intake, row, issue, record)
    if not issue.is_pull or (pull := issue.pull).merged_at:
        return None
    _request_reviews(intake, row, pull, record)
    theirs: dict[str, Any] = {
        "base_branch": _branch(record, "base"),
        "is_draft": record.flag("draft"),
    }
    if commits:
        theirs["head_sha"] = commits.head
        if (pull.head_sha, commits.head) in leads_to:  # No commit is lost, whoever pushed it.
            row.said |= digests_of({"head_sha": pull.head_sha})
    changes = intake.changes(row, what, theirs, {name: getattr(pull, name) for name in theirs})
    row.save()
    for name, value in changes.items():
        setattr(pull, name, value)
    if is_alike and issue.is_closed and (merged_at := record.moment("merged_at")):
        pull.merged_at, pull.merge_commit = merged_at, commits.merge if commits else ""
    if commits and (changes.keys() - {"is_draft"} or pull.merged_at):
        pull.base_sha = commits.bases[0]
    if "head_sha" in changes:
        if pull.head_repository_id == intake.repository.pk:
            pull.head_ref_version = intake.repository.ref_version
        _add_version(pull, pull.versions.count() + 1)
    pull.save()
    return pull


def _request_reviews(intake: Intake, row: SourceRow, pull: PullRequest, record: Record) -> None:
    requests = pull.review_requests
    names = (each.line("login") for each in record.children("requested_reviewers"))
    come, gone = differences(row.said, "reviewers", names)
    if gone:
        requests.filter(user__in=[intake.named(name) for name in gone]).delete()
    for name in come:
        requests.get_or_create(user=intake.named(name))
    slugs = [each.line("slug") for each in record.children("requested_teams")]
    teams = Team.objects.filter(organization=intake.repository.owner_id, slug__in=slugs)
    here = dict(teams.values_list("slug", "pk"))
    for slug in slugs:
        what = f"The team {slug}, for #{row.source_id}"
        if slug in here:
            report.withdraw(intake.run, "review requests", what)
        else:
            intake.leave("review requests", what, "There is no such team here.")
    added, removed = differences(row.said, "teams", here.values())
    if removed:
        requests.filter(team__in=removed).delete()
    for key in added:
        requests.get_or_create(team_id=key)
    differences(row.said, "absent teams", (slug for slug in slugs if slug not in here))


def _add_version(pull: PullRequest, number: int) -> None:
    pull.versions.create(
        number=number,
        head_sha=pull.head_sha,
        base_sha=pull.base_sha,
        pusher=pull.issue.author,
        created_at=pull.issue.updated_at,
    )


def keep_version(pull: PullRequest, commit: str, moment: datetime) -> None:
    """Add an earlier head that was reviewed. The present head stays the last version."""
    if pull.versions.filter(head_sha=commit).exists():
        return
    last = pull.versions.latest("number")
    pull.versions.filter(pk=last.pk).update(number=last.number + 1)
    pull.versions.create(
        number=last.number,
        head_sha=commit,
        base_sha=last.base_sha,
        pusher_id=last.pusher_id,
        created_at=min(moment, last.created_at),
    )


def follow_branches(repository: Repository) -> None:
    """A second fetch may have moved the branches of pull requests that were already stored."""
    own = open_pulls().filter(issue__repository=repository, head_repository=repository)
    for pull in own.filter(head_ref_version__lt=repository.ref_version):
        if (tip := tip_of(repository, pull.head_branch)) and tip != pull.head_sha:
            pull.head_sha, pull.head_ref_version = tip, repository.ref_version
            add_version(RefWriter(Caller.system(pull.issue.author), repository, Via.PULL), pull)


def _commits_of(
    repository: Repository, reader: Reader, record: Record, tips: Mapping[str, str]
) -> Commits | None:
    def present(*ids: str | None) -> list[str]:
        headers = (reader.header(each) for each in ids if each)
        return [header.id for header in headers if header and header.type == "commit"]

    follows_branch = _is_own(record) and not record.closed_at
    heads = present(
        tips.get(BRANCHES + _branch(record, "head")) if follows_branch else None,
        record.child("head").commit("sha"),
        tips.get(_ref_name(record)),
    )
    if not heads:
        return None
    # Until it is merged, this field names a trial merge.
    merges = present(record.commit("merge_commit_sha")) if record.moment("merged_at") else []
    bases = present(
        record.child("base").commit("sha"),
        *(f"{merge}^" for merge in merges),
        tips.get(BRANCHES + _branch(record, "base")),
        tips.get(default_ref(repository)),
        f"{heads[0]}^",
    )
    return Commits(heads[0], bases, merges[0] if merges else "")


def _add_pull(
    intake: Intake, record: Record, commits: Commits, tips: Mapping[str, str]
) -> PullRequest:
    repository, (issue, row) = intake.repository, add_issue(intake, record, is_pull=True)
    head_branch, base_branch = _branch(record, "head"), _branch(record, "base")
    home = repository if _is_own(record) else None
    if not issue.is_closed:
        if BRANCHES + base_branch not in tips:
            intake.note(f"The base of #{issue.number}, {base_branch}, is gone. Change its base.")
        if home and BRANCHES + head_branch not in tips:
            home = None  # Like one that outlives its fork, it keeps its last head.
            intake.note(f"The branch of #{issue.number} is gone. Its last head can be merged.")
    head_user = record.child("head").child("user")
    pull = PullRequest.objects.create(
        issue=issue,
        base_branch=base_branch,
        base_sha=commits.bases[0],
        head_repository=home,
        head_owner=repository.owner if _is_own(record) else intake.author(head_user),
        head_branch=head_branch,
        head_sha=commits.head,
        head_ref_version=repository.ref_version,
        is_draft=record.flag("draft"),
        merged_at=record.moment("merged_at") if issue.is_closed else None,
        merge_commit=commits.merge if issue.is_closed else "",
    )
    _add_version(pull, 1)
    _request_reviews(intake, row, pull, record)
    followed = ("base_branch", "is_draft", "head_sha")
    row.said |= digests_of({name: getattr(pull, name) for name in followed})
    row.save()
    return pull


def _is_own(record: Record) -> bool:
    head, base = (record.child(end).child("repo").raw("full_name") for end in ("head", "base"))
    return bool(head) and head == base


def _branch(record: Record, end: str) -> str:
    name = record.child(end).text("ref")
    return "unknown" if not name or name_problem(BRANCHES + name) else name


def _ref_name(record: Record) -> str:
    return f"refs/pull/{record.number('number')}/head"
