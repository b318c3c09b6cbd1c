"""Reading the statuses of commits."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from django.db.models import QuerySet

from repos.repositories.models import Repository
from repos.statuses.models import State, Status

COMMITS_FOR_EACH_QUERY = 10_000


def latest_statuses(repository: Repository, sha: str) -> list[Status]:
    """One for each context, in the order of their names."""
    rows = _latest(repository).filter(sha=sha).select_related("creator")
    return sorted(rows, key=lambda status: status.key)


def combined(states: Iterable[str]) -> str:
    """As on GitHub, a commit with no status is pending."""
    found = set(states)
    if found & {State.FAILURE, State.ERROR}:
        return State.FAILURE.value
    return State.SUCCESS.value if found == {State.SUCCESS} else State.PENDING.value


def combined_states(repository: Repository, shas: Iterable[str]) -> dict[str, str]:
    """Map those of the commits that have a status to success, pending or failure."""
    rows = _latest(repository).filter(sha__in=list(shas)).values_list("sha", "state").distinct()
    states = defaultdict(list)
    for sha, state in rows:
        states[sha].append(state)
    return {sha: combined(found) for sha, found in states.items()}


def passed_checks(repository: Repository, shas: Collection[str]) -> set[tuple[str, str]]:
    """Each commit with each context, in lower case, that has passed on it."""
    rows, wanted = _latest(repository).filter(state=State.SUCCESS), list(shas)
    return {
        row
        for at in range(0, len(wanted), COMMITS_FOR_EACH_QUERY)
        for row in rows.filter(sha__in=wanted[at : at + COMMITS_FOR_EACH_QUERY]).values_list(
            "sha", "key"
        )
    }


def _latest(repository: Repository) -> QuerySet[Status]:
    return repository.statuses.filter(is_latest=True)
