"""Searching issues. The syntax is that of their lists, which use this index too."""

from django.db.models import Q, QuerySet

from forge.accounts.callers import Caller
from repos.issues.filters import filter_issues
from repos.issues.models import Comment, Issue
from repos.repositories.access import readable_by
from repos.search.terms import clean_query
from repos.search.trigrams import COMMENTS, ISSUES


def find_issues(text: str, caller: Caller) -> QuerySet[Issue]:
    readable = Issue.objects.filter(repository__in=readable_by(caller))
    return filter_issues(readable, clean_query(text), caller)


def issues_holding(word: str) -> Q:
    # With OR in place of the union, PostgreSQL would read every issue.
    own = Issue.objects.filter(ISSUES.holding(word)).values("pk")
    commented = Comment.objects.filter(COMMENTS.holding(word)).values("issue")
    return Q(pk__in=own.union(commented, all=True))
