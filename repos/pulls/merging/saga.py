"""Runs a merge's steps. The outbox calls this, and calls it again after a failure or a crash."""

from collections.abc import Callable, Mapping
from contextlib import suppress

import structlog
from django.db import transaction
from django.db.models import QuerySet

from forge.accounts.callers import Caller
from forge.db.prepared import first, prepared_models
from forge.errors import Forbidden, NotFound, Refusal, Unauthenticated
from forge.outbox.events import publish
from forge.outbox.registry import Failed, Refused
from forge.storage.failures import as_no_room
from repos.git.merges import CannotMerge
from repos.notifications.consumers import notify
from repos.pulls.merging import aftermath, landing
from repos.pulls.merging.events import MergeNotified
from repos.pulls.merging.queries import waiting_merge
from repos.pulls.merging.states import (
    BEFORE_COMMIT,
    Blocked,
    HeadMoved,
    Overtaken,
    fail,
    move,
    reject,
)
from repos.pulls.merging.waiting import cancel_auto_merge, update_if_behind
from repos.pulls.models import Merge, MergeState
from repos.pulls.queries import pulls_with_key
from repos.search.code.indexing import index_repository

log = structlog.get_logger(__name__)

Steps = Mapping[MergeState, Callable[[Merge], None]]

MAX_STEPS_AT_ONCE = 50
MAX_ERROR_LENGTH = 500
# The last three: the requester has lost access, or the repository is archived or deleted.
REJECTIONS = (Blocked, HeadMoved, CannotMerge, Unauthenticated, Forbidden, NotFound)


def follow_up(merge: Merge) -> None:
    if merge.event:
        notify(merge.event)
    aftermath.close_linked_issues(merge.pull)
    aftermath.delete_merged_head(merge.pull, merge)
    with transaction.atomic():
        move(merge, MergeState.INDEXING)
        publish(MergeNotified(merge.pk))


def index(merge: Merge) -> None:
    index_repository(merge.pull.repository)
    move(merge, MergeState.MERGED)


URGENT_STEPS: Steps = {
    MergeState.VALIDATING: landing.validate,
    MergeState.MERGING: landing.land,
    MergeState.NOTIFYING: follow_up,
}
BULK_STEPS: Steps = {MergeState.INDEXING: index}


def run(merge_id: int, steps: Steps) -> None:
    """Go on for as long as the merge stands at one of these steps."""
    for _ in range(MAX_STEPS_AT_ONCE):
        merge = first(_with_key(merge_id))
        if merge is None or merge.step not in steps:
            return
        [merge.pull] = pulls_with_key(merge.pull_id)
        with suppress(Overtaken):
            _run_step(merge, steps[merge.step])
    raise Failed("Pushes keep moving its base.")


@prepared_models("requester", "event")
def _with_key(key: int) -> QuerySet[Merge]:
    return Merge.objects.filter(pk=key)


def _run_step(merge: Merge, step: Callable[[Merge], None]) -> None:
    was_at = merge.step
    try:
        step(merge)
    except Overtaken:
        raise
    except Exception as error:
        merge.state, merge.failed_step = was_at, ""  # A transaction may have taken a move back.
        is_early = was_at in BEFORE_COMMIT
        if is_early and isinstance(error, REJECTIONS):
            return _reject(merge, error)
        log.error("a step of a merge failed", merge=merge.pk, step=was_at, exc_info=True)
        # Everyone who can read the pull request sees this, so it holds no path of the server's.
        cause = as_no_room(error) or error
        told = (
            cause.message
            if isinstance(cause, Refusal)
            else f"{type(error).__name__}. The cause is in the server's log."
        )
        fail(merge, told)
        # Refused limits the retries, so that a merge does not land long after it was asked for.
        raise (Refused if is_early else Failed)(ascii(error)[:MAX_ERROR_LENGTH]) from error
    return None


def _reject(merge: Merge, why: Refusal) -> None:
    reject(merge, why)
    if merge.is_automatic and isinstance(why, CannotMerge):
        cancel_auto_merge(Caller.system(merge.requester), merge.pull, reason=why.message)
    elif merge.is_automatic and (waiting := waiting_merge(merge.pull)):
        update_if_behind(waiting, merge.pull)  # Another may have landed just before it.
