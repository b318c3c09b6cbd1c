"""One thread keeps all of a process's deadlines. A thread for each would cost as much as a read."""

import math
import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import structlog

log = structlog.get_logger(__name__)


@dataclass(eq=False)
class _Alarm:
    at: float
    ring: Callable[[], None]


class _Clock:
    def __init__(self) -> None:
        self._set: set[_Alarm] = set()
        self._changed = threading.Condition()
        self._wakes_at = math.inf
        threading.Thread(target=self._run, name="alarms", daemon=True).start()

    def add(self, alarm: _Alarm) -> None:
        with self._changed:
            self._set.add(alarm)
            if alarm.at < self._wakes_at:
                self._changed.notify()

    def cancel(self, alarm: _Alarm) -> None:
        with self._changed:
            self._set.discard(alarm)

    def _run(self) -> None:
        while True:
            try:
                self._next_due().ring()
            except Exception:
                log.exception("an alarm failed")

    def _next_due(self) -> _Alarm:
        with self._changed:
            while True:
                first = min(self._set, key=lambda alarm: alarm.at, default=None)
                self._wakes_at = first.at if first else math.inf
                left = self._wakes_at - time.monotonic()
                if first and left <= 0:
                    self._set.remove(first)
                    return first
                self._changed.wait(min(left, threading.TIMEOUT_MAX))


@cache
def _clock_of(process_id: int) -> _Clock:
    """A thread does not survive a fork."""
    return _Clock()


def after(seconds: float, ring: Callable[[], None]) -> Callable[[], None]:
    """Call `ring`, which must be quick, unless what this returns is called first."""
    clock, alarm = _clock_of(os.getpid()), _Alarm(time.monotonic() + seconds, ring)
    clock.add(alarm)
    return lambda: clock.cancel(alarm)
