from datetime import timedelta

from forge.outbox.events import event_of
from forge.outbox.models import Delivery, Queue
from forge.outbox.registry import consumer, routine
from repos.refs.events import RefsMoved
from repos.repositories.models import Repository
from repos.upkeep.housekeeping import housekeep_if_due
from repos.upkeep.purging import purge_due

routine(every=timedelta(minutes=1))(purge_due)


@consumer("housekeeping", queue=Queue.BULK, on=[RefsMoved.kind])
def housekeep_after_push(delivery: Delivery) -> None:
    moved = event_of(delivery, RefsMoved).repository_id
    if repository := Repository.objects.filter(pk=moved, deleted_at=None).first():
        housekeep_if_due(repository)
