from datetime import timedelta

from forge.outbox.events import event_of
from forge.outbox.models import Delivery, Queue
from forge.outbox.registry import consumer, routine
from forge.storage.room import has_room
from repos.refs.events import RefsMoved
from repos.repositories.models import Repository
from repos.upkeep.forks import remove_unfinished_forks
from repos.upkeep.housekeeping import housekeep_if_due
from repos.upkeep.purging import purge_due
from repos.upkeep.secrets.residue import empty_caches_after_purges

routine(every=timedelta(seconds=5))(purge_due)
routine(every=timedelta(minutes=1))(empty_caches_after_purges)
routine(every=timedelta(hours=6))(remove_unfinished_forks)


@consumer("housekeeping", queue=Queue.BULK, on=[RefsMoved.kind])
def housekeep_after_push(delivery: Delivery) -> None:
    moved = event_of(delivery, RefsMoved).repository_id
    repository = Repository.objects.filter(pk=moved, deleted_at=None).first()
    # A repack may write every object again before it deletes any. A later push makes up for it.
    if repository and has_room(repository.size_bytes):
        housekeep_if_due(repository)
