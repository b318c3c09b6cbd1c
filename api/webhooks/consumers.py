import uuid
from itertools import islice

from django.db.models import Q

from api.webhooks.models import Hook
from api.webhooks.payloads import SOURCES, payloads_for
from api.webhooks.sending import Payload, queue_messages
from forge.outbox.events import event_of
from forge.outbox.models import Delivery, Queue
from forge.outbox.registry import consumer
from repos.repositories.events import RepositoryEvent
from repos.repositories.models import Repository

MESSAGES_FOR_EACH_TRANSACTION = 100
# After about four minutes, a push without its commits is better than a line that never moves.
FAILURES_TO_DO_WITHOUT_GIT = 8


@consumer("webhooks", queue=Queue.OUTBOUND, on=[source.kind for source in SOURCES])
def fan_out(delivery: Delivery) -> None:
    """Build each payload once, and queue it for every hook that wants it."""
    event, stored = event_of(delivery, RepositoryEvent), delivery.stored_event
    repository = Repository.objects.select_related("owner").get(pk=event.repository_id)
    watching = Q(repository=repository) | Q(organization=repository.owner_id)
    hooks = [hook for hook in Hook.objects.filter(watching) if hook.was_active(stored.created_at)]

    def is_wanted(name: str) -> bool:
        return any(hook.wants(name) for hook in hooks)

    with_commits = is_wanted("push") and delivery.failures < FAILURES_TO_DO_WITHOUT_GIT
    # An id follows from the event's, so a second run of this queues nothing twice.
    payloads = (
        Payload.of(uuid.uuid5(stored.event_id, f"{name} {key}"), name, body)
        for name, key, body in payloads_for(event, repository, with_commits=with_commits)
        if is_wanted(name)
    )
    while hooks and (batch := list(islice(payloads, MESSAGES_FOR_EACH_TRANSACTION))):
        for hook in hooks:
            if wanted := [payload for payload in batch if hook.wants(payload.event)]:
                queue_messages(hook, wanted)
