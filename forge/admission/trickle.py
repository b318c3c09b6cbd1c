"""Ends a body that only trickles in. nginx ends a silence, but one byte a minute satisfies it."""

import socket
import time
from collections.abc import Mapping
from typing import Any

from django.conf import settings

MIN_BYTES_PER_SECOND = 1024


def refuse_a_trickle(environ: Mapping[str, Any]) -> None:
    """Make reading this request's body fail once it is too slow."""
    if "gunicorn.socket" in environ:
        reader = environ["wsgi.input"].reader
        getattr(reader, "req", reader).unreader.sock = _Paced(environ["gunicorn.socket"])


class _Paced:
    """Only time in which Forge waits for the client counts against it."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._bytes, self._waited = 0, 0.0

    def recv(self, size: int) -> bytes:
        start = time.monotonic()
        data = self._connection.recv(size)
        self._bytes += len(data)
        self._waited += time.monotonic() - start
        if self._bytes >= MIN_BYTES_PER_SECOND * settings.FORGE_STALL_SECONDS:
            self._bytes, self._waited = 0, 0.0
        # Twice, so that the built-in gateway, which can also close the connection, comes first.
        elif self._waited > 2 * settings.FORGE_STALL_SECONDS:
            raise TimeoutError("the client sends too slowly")
        return data

    def __getattr__(self, name: str) -> Any:
        return getattr(self._connection, name)
