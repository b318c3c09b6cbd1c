"""A broker for Celery in the transient store, for a site that has no Redis."""

import json
import sqlite3
from queue import Empty
from typing import Any

from kombu.transport import virtual

from forge.runtime.transient_store import store


class Channel(virtual.Channel):
    do_restore = False  # The sweep replaces a wake-up that a stopping worker held.

    def _put(self, queue: str, message: Any, **kwargs: Any) -> None:
        store.execute("INSERT INTO broker VALUES (?, ?)", (queue, json.dumps(message)))

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        # Looking first keeps an idle worker from taking the write lock twenty times a second.
        for oldest in store.execute("SELECT rowid FROM broker WHERE queue = ? LIMIT 1", (queue,)):
            take = "DELETE FROM broker WHERE rowid = ? AND queue = ? RETURNING message"
            for (message,) in store.execute(take, (*oldest, queue)):
                return json.loads(message)
        raise Empty


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "embedded"
    polling_interval = 0.05
    connection_errors = (sqlite3.Error,)
