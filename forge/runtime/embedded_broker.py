"""A broker for Celery in the transient store, for a site that has no Redis.

Each queue has a named pipe, its doorbell, to which a sender writes so that no worker has to poll.
"""

import json
import os
import selectors
import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from queue import Empty
from typing import Any, cast

from celery import signals
from django.conf import settings
from kombu.transport import virtual

from forge.runtime.transient_store import store

LONGEST_SLEEP_SECONDS = 10  # In case a doorbell is deleted while a worker waits at it.


class Channel(virtual.Channel):
    do_restore = False  # The sweep replaces a wake-up that a stopping worker held.

    def _put(self, queue: str, message: Any, **kwargs: Any) -> None:
        store.execute("INSERT INTO broker VALUES (?, ?)", (queue, json.dumps(message)))
        with _doorbell(queue) as bell, suppress(BlockingIOError):
            os.write(bell, b"!")

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        # Looking first keeps an idle worker from taking the write lock.
        for oldest in store.execute("SELECT rowid FROM broker WHERE queue = ? LIMIT 1", (queue,)):
            take = "DELETE FROM broker WHERE rowid = ? AND queue = ? RETURNING message"
            for (message,) in store.execute(take, (*oldest, queue)):
                return json.loads(message)
        raise Empty


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "embedded"
    connection_errors = (sqlite3.Error,)

    @cached_property
    def _stopping(self) -> int:
        """Readable once the worker is told to stop, which Celery acts on only between waits."""
        descriptor = os.eventfd(0)
        weakref.finalize(self, os.close, descriptor)
        signals.worker_shutting_down.connect(self._note_stop)
        return descriptor

    def _note_stop(self, **_: object) -> None:
        os.eventfd_write(self._stopping, 1)

    def drain_events(self, connection: Any, timeout: float | None = None, **kwargs: Any) -> None:
        with ExitStack() as held, selectors.PollSelector() as bells:
            bells.register(self._stopping, selectors.EVENT_READ)
            # Listening begins before the look, so that no ring can fall between the two.
            for queue in self._callbacks:
                bells.register(held.enter_context(_doorbell(queue)), selectors.EVENT_READ)
            with suppress(Empty):
                cast(Any, self.cycle).get(self._deliver, timeout=timeout)
                return
            for bell, _ in bells.select(LONGEST_SLEEP_SECONDS):
                with suppress(BlockingIOError):
                    os.read(bell.fd, 1 << 16)
        raise TimeoutError  # The worker calls again at once.


@contextmanager
def _doorbell(queue: str) -> Iterator[int]:
    path = settings.FORGE_DATA_DIR / "nodes" / f"{queue}.bell"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        with suppress(FileExistsError):
            os.mkfifo(path)
    descriptor = os.open(path, os.O_RDWR | os.O_NONBLOCK)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
