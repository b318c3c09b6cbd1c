"""Reading issues for lists and timelines."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from django.db.models import Case, Prefetch, Q, QuerySet, When

from forge.accounts.callers import Caller
from repos.issues.models import Comment, Happening, Issue
from repos.repositories.access import readable_by


def for_listing(issues: QuerySet[Issue], *, has_pulls: bool = True) -> QuerySet[Issue]:
    """Related rows are fetched for the page alone. A join would be made for every row skipped."""
    return issues.prefetch_related(
        "repository__owner",
        "author",
        "milestone",
        Prefetch("labels", to_attr="listed_labels"),
        Prefetch("assignees", to_attr="listed_assignees"),
        *(["pull"] if has_pulls else []),
    )


def happenings_for(caller: Caller, happenings: QuerySet[Happening]) -> QuerySet[Happening]:
    """Leave out references from repositories that the caller may not read.

    A closing stays, since anyone can see that it happened: `visible_source` says whether its
    commit may be named.
    """
    readable = Q(source_repository__in=readable_by(caller).values("pk"))
    return (
        happenings.filter(Q(source_repository=None) | Q(kind="closed") | readable)
        .annotate(visible_source=Case(When(readable, then=True), default=False))
        .select_related("actor", "assignee", "source_repository__owner", "source_issue__pull")
        .order_by("created_at", "pk")
    )


def timeline_of(caller: Caller, issue: Issue) -> list[tuple[type[Comment | Happening], int]]:
    """Return what each entry is and its id, the oldest first. `entries_of` reads a page of them."""
    comments = issue.comments.values_list("created_at", "pk")
    others = happenings_for(caller, issue.happenings.all()).values_list("created_at", "pk")
    entries: list[tuple[datetime, int, type[Comment | Happening]]]
    entries = [(*row, Comment) for row in comments] + [(*row, Happening) for row in others]
    # Imported entries are dated only to the second.
    entries.sort(key=lambda entry: (entry[0], entry[2] is Happening, entry[1]))
    return [(model, pk) for _, pk, model in entries]


def entries_of(
    caller: Caller, issue: Issue, page: Sequence[tuple[type[Comment | Happening], int]]
) -> list[Comment | Happening]:
    comments = issue.comments.select_related("author")
    others = happenings_for(caller, issue.happenings.all())
    rows: dict[type[Comment | Happening], Mapping[int, Comment | Happening]] = {
        Comment: comments.in_bulk([pk for model, pk in page if model is Comment]),
        Happening: others.in_bulk([pk for model, pk in page if model is Happening]),
    }
    return [rows[model][pk] for model, pk in page if pk in rows[model]]
