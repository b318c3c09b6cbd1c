import uuid
from collections.abc import Iterable, Iterator
from itertools import islice

from django.db.models import Q, QuerySet, Subquery

from api.organizations import payloads as organization_payloads
from api.rulesets.payloads import organization_payloads_for
from api.webhooks import deleted_accounts as deleted_accounts  # It declares steps.
from api.webhooks import notices as notices  # It declares routines.
from api.webhooks.context import Named
from api.webhooks.models import Hook
from api.webhooks.payloads import SOURCES, payloads_for
from api.webhooks.sending import Payload, queue_messages
from forge.accounts.erasure.running import as_it_was
from forge.accounts.models import Owner
from forge.accounts.organizations.events import OrganizationEvent
from forge.db.prepared import first, prepared
from forge.outbox.events import DomainEvent, event_of
from forge.outbox.models import Delivery, Event, Queue
from forge.outbox.registry import consumer
from forge.outbox.retention import lines_for, remove_line
from repos.checks.events import CheckEvent
from repos.issues.events import IssueChanged, IssueEvent, aggregate_of_issue
from repos.issues.models import Issue
from repos.lifecycle.purging import on_purge
from repos.refs.events import OrganizationRulesetChanged, RefsMoved
from repos.repositories.events import (
    RepositoryEvent,
    RepositoryTransferred,
    aggregate_of,
)
from repos.repositories.models import Repository, by_key
from repos.workflows.events import JobChanged, RunChanged

MESSAGES_FOR_EACH_TRANSACTION = 100
BYTES_FOR_EACH_TRANSACTION = 1 << 20
# After about four minutes, a payload without its commits is better than a line that never moves.
FAILURES_TO_DO_WITHOUT_GIT = 8
# For these, git is started only if a hook wants the payload that needs it.
READ_FROM_GIT = {RefsMoved.kind: "push", IssueChanged.kind: "pull_request"}

KINDS = [
    source.kind for source in (*SOURCES, *organization_payloads.SOURCES, OrganizationRulesetChanged)
]


def _may_be_watched(event: DomainEvent) -> bool:
    """A hook gets no event older than itself, so without a hook the commonest need no delivery."""
    is_common = isinstance(event, RefsMoved | IssueEvent | CheckEvent | JobChanged | RunChanged)
    return not is_common or bool(_any_hook(vars(event)["repository_id"]))


@prepared
def _any_hook(repository_id: int) -> QuerySet[Hook, int]:
    owner = Repository.objects.filter(pk=repository_id).values("owner")
    hooks = Hook.objects.filter(Q(repository=repository_id) | Q(organization=Subquery(owner)))
    return hooks.values_list("pk", flat=True)[:1]


@consumer("webhooks", queue=Queue.OUTBOUND, on=KINDS, only_if=_may_be_watched)
def fan_out(delivery: Delivery) -> None:
    """Build each payload once, and queue it for every hook that wants it."""
    match event := event_of(delivery, DomainEvent):
        case OrganizationEvent():
            hooks = _active(delivery, Hook.objects.filter(organization=event.organization_id))
            if isinstance(event, OrganizationRulesetChanged):
                _queue(delivery, hooks, organization_payloads_for(event))
            else:
                _queue(delivery, hooks, organization_payloads.payloads_for(event))
        case RepositoryEvent():
            _tell_of_repository(delivery, event)


@on_purge
def remove_hooks(repository: Repository) -> Iterator[None]:
    for key in repository.hooks.values_list("line", flat=True):
        yield from remove_line(key)


@on_purge
def remove_lines_of_issues(repository: Repository) -> Iterator[None]:
    """Every consumer has a line for each issue, besides that for the repository."""
    deleted = repository.deleted_issues.exclude(deleted_id__in=Issue.objects.values("pk"))
    ids = repository.issues.values_list("pk", flat=True).union(deleted.values("deleted_id"))
    for issue_id in list(ids):
        for key in lines_for(aggregate_of_issue(issue_id)).values_list("pk", flat=True):
            yield from remove_line(key)


def _tell_of_repository(delivery: Delivery, event: RepositoryEvent) -> None:
    repository = by_key(event.repository_id, even_deleted=True)
    if repository is None:  # It has been purged.
        return
    repository.owner = as_it_was(_owner_at_the_time(delivery, repository) or repository.owner)
    watching = list(
        Hook.objects.filter(Q(repository=repository) | Q(organization=repository.owner_id))
    )
    if isinstance(event, RepositoryTransferred):
        watching += Hook.objects.filter(organization=event.old_owner_id)
    hooks = _active(delivery, dict.fromkeys(watching))
    costly = READ_FROM_GIT.get(event.kind)
    is_wanted = costly is None or any(hook.wants(costly) for hook in hooks)
    with_commits = is_wanted and delivery.failures < FAILURES_TO_DO_WITHOUT_GIT
    _queue(delivery, hooks, payloads_for(event, repository, with_commits=with_commits))


def _owner_at_the_time(delivery: Delivery, repository: Repository) -> Owner | None:
    """If a transfer has followed, this happened under the owner before it.

    An issue's events are on another line than the transfer, which may overtake them. But both are
    written under the repository's lock, so their ids are in order.
    """
    if transfer := first(_next_transfer(aggregate_of(repository.pk), delivery.stored_event.pk)):
        return Owner.objects.filter(pk=transfer.payload["old_owner_id"]).first()
    return None


def _next_transfer(aggregate: str, after: int) -> list[Event]:
    transfers = Event.objects.filter(aggregate=aggregate, kind=RepositoryTransferred.kind)
    return list(transfers.filter(pk__gt=after).order_by("pk")[:1])


def _active(delivery: Delivery, hooks: Iterable[Hook]) -> list[Hook]:
    return [hook for hook in hooks if hook.was_active(delivery.stored_event.created_at)]


def _queue(delivery: Delivery, hooks: list[Hook], named: Iterator[Named]) -> None:
    # An id follows from the event's, so a second run of this queues nothing twice.
    payloads = (
        Payload.of(uuid.uuid5(delivery.stored_event.event_id, f"{name} {key}"), name, body)
        for name, key, body in named
        if any(hook.wants(name) for hook in hooks)
    )
    while hooks and (batch := _next_batch(payloads)):
        for hook in hooks:
            if wanted := [payload for payload in batch if hook.wants(payload.event)]:
                queue_messages(hook, wanted)


def _next_batch(payloads: Iterator[Payload]) -> list[Payload]:
    batch, size = [], 0
    for payload in islice(payloads, MESSAGES_FOR_EACH_TRANSACTION):
        batch.append(payload)
        if (size := size + len(payload.compressed)) >= BYTES_FOR_EACH_TRANSACTION:
            break
    return batch
