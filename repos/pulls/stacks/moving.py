"""Moving the pull requests into a branch, once that is merged or deleted."""

from contextlib import suppress

from django.db.models import QuerySet

from forge.accounts.callers import Caller
from forge.accounts.models import User
from forge.db.prepared import prepared
from forge.errors import Conflict, Invalid
from repos.issues.actions import close_issue
from repos.issues.changes import lock_issue
from repos.issues.models import Reason
from repos.pulls.actions import retarget, set_base
from repos.pulls.models import PullRequest
from repos.pulls.queries import open_pulls, tip_of
from repos.pulls.stacks.lowers import is_long_lived, merged_into
from repos.repositories.models import Repository


def move_uppers(lower: PullRequest, actor: User) -> list[int]:
    """Call this in the transaction that marks it merged, so that none merges into its branch.

    Return the ids of those that have moved.
    """
    if lower.is_from_fork or not _any_into(lower.repository.pk, lower.head_branch):
        return []
    if is_long_lived(lower):
        return []
    moved = []
    for upper in _into(lower.repository, lower.head_branch):
        lock_issue(upper.issue)
        with suppress(Invalid):  # It would be a duplicate, or merge a branch into itself.
            set_base(upper, lower.base_branch, actor)
            moved.append(upper.pk)
    return moved


def move_off_deleted(caller: Caller, repository: Repository, branch: str) -> None:
    """Retarget the pull requests into a deleted branch to where it was merged, or close them."""
    if tip_of(repository, branch):
        return
    stacked = list(_into(repository, branch))
    onward = merged_into(repository, branch) if stacked else None
    for pull in stacked:
        if onward:
            with suppress(Conflict, Invalid):  # It is closed by now, or would be a duplicate.
                retarget(caller, pull, onward)
                continue
        close_issue(caller, pull.issue, reason=Reason.NOT_PLANNED)


@prepared
def _any_into(repository_id: int, branch: str) -> QuerySet[PullRequest, int]:
    into = open_pulls().filter(issue__repository=repository_id, base_branch=branch)
    return into.values_list("pk", flat=True)[:1]


def _into(repository: Repository, branch: str) -> QuerySet[PullRequest]:
    return open_pulls().filter(issue__repository=repository, base_branch=branch).order_by("pk")
