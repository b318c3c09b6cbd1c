"""What roles in its two repositories let a caller do with a pull request."""

from forge.accounts.callers import Caller
from forge.accounts.models import User
from repos.pulls.models import PullRequest
from repos.pulls.queries import head_home
from repos.repositories.access import role_of
from repos.repositories.models import Repository, Role


def can_write(user: User, repository: Repository) -> bool:
    """For work that goes on after its request, when the account may have changed since."""
    current = User.objects.get(pk=user.pk)
    return current.is_active and role_of(Caller(current), repository) >= Role.WRITE


def can_change_head(caller: Caller, pull: PullRequest) -> bool:
    """A fork's branch is also open to the base's writers, if the author allows what they may."""
    home = head_home(pull)
    if home is None or home.archived_at or not pull.is_open:
        return False
    if role_of(caller, home) >= Role.WRITE:
        return True
    if home.pk == pull.repository.parent_id:  # Anyone can make a fork, and be its writer.
        return False
    is_maintainer = role_of(caller, pull.repository) >= Role.WRITE
    return pull.maintainer_can_modify and is_maintainer and can_write(pull.issue.author, home)


def can_see_head(caller: Caller, pull: PullRequest) -> bool:
    """Whether the head's repository may be named, as a private fork may not."""
    home = head_home(pull)
    return home is not None and (not pull.is_from_fork or role_of(caller, home) >= Role.READ)
