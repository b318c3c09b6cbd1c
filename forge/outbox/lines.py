"""Putting work on a line, and what a person can do to one.

Whatever changes a line's deliveries locks the line first. So their ids rise in the order of their
commits, and a relay that finds a line empty cannot miss one that is being added.
"""

from collections.abc import Sequence

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from forge.outbox.models import Delivery, Event, Line
from forge.outbox.nudges import nudge_on_commit
from forge.outbox.registry import Consumer

OPEN_LINE = """
INSERT INTO outbox_line ("key", consumer, queue, due_at, is_paused) VALUES (%s, %s, %s, %s, FALSE)
ON CONFLICT ("key") DO UPDATE
SET queue = excluded.queue, due_at = COALESCE(outbox_line.due_at, excluded.due_at)
RETURNING due_at = %s
"""


def open_line(consumer: Consumer, subject: str) -> str:
    """Make the line if it is new, lock it, and see that it is due. Return its key.

    One that was due already, or is being worked, needs no nudge.
    """
    key = f"{consumer.name} {subject}"
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    with connection.cursor() as cursor:
        cursor.execute(OPEN_LINE, [key, consumer.name, consumer.queue.value, now, now])
        if cursor.fetchall()[0][0]:
            nudge_on_commit(consumer.queue)
    return key


def enqueue(consumer: Consumer, subject: str, events: Sequence[Event | None]) -> list[Delivery]:
    """Add a delivery for each event, in the caller's transaction."""
    key = open_line(consumer, subject)
    return Delivery.objects.bulk_create(Delivery(line_id=key, event=event) for event in events)


def lock_line(key: str) -> Line:
    return Line.objects.select_for_update(no_key=True).get(pk=key)


@transaction.atomic
def retry(key: str, deliveries: QuerySet[Delivery]) -> int:
    """Make these again, in their first order and ahead of newer ones. Return how many."""
    resume(key)
    return deliveries.filter(line=key).update(
        state=Delivery.State.PENDING,
        failures=0,
        refusals=0,
        unfinished_attempts=0,
        queued_at=timezone.now(),
        finished_at=None,
    )


@transaction.atomic
def skip(key: str, deliveries: QuerySet[Delivery]) -> int:
    """Give these up, and let the line go on. Return how many."""
    line = lock_line(key)
    settled = (Delivery.State.DONE, Delivery.State.SKIPPED)
    skipped = (
        deliveries.filter(line=key)
        .exclude(state__in=settled)
        .update(state=Delivery.State.SKIPPED, finished_at=timezone.now())
    )
    if not line.pending.filter(failures__gt=0).exists():
        line.failing_since = None
        _wake(line)
    return skipped


@transaction.atomic
def delete(key: str) -> None:
    line = lock_line(key)
    # Deliveries are locked in the order that retention locks them.
    list(line.deliveries.select_for_update().values_list("pk"))
    line.delete()


def set_destination(key: str, destination: str) -> None:
    Line.objects.filter(pk=key).update(destination=destination)


def pause(key: str) -> None:
    Line.objects.filter(pk=key).update(is_paused=True)


@transaction.atomic
def resume(key: str) -> None:
    """End a pause or a back-off."""
    line = lock_line(key)
    if line.is_paused:
        line.is_paused, line.failing_since = False, None
    # An attempt that is under way may yet fail, and must not bring the long back-off back.
    line.pending.filter(failures__gt=1).update(failures=1)
    _wake(line)


def _wake(line: Line) -> None:
    if line.lease is None:  # Otherwise its relay goes on by itself, or its lease runs out.
        line.due_at = timezone.now()
    line.save()
    nudge_on_commit(line.queue)
