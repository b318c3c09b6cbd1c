"""Claims a line, makes its oldest delivery, and only then marks that done: at least once."""

import random
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

import prometheus_client as prometheus
import structlog
from django.db import transaction
from django.db.models import Case, QuerySet, Value, When
from django.utils import timezone

from forge.db.prepared import first, prepared, prepared_models, update
from forge.outbox.models import Delivery, Event, Line
from forge.outbox.registry import CONSUMERS, Failed, Refused

log = structlog.get_logger(__name__)

ATTEMPTS = prometheus.Counter(
    "forge_outbox_attempts_total", "Tries at a delivery", ["consumer", "result"]
)

LEASE = timedelta(seconds=15)
MAX_BACKOFF_SECONDS = 600
REFUSALS_TO_PARK = 5
# A worker's death counts against every delivery that it held, so one proves nothing.
DEATHS_TO_SUSPECT = 2
DEATHS_TO_PARK = 5
MAX_ERROR_LENGTH = 1000


@dataclass(frozen=True, eq=False)
class Claim:
    line: Line
    delivery: Delivery

    @property
    def leased(self) -> QuerySet[Line]:
        """The line, unless its lease has run out and another relay has taken it."""
        return Line.objects.filter(pk=self.line.pk, lease=self.line.lease)

    @property
    def deaths(self) -> int:
        """How many workers in a row have died during this delivery."""
        return self.delivery.unfinished_attempts - 1

    @property
    def is_suspect(self) -> bool:
        return self.deaths >= DEATHS_TO_SUSPECT

    def lease_end(self) -> datetime:
        """A dead worker can set no back-off, so the lease itself doubles with each death."""
        return timezone.now() + LEASE * (1 << self.deaths)

    def renew(self) -> None:
        self.leased.update(due_at=self.lease_end())

    def forget_attempt(self) -> None:
        ours = _pending().filter(pk=self.delivery.pk, line__lease=self.line.lease)
        ours.update(unfinished_attempts=self.deaths)


def due_lines(queue: str, at: datetime | None = None) -> QuerySet[Line]:
    due = Line.objects.filter(queue=queue, due_at__lte=at or timezone.now(), is_paused=False)
    return due.order_by("due_at")


def has_work(queue: str) -> bool:
    """Now, or after a back-off or a lease."""
    return bool(_any_scheduled(queue))


def suspects() -> QuerySet[Delivery]:
    return _pending().filter(unfinished_attempts__gte=DEATHS_TO_SUSPECT)


def shorten_impossible_waits(queue: str) -> None:
    """A wait beyond the longest back-off means that the clock has stepped back."""
    now = timezone.now()
    too_far = now + timedelta(seconds=MAX_BACKOFF_SECONDS)
    for key in _due_after(queue, too_far):
        Line.objects.filter(pk=key, due_at__gt=too_far).update(
            due_at=Case(When(lease=None, then=Value(now)), default=Value(now + LEASE))
        )


def claim_next(due: Iterable[Line]) -> Claim | None:
    """Take the first of these that is still due and free."""
    return first(filter(None, map(_claim, due)))


@transaction.atomic(savepoint=False)
def _claim(candidate: Line) -> Claim | None:
    if (line := first(_if_free(candidate.queue, candidate.key, timezone.now()))) is None:
        return None
    delivery = first(_oldest_pending(line.key))
    if delivery and delivery.unfinished_attempts >= DEATHS_TO_PARK:
        _park_as_deadly(delivery)
        line.failing_since, delivery = None, first(_oldest_pending(line.key))
    if delivery is None:
        line.lease = line.due_at = None
        _store(line)
        return None
    # Counted now, as a worker that dies records nothing.
    delivery.unfinished_attempts += 1
    update(delivery, "unfinished_attempts")
    claim = Claim(line, delivery)
    line.lease, line.due_at = uuid.uuid4(), claim.lease_end()
    if claim.is_suspect:
        line.failing_since = line.failing_since or timezone.now()
    _store(line)
    return claim


def _park_as_deadly(delivery: Delivery) -> None:
    log.error("a delivery keeps killing its worker", line=delivery.line_id, delivery=delivery.pk)
    delivery.state, delivery.finished_at = Delivery.State.PARKED, timezone.now()
    delivery.last_error = (
        f"Its worker died during each of {DEATHS_TO_PARK} attempts, perhaps for lack of memory."
    )
    update(delivery, "state", "finished_at", "last_error")


