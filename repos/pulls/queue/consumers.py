from collections.abc import Iterator
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet

from forge.db.prepared import any_among, prepared
from forge.outbox.events import DomainEvent, event_of, publish
from forge.outbox.models import Delivery, Queue
from forge.outbox.registry import consumer, routine
from repos.checks.events import CHECK_KINDS, CheckEvent
from repos.issues.events import IssueChanged
from repos.notifications.models import Audience
from repos.notifications.notices import Notice, give_notice
from repos.pulls.concerns import CHANGING_PULLS, CHANGING_RULES, concerned_by
from repos.pulls.models import QueueEntry
from repos.pulls.queries import pulls
from repos.pulls.queue.actions import recheck
from repos.pulls.queue.advancing import advance
from repos.pulls.queue.events import QueueChanged
from repos.pulls.queue.queries import live_entries, queue_of
from repos.pulls.queue.validation import Cause
from repos.refs.events import RefsMoved
from repos.refs.models import Via
from repos.repositories.events import RepositoryEvent
from repos.repositories.models import lock_repository

# An entry on which git keeps failing must not hold up those behind it for ever.
FAILURES_TO_GIVE_UP = 4


def _may_move_a_queue(event: RepositoryEvent) -> bool:
    if isinstance(event, CheckEvent):
        return bool(_if_built_as(event.repository_id, event.sha))
    if isinstance(event, RefsMoved) and event.via == Via.QUEUE:
        return False
    return bool(_if_any(event.repository_id))


@prepared
def _if_any(repository_id: int) -> QuerySet[QueueEntry, int]:
    return (
        QueueEntry.objects.filter(repository=repository_id)
        .order_by()
        .values_list("pk", flat=True)[:1]
    )


@prepared
def _if_built_as(repository_id: int, sha: str) -> QuerySet[QueueEntry, int]:
    built = QueueEntry.objects.filter(repository=repository_id, commit_id=sha)
    return built.order_by().values_list("pk", flat=True)


# All of these are a repository's events, so its queues are moved by one worker at a time.
@consumer(
    "merge-queue",
    queue=Queue.CORE,
    on=[QueueChanged.kind, RefsMoved.kind, *CHECK_KINDS],
    only_if=_may_move_a_queue,
)
def move_queues(delivery: Delivery) -> None:
    key = event_of(delivery, RepositoryEvent).repository_id
    for branch in set(live_entries().filter(repository=key).values_list("base_branch", flat=True)):
        advance(key, branch, gives_up=delivery.failures >= FAILURES_TO_GIVE_UP)


def _entries_concerned(event: DomainEvent) -> QuerySet[QueueEntry]:
    return live_entries().filter(concerned_by(event))


_is_any_queued = any_among(QueueEntry.objects.all)


@consumer(
    "queue-entries",
    queue=Queue.CORE,
    on=[IssueChanged.kind, *CHANGING_PULLS, *CHANGING_RULES],
    only_if=lambda event: _is_any_queued() and _entries_concerned(event).exists(),
)
def recheck_entries(delivery: Delivery) -> None:
    event = event_of(delivery, DomainEvent)
    recheck(_entries_concerned(event))
    if event.kind in CHANGING_RULES:  # It may require fewer checks now.
        list(_wake(_entries_concerned(event)))


@consumer(
    "queue-notices",
    queue=Queue.CORE,
    on=[IssueChanged.kind],
    only_if=lambda event: event.action == "dequeued" and event.details["cause"] != Cause.MERGED,
)
def tell_of_removal(delivery: Delivery) -> None:
    """Its author and whoever queued it are told, unless they took it out or closed it."""
    event, stored = event_of(delivery, IssueChanged), delivery.stored_event
    if (pull := pulls().filter(pk=event.issue_id).first()) is None:
        return
    doer = event.issue["closed_by_id"] if event.details["is_automatic"] else event.actor_id
    for user_id in {pull.issue.author_id, event.details["enqueuer_id"]} - {doer}:
        notice = Notice(
            f"dequeued:{stored.pk}",
            stored.created_at,
            f"{pull} has left the merge queue. {event.details['reason']}",
            "Nothing of it has landed. It can be queued again.",
            pull.get_absolute_url(),
            Audience.READERS,
            repository=pull.repository,
            user_id=user_id,
        )
        list(give_notice(notice))


@routine(every=timedelta(seconds=15), only_if=_is_any_queued)
def look_for_overdue_checks() -> Iterator[None]:
    """This also restarts a queue that stood still, as in a repository that was archived."""
    for key, branch in set(live_entries().values_list("repository", "base_branch")):
        queued = live_entries().filter(repository=key, base_branch=branch)
        first = queued.select_related("repository").first()
        queue = first and queue_of(first.repository, branch)
        if not (first and queue and queue.waits_for(first)):
            yield from _wake(queued)


@routine(every=timedelta(minutes=1), only_if=_is_any_queued)
def look_at_entries() -> Iterator[None]:
    """For what no consumer sees: a changed team, a suspension, a revoked token."""
    for key in live_entries().values_list("pk", flat=True):
        recheck(live_entries().filter(pk=key))
        yield


def _wake(some: QuerySet[QueueEntry]) -> Iterator[None]:
    for entry in {each.repository_id: each for each in some.select_related("repository")}.values():
        with transaction.atomic():
            lock_repository(entry.repository, even_deleted=True)
            publish(QueueChanged(entry.repository_id, entry.requester_id))
        yield
