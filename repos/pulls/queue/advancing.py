"""Moving a queue on. Each step is one transaction that follows from the rows and the refs alone,
so after a crash the outbox only has to call `advance` again."""

from contextlib import suppress
from dataclasses import replace

import structlog
from django.db.models import Q
from django.template.defaultfilters import pluralize

from forge.storage.failures import is_lack_of_room
from repos.git.merges import CannotMerge
from repos.git.names import BRANCHES
from repos.git.process import GitError
from repos.pulls import requirements
from repos.pulls.merging import landing
from repos.pulls.merging.merged import follow_lowers
from repos.pulls.merging.requests import start_saga
from repos.pulls.merging.states import Blocked, Overtaken
from repos.pulls.merging.validation import requester_of
from repos.pulls.models import Merge, MergeState, QueueEntry
from repos.pulls.queries import tip_of
from repos.pulls.queue import entries
from repos.pulls.queue.actions import recheck
from repos.pulls.queue.queries import Place, Queue, entries_into, queue_of, with_its_pull
from repos.pulls.queue.validation import Cause, MustLeave, check_entry, evidence_on
from repos.pulls.readiness import Readiness, comparison_at
from repos.pulls.requirements import Way, check_in_words
from repos.refs.models import RequiredCheck, Via
from repos.refs.queries import current_ids
from repos.refs.updates import Update
from repos.refs.writing import RefWriter
from repos.repositories.models import Repository, by_key

log = structlog.get_logger(__name__)

# What a merge takes over from its entry.
ASKED = (
    *("pull", "requester", "caller", "method", "title", "message", "deletes_branch"),
    *("head_sha", "base_branch", "commit_id"),
)


def advance(repository_id: int, branch: str, *, gives_up: bool = False) -> None:
    """Take steps until the queue has to wait for a check.

    With `gives_up`, an entry on which git fails leaves, where it would be tried again.
    """
    while (repository := by_key(repository_id)) and not repository.archived_at:
        with suppress(Overtaken):
            if not _step(repository, branch, gives_up):
                return


def _step(repository: Repository, branch: str, gives_up: bool) -> bool:
    """Return whether there was anything to do."""
    queue, tip = queue_of(repository, branch), tip_of(repository, branch)
    if queue is None or tip is None:
        recheck(entries_into(repository, branch))
        return False
    window = list(queue.entries[: queue.rule.queue_max_to_build])
    sound = _built_in_turn(repository, window, tip)
    if outdated := queue.entries.exclude(Q(commit_id="") | Q(pk__in=[e.pk for e in sound])).first():
        with entries.writing_branch(with_its_pull(outdated)) as writer, entries.locked(outdated):
            entries.withdraw_commit(writer, outdated, "invalidated")
        return True
    # Only the first is judged, so a failure always is on a base that is known to be good.
    is_decided = bool(sound) and not queue.waits_for(sound[0])
    if not is_decided and len(sound) == len(window):
        return False
    entry = with_its_pull(window[0 if is_decided else len(sound)])
    with entries.writing_branch(entry) as writer:
        try:
            if is_decided:
                _require_passed(queue, queue.place_of(entry))
                land(writer, entry)
            else:
                build(writer, entry, sound[-1].commit_id if sound else tip)
        except MustLeave as why:
            with entries.locked(entry):
                entries.remove(writer, entry, why)
        except GitError as error:
            if not gives_up or is_lack_of_room(error):
                raise
            log.error("git keeps failing on an entry of a merge queue", exc_info=True)
            with entries.locked(entry):
                reason = "Git keeps failing on it. The cause is in the server's log."
                entries.remove(writer, entry, MustLeave(Cause.CHANGED, reason))
    return True


def _built_in_turn(repository: Repository, window: list[QueueEntry], tip: str) -> list[QueueEntry]:
    """The entries from the front that are each built on the one ahead, and the first on `tip`."""
    published = current_ids(repository, [entry.ref_name for entry in window if entry.commit_id])
    sound = []
    for entry in window:
        if entry.parent_id != tip or published.get(entry.ref_name) != entry.commit_id:
            break
        sound.append(entry)
        tip = entry.commit_id
    return sound


def _require_passed(queue: Queue, place: Place) -> None:
    commit = place.entry.commit_id[:7]
    if failed := place.failed:
        raise MustLeave(Cause.FAILURE, f"{_named(failed)} failed on its commit {commit}.")
    if awaited := place.awaited:
        if not queue.is_overdue(place.entry):
            raise Overtaken  # A check that had passed has just begun again.
        minutes = queue.rule.queue_timeout_minutes
        raise MustLeave(
            Cause.TIMEOUT,
            f"{_named(awaited)} did not finish on its commit {commit} within {minutes} "
            f"minute{pluralize(minutes)}. CI must run on merge_group events.",
        )


def _named(checks: list[RequiredCheck]) -> str:
    return f"The check{pluralize(checks)} {', '.join(map(check_in_words, checks))}"


def build(writer: RefWriter, entry: QueueEntry, parent: str) -> None:
    """Make the very commit that will land, and publish it for CI."""
    check_entry(entry, evidence_on(entry.pull))
    found = comparison_at(entry.pull, parent, entry.head_sha)
    try:
        commit, size = landing.build(entry, found) if found.ahead else (parent, 0)
    except CannotMerge as error:
        is_first = parent == tip_of(writer.repository, entry.base_branch)
        onto = entry.base_branch if is_first else "those ahead of it"
        raise MustLeave(Cause.CONFLICT, f"It cannot go on top of {onto}. {error.message}") from None
    if commit == parent:
        raise MustLeave(Cause.CHANGED, "Its base, or one ahead of it, has all of its changes.")
    with entries.locked(entry):
        entries.publish_commit(writer, entry, parent, commit, size)


def land(writer: RefWriter, entry: QueueEntry) -> None:
    below = landing.tips_below(entry.pull)
    follow_lowers(entry.pull)
    landing.take_lfs_objects(entry, entry.parent_id)
    try:
        landing.check_locks(entry, entry.parent_id, entry.commit_id)
        commit_point(entry, writer, evidence_on(entry.pull), below)
    except Blocked as error:
        raise MustLeave(Cause.RULES, error.message) from None


def commit_point(
    entry: QueueEntry, writer: RefWriter, readiness: Readiness, below: dict[str, str]
) -> None:
    """Fast-forward the base to the tested commit. The saga takes over in the same transaction."""
    with entries.locked(entry):
        pull, branch = entry.pull, entry.base_branch
        check_entry(entry, readiness)
        queue = queue_of(pull.repository, branch)
        place = queue and queue.place_of(entry)
        is_due = place and (place.position, place.state) == (1, "MERGEABLE")
        is_on_base = tip_of(pull.repository, branch) == entry.parent_id == readiness.base
        if not (is_due and is_on_base) or landing.tips_below(pull) != below:
            raise Overtaken
        way = Way(entry.method, is_direct=False)
        passed = requirements.only_evaluated(pull, readiness.evidence, way)
        update = Update(BRANCHES + branch, entry.parent_id, entry.commit_id, passes=tuple(passed))
        merger = replace(writer, caller=requester_of(entry, pull), via=Via.MERGE)
        event = landing.move_base(merger, pull, update)
        entries.withdraw_commit(writer, entry, "merged")
        QueueEntry.objects.filter(pk=entry.pk).delete()
        asked = {name: getattr(entry, name) for name in ASKED}
        start_saga(Merge(**asked, state=MergeState.NOTIFYING, has_landed=True, event=event))
