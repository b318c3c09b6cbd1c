"""How a worker shares its threads between the lines that are due."""

from collections.abc import Sequence
from datetime import datetime

from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from forge.db.prepared import prepared_models
from forge.outbox import relay
from forge.outbox.models import Line, Queue
from forge.outbox.registry import CONSUMERS

TRANSFER_THREADS = 8
AWAITED_THREADS = 4
CANDIDATES = 16  # A few may be locked, or be taken by another worker meanwhile.


def threads_for(queue: Queue) -> int:
    return settings.WORKER_THREADS[queue] + sum(threads for _, threads in _set_apart(queue))


def claimable(queue: Queue, held: Sequence[relay.Claim]) -> list[Line]:
    """The due lines that may have a thread, longest due first."""
    now, threads = timezone.now(), settings.WORKER_THREADS[queue]
    has_suspect = any(claim.is_suspect for claim in held)
    if len(held) < max(1, min(threads, AWAITED_THREADS) // 2) and not has_suspect:
        return _longest_due(queue, now, [], False, [], False, False)

    def share(names: list[str], is_among: bool, threads: int) -> list[Line]:
        lines = [each.line for each in held if (each.line.consumer in names) == is_among]
        if len(lines) >= threads:
            return []
        half = max(1, threads // 2)
        # The other half is for destinations with no call under way: a receiver that hangs takes
        # one of those threads at most, however many hooks it has.
        busy = {line.destination for line in lines} - {""} if len(lines) >= half else ()
        only_sound = sum(line.failing_since is not None for line in lines) >= half
        return _longest_due(queue, now, names, is_among, list(busy), only_sound, has_suspect)

    apart = _set_apart(queue)
    return [
        *(line for names, own in apart for line in share(names, True, own)),
        *share([name for names, _ in apart for name in names], False, threads),
    ]


def _set_apart(queue: Queue) -> list[tuple[list[str], int]]:
    """The consumers that have threads of their own, and how many."""
    ours = [each for each in CONSUMERS.values() if each.queue == queue]
    groups = [
        ([each.name for each in ours if each.is_awaited], AWAITED_THREADS),
        ([each.name for each in ours if each.is_transfer], TRANSFER_THREADS),
    ]
    return [group for group in groups if group[0]]


@prepared_models()
def _longest_due(
    queue: str,
    now: datetime,
    consumers: list[str],
    is_among: bool,
    busy: list[str],
    only_sound: bool,
    has_suspect: bool,
) -> QuerySet[Line]:
    due = relay.due_lines(queue, now).exclude(destination__in=busy)
    due = (due.filter if is_among else due.exclude)(consumer__in=consumers)
    if only_sound:
        due = due.filter(failing_since=None)
    if has_suspect:
        # One at a time, so that those that only ran beside a deadly one are not parked with it.
        due = due.exclude(Exists(relay.suspects().filter(line=OuterRef("pk"))))
    return due[:CANDIDATES]
