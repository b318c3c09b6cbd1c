"""The comments of issues and of pull requests."""

from django.db.models import Count, IntegerField, OuterRef, QuerySet, Subquery
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, Coalesce

from repos.imports.github.hiding import follow_hiding, hidden_in_rest
from repos.imports.github.intake import Intake, Kind
from repos.imports.github.issues import subscribe
from repos.imports.github.lists import changed_issues
from repos.imports.github.records import Record
from repos.imports.models import SourceRow
from repos.issues.models import MAX_BODY_LENGTH, Comment, Issue
from repos.notifications.models import Reason

STORED = Coalesce(
    Subquery(
        Comment.objects.filter(issue=OuterRef("pk"))
        .values("issue")
        .annotate(count=Count("pk"))
        .values("count")
    ),
    0,
)
EXPECTED = Cast(KT("said__comments"), IntegerField())  # As the source counts an issue's.
NO_ISSUE = "The source did not list that issue, or it was deleted here."


def store_comments(intake: Intake, records: list[Record]) -> None:
    intake.copy_attachments(records)
    with intake.storing():
        if any(hidden_in_rest(record) is not None for record in records):
            intake.run.job.learnt["tells_hiding"] = True
        for row, record in intake.seen(records, Kind.COMMENT):
            what = f"Comment {row.source_id} on #{row.parent}"
            if comment := intake.local(row, Comment.objects.all(), what):
                if (hidden_as := hidden_in_rest(record)) is not None:
                    follow_hiding(row, Comment.objects.filter(pk=comment.pk), hidden_as)
                intake.update(
                    row, comment, what, {"body": body_of(intake, record, row.parent)}, record
                )
        issues = intake.issues(record.number_in("issue_url") for record in records)
        new = []
        for record in intake.unseen(records, Kind.COMMENT):
            if issue := issues.get(number := record.number_in("issue_url")):
                new.append((issue, number, record, ""))
            else:
                intake.leave("comments", f"Those on #{number}", NO_ISSUE)
        add_comments(intake, Kind.COMMENT, new)


def add_comments(intake: Intake, kind: Kind, new: list[tuple[Issue, int, Record, str]]) -> None:
    """Each with its issue, that one's number at the source, and a text to put before its own."""
    issues = Issue.objects.filter(pk__in={issue.pk for issue, *_ in new})
    list(issues.select_for_update(no_key=True).order_by("pk").values("pk"))
    comments = Comment.objects.bulk_create(
        Comment(
            issue=issue,
            author=intake.author(record.child("user")),
            body=body_of(intake, record, number, lead),
            hidden_as=hidden_in_rest(record) or "",
            **record.dates,
        )
        for issue, number, record, lead in new
    )
    rows = []
    for (_, number, record, _), comment in zip(new, comments, strict=True):
        rows.append(intake.new_row(kind, record.key(), comment.pk, {"body": comment.body}, number))
        if comment.hidden_as:
            rows[-1].said["hidden_as"] = comment.hidden_as
    SourceRow.objects.bulk_create(rows)
    for issue, author in {(comment.issue, comment.author) for comment in comments}:
        subscribe(issue, [author], Reason.COMMENT)
    count_comments(issues)


def body_of(intake: Intake, record: Record, number: int, lead: str = "") -> str:
    what = f"A comment on #{number}"
    return intake.cut(lead + intake.text(record, what), MAX_BODY_LENGTH, what)


def lacking_comments(intake: Intake) -> QuerySet[SourceRow]:
    """A deletion at the source shifts its pages, and GitHub lists only so many of them."""
    its = intake.rows.filter(kind=Kind.COMMENT, parent=OuterRef("source_id")).values("parent")
    stored = Coalesce(Subquery(its.annotate(count=Count("pk")).values("count")), 0)
    return changed_issues(intake).alias(stored=stored).filter(stored__lt=EXPECTED)


def count_comments(issues: QuerySet[Issue]) -> None:
    issues.update(comment_count=STORED)
