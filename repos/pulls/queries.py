"""Finding pull requests, and where their two branches stand now."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import QuerySet

from forge.db.prepared import prepared_models
from forge.errors import NotFound
from repos.git.names import BRANCHES
from repos.issues.models import State
from repos.pulls.models import PullRequest, Version
from repos.refs.queries import current_ids
from repos.repositories.models import Repository

RELATED = (
    *("issue", "issue__repository", "issue__repository__owner", "issue__author"),
    *("head_repository", "head_repository__owner", "head_owner"),
)


@prepared_models(*RELATED)
def pulls_with_key(key: int) -> QuerySet[PullRequest]:
    """One or none."""
    return PullRequest.objects.filter(pk=key)


def pulls() -> QuerySet[PullRequest]:
    return PullRequest.objects.select_related(*RELATED)


def open_pulls() -> QuerySet[PullRequest]:
    """Those that can still change: their repository is neither archived nor deleted."""
    return pulls().filter(
        issue__state=State.OPEN,
        issue__repository__deleted_at=None,
        issue__repository__archived_at=None,
    )


def pull_in(repository: Repository, number: int) -> PullRequest:
    if pull := pulls().filter(issue__repository=repository, issue__number=number).first():
        return pull
    raise NotFound


def versions_of(pull: PullRequest) -> QuerySet[Version]:
    return pull.versions.select_related("pusher").order_by("number")


def tip_of(repository: Repository, branch: str) -> str | None:
    return current_ids(repository, [BRANCHES + branch]).get(BRANCHES + branch)


def head_home(pull: PullRequest) -> Repository | None:
    """The repository of the head's branch, unless that is a fork which has been deleted."""
    return (
        pull.head_repository
        if pull.head_repository and not pull.head_repository.deleted_at
        else None
    )


def live_head(pull: PullRequest) -> str | None:
    """Read the head from the table of refs, which a push changes before any version is made.

    It is None if the branch is gone. A pull request that outlives its fork keeps its last head.
    """
    home = head_home(pull)
    return tip_of(home, pull.head_branch) if home else pull.head_sha


def base_of(pull: PullRequest) -> str:
    """The commit that it is compared with."""
    return bases_of([pull])[0]


def bases_of(some: Sequence[PullRequest]) -> list[str]:
    """The same for many, in one query for each repository."""
    names = defaultdict(set)
    for pull in some:
        if pull.is_open:
            names[pull.repository].add(BRANCHES + pull.base_branch)
    tips = {repository: current_ids(repository, theirs) for repository, theirs in names.items()}
    return [
        (pull.is_open and tips[pull.repository].get(BRANCHES + pull.base_branch)) or pull.base_sha
        for pull in some
    ]
