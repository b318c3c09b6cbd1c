"""What a list or a search of issues can ask of pull requests."""

from django.db.models import Q, QuerySet

from forge.accounts.models import User
from repos.pulls.models import PullRequest, Review
from repos.pulls.reviews.requests import requests_of


def _pulls(**conditions: object) -> Q:
    return Q(pk__in=PullRequest.objects.filter(**conditions).values("pk"))


def _from_head(text: str) -> Q:
    """Take BRANCH or OWNER:BRANCH."""
    owner, _, branch = text.rpartition(":")
    whose = {"head_owner__login__lower": owner.lower()} if owner else {}
    return _pulls(head_branch=branch, **whose)


def _reviewed_by(users: QuerySet[User]) -> Q:
    reviews = Review.objects.filter(author__in=users, submitted_at__isnull=False)
    return Q(pk__in=reviews.values("pull"))


CHOICES = {
    "is": {
        "merged": _pulls(merged_at__isnull=False),
        "unmerged": _pulls(merged_at__isnull=True),
        "draft": _pulls(is_draft=True),
    },
    "draft": {"true": _pulls(is_draft=True), "false": _pulls(is_draft=False)},
}
PEOPLE = {
    "review-requested": lambda users: Q(pk__in=requests_of(users).values("pull")),
    "reviewed-by": _reviewed_by,
}
NAMES = {"base": lambda branch: _pulls(base_branch=branch), "head": _from_head}
