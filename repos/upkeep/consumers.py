from forge.outbox.events import event_of
from forge.outbox.models import Delivery, Queue
from forge.outbox.registry import consumer
from repos.refs.events import RefsMoved
from repos.repositories.models import Repository
from repos.upkeep.housekeeping import housekeep_if_due


@consumer("housekeeping", queue=Queue.BULK, on=[RefsMoved.kind])
def housekeep_after_push(delivery: Delivery) -> None:
    housekeep_if_due(Repository.objects.get(pk=event_of(delivery, RefsMoved).repository_id))
