"""The steps of each kind of import, in their order."""

from collections.abc import Iterator, Sequence

from forge.storage.room import has_room
from repos.imports import history, large_files
from repos.imports.github import settings
from repos.imports.github import steps as github
from repos.imports.models import Import, Kind, State
from repos.imports.steps import ARCHIVING, Run, Step
from repos.operations.housekeeping import housekeep_if_due


def _housekeep(run: Run) -> Iterator[None]:
    if has_room(run.repository.size_bytes):
        housekeep_if_due(run.repository)
    yield


HOUSEKEEPING = Step("housekeeping", "Housekeeping", _housekeep)

PLANS: dict[str, Sequence[Step]] = {
    Kind.GIT: (history.STEP, large_files.STEP, HOUSEKEEPING),
    Kind.GITHUB: (
        *github.STEPS,
        large_files.STEP,
        HOUSEKEEPING,
        github.LAST_STEP,
        *settings.LAST_STEPS,
    ),
}
FIRST = ("", "description", "source", "history")
# An import can finish without any other step.
ESSENTIAL = (*FIRST, HOUSEKEEPING.name, github.LAST_STEP.name, ARCHIVING)


def can_skip(job: Import) -> bool:
    # It may be only the source's GraphQL that is down.
    lacked_at = job.learnt.get("lacked_graphql")
    is_unanswered = job.step == "source" and lacked_at == [job.round, job.step]
    return job.state == State.FAILED and (is_unanswered or job.step not in ESSENTIAL)


def can_correct_url(job: Import) -> bool:
    """Later, what has come from one source would be mixed with another's."""
    return job.state == State.FAILED and job.step in FIRST and not job.is_catching_up
