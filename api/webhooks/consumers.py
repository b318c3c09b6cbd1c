import uuid
from collections.abc import Iterator
from itertools import islice

from django.db.models import Q

from api.webhooks import notices as notices  # It declares a routine.
from api.webhooks import organization_payloads
from api.webhooks.models import Hook
from api.webhooks.occasions import Named
from api.webhooks.payloads import SOURCES, payloads_for
from api.webhooks.sending import Payload, queue_messages
from forge.accounts.models import Owner
from forge.accounts.organizations.events import OrganizationEvent
from forge.outbox.events import DomainEvent, event_of
from forge.outbox.models import Delivery, Queue
from forge.outbox.registry import consumer
from forge.outbox.retention import remove_line
from repos.repositories.events import RepositoryEvent, RepositoryTransferred
from repos.repositories.models import Repository
from repos.upkeep.purging import on_purge

MESSAGES_FOR_EACH_TRANSACTION = 100
# After about four minutes, a push without its commits is better than a line that never moves.
FAILURES_TO_DO_WITHOUT_GIT = 8

KINDS = [source.kind for source in (*SOURCES, *organization_payloads.SOURCES)]


@consumer("webhooks", queue=Queue.OUTBOUND, on=KINDS)
def fan_out(delivery: Delivery) -> None:
    """Build each payload once, and queue it for every hook that wants it."""
    match event := event_of(delivery, DomainEvent):
        case OrganizationEvent():
            hooks = _watching(delivery, Q(organization=event.organization_id))
            _queue(delivery, hooks, organization_payloads.payloads_for(event))
        case RepositoryEvent():
            _tell_of_repository(delivery, event)


@on_purge
def remove_hooks(repository: Repository) -> Iterator[None]:
    for key in repository.hooks.values_list("line", flat=True):
        yield from remove_line(key)


def _tell_of_repository(delivery: Delivery, event: RepositoryEvent) -> None:
    repository = Repository.objects.select_related("owner").filter(pk=event.repository_id).first()
    if repository is None:  # It has been purged.
        return
    repository.owner = _owner_at_the_time(delivery) or repository.owner
    watching = Q(repository=repository) | Q(organization=repository.owner_id)
    if isinstance(event, RepositoryTransferred):
        watching |= Q(organization=event.old_owner_id)
    hooks = _watching(delivery, watching)
    wants_pushes = any(hook.wants("push") for hook in hooks)
    with_commits = wants_pushes and delivery.failures < FAILURES_TO_DO_WITHOUT_GIT
    _queue(delivery, hooks, payloads_for(event, repository, with_commits=with_commits))


def _owner_at_the_time(delivery: Delivery) -> Owner | None:
    """If a transfer waits further down the line, this happened under the owner before it."""
    later = delivery.line.pending.filter(pk__gt=delivery.pk).order_by("pk")
    if transfer := later.filter(event__kind=RepositoryTransferred.kind).first():
        old_owner_id = event_of(transfer, RepositoryTransferred).old_owner_id
        return Owner.objects.filter(pk=old_owner_id).first()
    return None


def _watching(delivery: Delivery, condition: Q) -> list[Hook]:
    moment = delivery.stored_event.created_at
    return [hook for hook in Hook.objects.filter(condition) if hook.was_active(moment)]


def _queue(delivery: Delivery, hooks: list[Hook], named: Iterator[Named]) -> None:
    # An id follows from the event's, so a second run of this queues nothing twice.
    payloads = (
        Payload.of(uuid.uuid5(delivery.stored_event.event_id, f"{name} {key}"), name, body)
        for name, key, body in named
        if any(hook.wants(name) for hook in hooks)
    )
    while hooks and (batch := list(islice(payloads, MESSAGES_FOR_EACH_TRANSACTION))):
        for hook in hooks:
            if wanted := [payload for payload in batch if hook.wants(payload.event)]:
                queue_messages(hook, wanted)
