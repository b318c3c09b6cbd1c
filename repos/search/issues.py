"""Searching issues. The language is that of their lists, which use this index too."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.expressions import RawSQL

from forge.accounts.callers import Caller
from forge.query.values import NOTHING
from repos.issues.access import readable_issues
from repos.issues.filters import IssueQuery
from repos.issues.models import Comment, Issue
from repos.search.trigrams import COMMENTS, ISSUES, TRIGRAM_LENGTH, is_indexed_apart


def find_issues(
    caller: Caller, text: str, sort: str = "", *, is_strict: bool = False
) -> QuerySet[Issue]:
    """It may start git, which takes a slot of the browse lane by itself."""
    query = IssueQuery.asked(caller, text, is_strict=is_strict)
    return readable_issues(caller).filter(query.condition()).order_by(*query.order(sort))


def issues_holding(word: str, places: Sequence[str]) -> Q:
    columns = [place for place in places if place in ISSUES.columns]
    own = ISSUES.holding(word, *columns) if columns else NOTHING
    if "comments" not in places:
        return own
    comments = Comment.objects.filter(COMMENTS.holding(word))
    if len(word) < TRIGRAM_LENGTH:  # No index helps, so only the list's own issues are read.
        return own | Q(Exists(comments.filter(issue=OuterRef("pk"))))
    if columns and is_indexed_apart(word):  # The union below would read each issue that is found.
        ids = ISSUES.ids_holding(word, *columns)
        sql, parameters = comments.values("issue").query.sql_with_params()
        return Q(pk__in=RawSQL(f"{ids.sql} UNION ALL {sql}", [*ids.params, *parameters]))
    # With OR in place of the union, PostgreSQL would read every issue.
    return Q(
        pk__in=Issue.objects.filter(own).values("pk").union(comments.values("issue"), all=True)
    )
