"""What all texts share: their reactions, being hidden, and being deleted at the source."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.db.models import Model

from repos.comments.models import CommitComment, Content, Reaction
from repos.imports.baselines import digest
from repos.imports.github.client import PER_PAGE, Unlisted
from repos.imports.github.comments import count_comments
from repos.imports.github.graphql import Connection
from repos.imports.github.hiding import HIDING, follow_hiding, hidden_in_graphql
from repos.imports.github.intake import NOUNS, Intake, Kind, differences
from repos.imports.github.records import Record
from repos.imports.github.totals import has_graphql, warning_of_hidden
from repos.imports.models import SourceRow
from repos.imports.steps import Run
from repos.issues.models import Comment, Issue
from repos.pulls.models import Review, ReviewComment, Thread
from repos.releases.models import Release

REACTIONS = Connection("reactions", "content createdAt user { login }")
MARKS = f"""query($ids: [ID!]!) {{ nodes(ids: $ids) {{
    id ... on Reactable {{ {REACTIONS} }} ... on Minimizable {{ {HIDING} }} }} }}"""


class Subject(NamedTuple):
    model: Any
    field: str  # Of a reaction.
    path: str = ""  # Of one in the source's API, if it can be deleted there.


SUBJECTS: dict[str, Subject] = {
    Kind.ISSUE: Subject(Issue, "issue"),
    Kind.COMMENT: Subject(Comment, "comment", "issues/comments"),
    Kind.UNPLACED: Subject(Comment, "comment", "pulls/comments"),
    Kind.REVIEW: Subject(Review, "review"),
    Kind.REVIEW_COMMENT: Subject(ReviewComment, "review_comment", "pulls/comments"),
    Kind.COMMIT_COMMENT: Subject(CommitComment, "commit_comment", "comments"),
    Kind.RELEASE: Subject(Release, "release"),
}


class Marks(NamedTuple):
    row: SourceRow
    hidden_as: str
    reactions: list[Record]


def read_marks(intake: Intake, posts: list[tuple[SourceRow, Record]]) -> list[Marks]:
    """A node that counts no reactions is not asked for again."""
    wanted = [
        node.raw("id") for _, node in posts if node.child("reactions").fields != {"totalCount": 0}
    ]
    more: dict[str, Record] = {}
    for start in range(0, len(wanted), PER_PAGE):
        found = intake.client.query(MARKS, ids=wanted[start : start + PER_PAGE]).children("nodes")
        more |= {node.raw("id"): node for node in found if node}
    gone = set(wanted) - more.keys()
    nodes = [(row, more.get(n.raw("id"), n)) for row, n in posts if n.raw("id") not in gone]
    return [
        Marks(row, hidden_in_graphql(n), REACTIONS.of(intake, n, "Reactable")) for row, n in nodes
    ]


def store_marks(intake: Intake, marks: list[Marks]) -> None:
    for row, hidden_as, reactions in marks:
        said, subject = dict(row.said), SUBJECTS[row.kind]
        dates = {
            f"{Content[each.raw('content')]} {each.child('user').line('login')}": each
            for each in reactions
            if each.raw("content") in Content.names
        }
        come, gone = differences(row.said, "reactions", dates)
        here = subject.model.objects.filter(pk=row.local_id)
        follow_hiding(row, here, hidden_as)
        if row.said == said:
            continue
        row.save(update_fields=["said"])
        if not here.select_for_update(no_key=True).values("pk"):
            continue
        for member in (*gone, *come):
            content, _, name = member.partition(" ")
            its = {f"{subject.field}_id": row.local_id, "content": content}
            if member in dates:
                moment = dates[member].moment("createdAt")
                defaults = {"created_at": moment} if moment else {}
                Reaction.objects.get_or_create(user=intake.named(name), defaults=defaults, **its)
            else:
                Reaction.objects.filter(user=intake.named(name), **its).delete()


def mark_others(run: Run) -> Iterator[None]:
    """Comments on commits, and releases, which belong to no issue."""
    intake = Intake(run)
    rows = intake.rows.filter(kind__in=(Kind.COMMIT_COMMENT, Kind.RELEASE)).order_by("pk")
    can_ask = has_graphql(intake, Kind.COMMIT_COMMENT)
    while some := list(rows.filter(pk__gt=run.job.cursor.get("after", 0))[:PER_PAGE]):
        listed = [row for row in some if row.round == run.job.round and row.said.get("node")]
        posts = [(row, Record({"id": row.said["node"]})) for row in listed]
        with warning_of_hidden():
            marks = read_marks(intake, posts) if can_ask else []
        if run.job.learnt.get("rounds", {}).get("comments") == run.job.round:
            delete_if_gone(intake, [row for row in some if row.round < run.job.round])
        with run.checkpoint(after=some[-1].pk):
            store_marks(intake, marks)
        yield


def delete_if_gone(intake: Intake, rows: list[SourceRow]) -> None:
    """A list may pass over a comment, so each is asked for. One that was edited here stays."""
    for row in rows:
        if not (subject := SUBJECTS[row.kind]).path:
            continue
        try:
            intake.client.record(intake.address(f"{subject.path}/{row.source_id}"))
            continue
        except Unlisted:
            intake.client.record(intake.address())  # It may be the repository that is out of sight.
        with intake.run.checkpoint():
            here = subject.model.objects.select_for_update().filter(pk=row.local_id).first()
            if here and digest(here.body) != row.said.get("body"):
                why = "It was deleted at the source, but edited here, so it is kept."
                intake.leave(NOUNS[row.kind], f"Comment {row.source_id}", why)
            elif here:
                _delete(here)
            row.delete()


def _delete(comment: Model) -> None:
    comment.delete()
    if isinstance(comment, Comment):
        count_comments(Issue.objects.filter(pk=comment.issue_id))
    if isinstance(comment, ReviewComment):
        Thread.objects.filter(pk=comment.thread_id, comments=None).delete()
        alone = Review.objects.filter(pk=comment.review_id, is_single_comment=True, body="")
        alone.filter(comments=None).delete()
