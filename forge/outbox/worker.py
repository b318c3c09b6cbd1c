"""The worker for one queue. It takes its work from the database; Celery only wakes it sooner."""

import os
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import structlog
from celery import platforms, signals
from celery.apps.worker import Worker
from django.db import close_old_connections, transaction

from forge.celery import app
from forge.db.connections import release_connection
from forge.db.sqlite.turns import own_queue
from forge.outbox import relay
from forge.outbox.models import Queue
from forge.outbox.nudges import RELAY_TASK
from forge.outbox.registry import CONSUMERS, ROUTINES, Routine
from forge.outbox.shares import claimable, threads_for
from forge.runtime import heap

log = structlog.get_logger(__name__)

SWEEP_SECONDS = 1
# A worker that has seen no work for a while looks less often. A nudge still wakes it at once.
REST_AFTER_SECONDS, RESTING_SECONDS = 30, 5
RENEW_SECONDS = relay.LEASE.total_seconds() / 4
BETWEEN_BATCHES_SECONDS = 0.05
BULK_NICENESS = 10

_claims: set[relay.Claim] = set()
_choosing = threading.Lock()  # Taken within a transaction, and never the other way round.
_awake = threading.Event()
_resting = threading.Event()
_stopping = threading.Event()


@app.task(name=RELAY_TASK)  # type: ignore[untyped-decorator]
def wake(queue: str) -> None:
    _awake.set()


def run_worker(queue: Queue) -> None:
    if queue is Queue.BULK:
        os.nice(BULK_NICENESS)
        for work, schedule in ROUTINES.items():
            _repeat(partial(_pace, work, schedule.only_if), schedule.every.total_seconds())
    _repeat(partial(_renew, queue), RENEW_SECONDS)
    _repeat(heap.give_back, heap.GIVE_BACK_SECONDS)
    with ThreadPoolExecutor(threads_for(queue), "relay") as threads:
        sweeper = threading.Thread(target=_sweep_until_stopped, args=[queue, threads], name="sweep")
        sweeper.start()
        try:
            _listen_for_nudges(queue)
        finally:
            _stop()
            sweeper.join()


def _listen_for_nudges(queue: Queue) -> None:
    """Return when the process is told to stop."""
    warnings.simplefilter("ignore", platforms.SecurityWarning)  # It is about pickle, unused here.
    signals.setup_logging.connect(lambda **_: None, weak=False)  # Keeps Forge's own set-up.
    signals.worker_shutting_down.connect(_stop, weak=False)
    Worker(
        app=app,
        hostname=f"{queue}@{os.getpid()}",
        queues=[queue.value],
        pool_cls="threads",
        concurrency=1,
        quiet=True,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    ).start()


def _stop(**_: object) -> None:
    if not _stopping.is_set():
        _stopping.set()
        _awake.set()


def _sweep_until_stopped(queue: Queue, threads: ThreadPoolExecutor) -> None:
    busy_at = time.monotonic()

    def sweep() -> None:
        nonlocal busy_at
        if relay.has_work(queue):
            busy_at = time.monotonic()
            _sweep(queue, threads)

    while not _stopping.is_set():
        _awake.clear()
        _guarded(sweep)
        is_resting = time.monotonic() - busy_at > REST_AFTER_SECONDS
        (_resting.set if is_resting else _resting.clear)()
        if not _stopping.is_set() and _awake.wait(RESTING_SECONDS if is_resting else SWEEP_SECONDS):
            busy_at = time.monotonic()
    # If what is under way outlasts the time to drain, the kill is not its fault.
    for claim in list(_claims):
        _guarded(claim.forget_attempt)


def _sweep(queue: Queue, threads: ThreadPoolExecutor) -> None:
    """Give each free thread a delivery that is due."""
    if _stopping.is_set() or not claimable(queue, list(_claims)):
        return
    with _claiming_transaction() as taken, _choosing:
        while _take_next(queue, taken):
            pass
    release_connection()
    for claim in taken:
        threads.submit(_work_from, queue, claim)


def _work_from(queue: Queue, claim: relay.Claim) -> None:
    waiting = [claim]
    while waiting:
        claim = waiting.pop()
        consumer = CONSUMERS.get(claim.line.consumer)
        with own_queue(consumer.name if consumer and consumer.is_awaited else ""):
            _guarded(partial(_deliver, queue, claim, waiting))
        _claims.discard(claim)
        _awake.set()


def _deliver(queue: Queue, claim: relay.Claim, waiting: list[relay.Claim]) -> None:
    """One transaction marks it done and claims the next. Only its first lock is waited for."""
    failure = relay.attempt(claim)
    with _claiming_transaction() as taken:
        relay.finish(claim, failure)
        with _choosing:
            _claims.discard(claim)
            _take_next(queue, taken)
    waiting += taken


@contextmanager
def _claiming_transaction() -> Iterator[list[relay.Claim]]:
    taken: list[relay.Claim] = []
    try:
        with transaction.atomic():
            yield taken
    except BaseException:
        _claims.difference_update(taken)
        raise


def _take_next(queue: Queue, taken: list[relay.Claim]) -> bool:
    if _stopping.is_set() or not (claim := relay.claim_next(claimable(queue, list(_claims)))):
        return False
    _claims.add(claim)
    taken.append(claim)
    return True


def _renew(queue: Queue) -> None:
    for claim in list(_claims):
        claim.renew()
    relay.shorten_impossible_waits(queue)


def _pace(work: Routine, only_if: Callable[[], object]) -> None:
    for _ in work() if only_if() else ():
        time.sleep(BETWEEN_BATCHES_SECONDS)


def _repeat(work: Callable[[], None], seconds: float) -> None:
    """Each worker keeps its own time, so there is no scheduler to elect or to lose."""

    def run() -> None:
        while True:
            _guarded(work)
            time.sleep(max(seconds, RESTING_SECONDS) if _resting.is_set() else seconds)

    threading.Thread(target=run, daemon=True).start()


def _guarded(work: Callable[[], None]) -> None:
    try:
        work()
    except Exception:
        log.exception("a worker's routine failed, and will run again")
    close_old_connections()
    release_connection()
