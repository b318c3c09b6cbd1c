"""Writers take turns: a process's threads in the order in which they came, and so do the processes.

SQLite's own waiters sleep and try again, ever more seldom, so newcomers starve them. A turn only
orders writers, and SQLite still keeps them apart. So one whose patience ends simply goes on to
SQLite's lock, and to its time-out.
"""

import fcntl
import io
import os
import struct
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

# Nobody waits for longer, nor for a process that came this much earlier: it may be frozen.
PATIENCE_SECONDS = 10
FLOCK = struct.Struct("hhqqi4x")

_joining = threading.Lock()
_last_to_end: dict[str, threading.Event] = {}
_queue = ContextVar("queue", default="")


@contextmanager
def own_queue(name: str) -> Iterator[None]:
    """Threads that give one name queue apart from the others, as another process would."""
    token = _queue.set(name)
    try:
        yield
    finally:
        _queue.reset(token)


class Turn:
    def __init__(self, path: str) -> None:
        self._path = path
        self._ended = threading.Event()
        self._file: io.FileIO | None = None

    def wait(self) -> None:
        """Call `end` afterwards, even if this raises."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        queue = self._path + _queue.get()
        with _joining:
            ahead, _last_to_end[queue] = _last_to_end.get(queue), self._ended
        if ahead is None or ahead.wait(PATIENCE_SECONDS):
            with suppress(OSError):  # Without the file, as on a full disk, SQLite's lock has to do.
                self._file = io.FileIO(self._path, "a")
                _wait_for_other_processes(self._file.fileno(), deadline)

    def end(self) -> None:
        try:
            if self._file:
                with self._file, suppress(OSError):  # A thread or a new child may have it open too.
                    fcntl.fcntl(self._file, fcntl.F_OFD_SETLK, _range(fcntl.F_UNLCK, 0, 0))
        finally:
            self._ended.set()


def _wait_for_other_processes(descriptor: int, deadline: float) -> None:
    """Lock the byte whose offset is the time, as a ticket, and then the bytes before it.

    The file stays empty, and the kernel drops the locks of a process that dies.
    """
    now = time.monotonic_ns()
    earliest = max(0, now - int(PATIENCE_SECONDS * 1e9))
    tickets = _range(fcntl.F_WRLCK, earliest, now + 1 - earliest)
    with suppress(BlockingIOError):
        fcntl.fcntl(descriptor, fcntl.F_OFD_SETLK, tickets)
        return
    with suppress(BlockingIOError):  # One that read the clock just after us has its turn already.
        fcntl.fcntl(descriptor, fcntl.F_OFD_SETLK, _range(fcntl.F_WRLCK, now, 1))
    # A wait for a file's lock has no time-out, but a wait for a thread has.
    waiting = threading.Thread(target=_lock, args=[os.dup(descriptor), tickets], daemon=True)
    waiting.start()
    waiting.join(deadline - time.monotonic())


def _lock(descriptor: int, tickets: bytes) -> None:
    try:
        fcntl.fcntl(descriptor, fcntl.F_OFD_SETLKW, tickets)
    finally:
        os.close(descriptor)


def _range(kind: int, start: int, length: int) -> bytes:
    return FLOCK.pack(kind, os.SEEK_SET, start, length, 0)
