"""Closes the connections of clients that send or read too slowly.

It asks the kernel how far each connection has come, so it costs the data's path nothing, and it
sees through TLS and sendfile. Only time in which Forge waits for the client counts against it.
"""

import asyncio
import socket
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import structlog

from forge.admission.trickle import MIN_BYTES_PER_SECOND

log = structlog.get_logger(__name__)

CHECKS_FOR_EACH_PERIOD = 12
# From Linux's struct tcp_info: segments in flight, bytes acknowledged, received and not yet sent.
TCP_INFO = struct.Struct("24x I 92x Q Q 8x I")
RESET_ON_CLOSE = struct.pack("ii", 1, 0)


@dataclass
class _Progress:
    socket: socket.socket
    moved_bytes: int = 0
    waited_seconds: float = 0
    is_read_from: bool = False


class StallWatch:
    def __init__(self, period_seconds: float) -> None:
        self._period = period_seconds
        self._connections: dict[object, _Progress] = {}

    def __len__(self) -> int:
        return len(self._connections)

    def add(self, connection: object, transport: asyncio.BaseTransport) -> None:
        self._connections[connection] = _Progress(transport.get_extra_info("socket"))

    def remove(self, connection: object) -> None:
        self._connections.pop(connection, None)

    @contextmanager
    def reading(self, connection: object) -> Iterator[None]:
        """Mark a wait for the client to send more."""
        progress = self._connections.get(connection)
        if progress is None:
            raise ConnectionResetError
        progress.is_read_from = True
        try:
            yield
        finally:
            progress.is_read_from = False

    async def run(self) -> None:
        while True:
            await asyncio.sleep(self._period / CHECKS_FOR_EACH_PERIOD)
            for progress in self._connections.values():
                with suppress(OSError):
                    self._check(progress)

    def _check(self, progress: _Progress) -> None:
        info = progress.socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, TCP_INFO.size)
        in_flight, acknowledged, received, unsent = TCP_INFO.unpack(
            info.ljust(TCP_INFO.size, b"\0")
        )
        moved = acknowledged + received
        has_kept_up = moved - progress.moved_bytes >= MIN_BYTES_PER_SECOND * self._period
        if has_kept_up or not (progress.is_read_from or in_flight or unsent):
            progress.moved_bytes, progress.waited_seconds = moved, 0
            return
        progress.waited_seconds += self._period / CHECKS_FOR_EACH_PERIOD
        if progress.waited_seconds > self._period:
            log.warning("a stalled client is cut off", address=progress.socket.getpeername()[0])
            # Unlike closing the transport, this also wakes a sendfile that is under way.
            progress.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, RESET_ON_CLOSE)
            progress.socket.shutdown(socket.SHUT_RDWR)