def attempt(claim: Claim) -> Exception | None:
    """Return the failure, if any, for `finish`."""
    failure = None
    with structlog.contextvars.bound_contextvars(line=claim.line.key, delivery=claim.delivery.pk):
        try:
            # An event may be large, so it is read only once the attempt has been counted.
            if claim.delivery.event_id:
                claim.delivery.event = first(_event(claim.delivery.event_id))
            CONSUMERS[claim.line.consumer].handle(claim.delivery)
        except Exception as error:
            failure = error
            log.warning(
                "a delivery failed", error=str(error), exc_info=not isinstance(error, Failed)
            )
    ATTEMPTS.labels(claim.line.consumer, "failed" if failure else "done").inc()
    return failure


@transaction.atomic(savepoint=False)
def finish(claim: Claim, failure: Exception | None) -> None:
    line = first(_lock_line(claim.line.key))
    if line is None or line.lease != claim.line.lease:
        return
    now = timezone.now()
    # Read again, as a person may have skipped or retried it meanwhile.
    delivery = first(_if_pending(claim.delivery.pk))
    if delivery:
        _record(delivery, failure)
    line.lease = None
    if delivery and delivery.state == Delivery.State.PENDING:
        line.failing_since = line.failing_since or now
        line.due_at = now + backoff(delivery.failures)
        consumer = CONSUMERS.get(line.consumer)
        if consumer and consumer.pause_after and now - line.failing_since > consumer.pause_after:
            line.is_paused = True
    else:
        line.failing_since = None
        line.due_at = now if _any_pending(line.key) else None
    _store(line)


def backoff(failures: int) -> timedelta:
    seconds = min(2 ** min(failures - 1, 30), MAX_BACKOFF_SECONDS)
    return timedelta(seconds=seconds * random.uniform(0.75, 1))


def _record(delivery: Delivery, failure: Exception | None) -> None:
    delivery.unfinished_attempts = 0
    if failure is None:
        delivery.state = Delivery.State.DONE
    else:
        delivery.failures += 1
        delivery.refusals += isinstance(failure, Refused)
        reason = str(failure) if isinstance(failure, Failed) else ascii(failure)
        delivery.last_error = reason[:MAX_ERROR_LENGTH]
        if delivery.refusals >= REFUSALS_TO_PARK:
            delivery.state = Delivery.State.PARKED
    if delivery.state != Delivery.State.PENDING:
        delivery.finished_at = timezone.now()
    update(
        delivery,
        "state",
        "failures",
        "refusals",
        "unfinished_attempts",
        "last_error",
        "finished_at",
    )


def _store(line: Line) -> None:
    update(line, "lease", "due_at", "failing_since", "is_paused")


@prepared_models(locks=True)
def _if_free(queue: str, key: str, now: datetime) -> QuerySet[Line]:
    return due_lines(queue, now).filter(pk=key).select_for_update(skip_locked=True, no_key=True)


@prepared_models(locks=True)
def _lock_line(key: str) -> QuerySet[Line]:
    return Line.objects.filter(pk=key).select_for_update(no_key=True)


@prepared
def _any_scheduled(queue: str) -> QuerySet[Line, str]:
    scheduled = Line.objects.filter(queue=queue, due_at__isnull=False, is_paused=False)
    return scheduled.values_list("pk", flat=True)[:1]


@prepared
def _due_after(queue: str, moment: datetime) -> QuerySet[Line, str]:
    return Line.objects.filter(queue=queue, due_at__gt=moment).values_list("pk", flat=True)


def _pending() -> QuerySet[Delivery]:
    return Delivery.objects.filter(state=Delivery.State.PENDING)


@prepared_models()
def _oldest_pending(key: str) -> QuerySet[Delivery]:
    return _pending().filter(line=key).order_by("id")[:1]


@prepared_models()
def _event(key: int) -> QuerySet[Event]:
    return Event.objects.filter(pk=key)


@prepared_models()
def _if_pending(delivery_id: int) -> QuerySet[Delivery]:
    return _pending().filter(pk=delivery_id)


@prepared
def _any_pending(key: str) -> QuerySet[Delivery, int]:
    return _pending().filter(line=key).values_list("pk", flat=True)[:1]
