"""The comments of issues and of pull requests."""

from django.db.models import Count, F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from repos.imports.github.intake import Intake
from repos.imports.github.issues import subscribe
from repos.imports.github.records import Record
from repos.imports.models import SourceRow
from repos.issues.models import MAX_BODY_LENGTH, Comment, Issue
from repos.notifications.models import Reason
from repos.repositories.models import Repository

STORED = Coalesce(
    Subquery(
        Comment.objects.filter(issue=OuterRef("pk"))
        .values("issue")
        .annotate(count=Count("pk"))
        .values("count")
    ),
    0,
)


def store_comments(intake: Intake, records: list[Record]) -> None:
    with intake.storing():
        issues = intake.issues(record.number_in("issue_url") for record in records)
        for record in intake.unseen(records, SourceRow.Kind.COMMENT):
            if issue := issues.get(number := record.number_in("issue_url")):
                comment = add_comment(intake, issue, record)
                intake.remember(SourceRow.Kind.COMMENT, record, comment.pk)
            else:
                intake.note(f"Comments on #{number} are left out, as the source did not list it.")


def add_comment(intake: Intake, issue: Issue, record: Record, lead: str = "") -> Comment:
    what = f"A comment on #{issue.number}"
    comment = issue.comments.create(
        author=intake.author(record.child("user")),
        body=intake.cut(lead + intake.text(record, what), MAX_BODY_LENGTH, what),
        **record.dates,
    )
    subscribe(issue, [comment.author], Reason.COMMENT)
    return comment


def lacking_comments(repository: Repository) -> QuerySet[Issue]:
    """A deletion at the source shifts its pages, and GitHub lists only so many of them."""
    return repository.issues.alias(stored=STORED).filter(stored__lt=F("comment_count"))


def count_comments(issues: QuerySet[Issue]) -> None:
    issues.update(comment_count=STORED)
