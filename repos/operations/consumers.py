from datetime import timedelta

from forge.outbox.lines import enqueue
from forge.outbox.models import Delivery, Queue
from forge.outbox.registry import consumer, routine
from forge.storage.room import has_room
from repos.operations.housekeeping import has_grown, housekeep_if_due
from repos.operations.secrets.residue import empty_caches_after_purges
from repos.refs.events import AFTER_PULL_MOVES, RefsMoved
from repos.refs.models import Via
from repos.repositories.events import aggregate_of, repository_id_of
from repos.repositories.models import Repository, by_key

routine(every=timedelta(minutes=1))(empty_caches_after_purges)


def _may_be_due(event: RefsMoved) -> bool:
    """For the commonest moves it lists the packs, among which theirs are by now."""
    if event.via not in (Via.PUSH, Via.MERGE):
        return True
    return (repository := by_key(event.repository_id)) is not None and _may_have_grown(repository)


def _may_have_grown(repository: Repository) -> bool:
    try:
        return has_grown(repository)
    except OSError:  # That is no reason to refuse the move. The delivery will report it.
        return True


@consumer("housekeeping", queue=Queue.BULK, on=[RefsMoved.kind], only_if=_may_be_due)
def housekeep_after_move(delivery: Delivery) -> None:
    moved = repository_id_of(delivery)
    repository = Repository.objects.filter(pk=moved, deleted_at=None).first()
    # A repack may write every object again before it deletes any. A later push makes up for it.
    if repository and has_room(repository.size_bytes):
        housekeep_if_due(repository)


def _queue_if_grown(repository: Repository) -> None:
    """Each test merge is a pack, and so is each head that comes from a fork."""
    if not repository.is_importing and _may_have_grown(repository):
        enqueue(housekeep_after_move, aggregate_of(repository.pk), [None])


AFTER_PULL_MOVES.append(_queue_if_grown)
