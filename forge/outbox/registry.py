"""Consumers and routines. An app declares its own in a `consumers` module."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from forge.outbox.models import Delivery, Queue

Handle = Callable[[Delivery], None]
Routine = Callable[[], Iterable[object]]


class Failed(Exception):
    """A failure that was foreseen, and needs no traceback. Like any other, it is tried again."""


class Refused(Failed):
    """The other side says that it will never take this. After a few of these it is parked."""


@dataclass(frozen=True)
class Consumer:
    name: str
    queue: Queue
    kinds: frozenset[str]
    handle: Handle
    pause_after: timedelta | None
    only_if: Callable[[Any], bool]
    is_transfer: bool = False
    is_awaited: bool = False


@dataclass(frozen=True)
class Schedule:
    every: timedelta
    only_if: Callable[[], object]


CONSUMERS: dict[str, Consumer] = {}
ROUTINES: dict[Routine, Schedule] = {}


def consumer(
    name: str,
    *,
    queue: Queue,
    on: Iterable[str] = (),
    pause_after: timedelta | None = None,
    only_if: Callable[[Any], bool] = lambda event: True,
    is_transfer: bool = False,
    is_awaited: bool = False,
) -> Callable[[Handle], Consumer]:
    """Declare a consumer of these kinds of event. Its name is stored, and must never change.

    It runs outside any transaction, and may be given one delivery more than once.
    `only_if` is asked in the event's transaction, to spare a delivery with nothing to do.
    A transfer may wait long for another host, so transfers have threads of their own.
    So has work that a request awaits, which must not stand behind a backlog.
    """

    def declare(handle: Handle) -> Consumer:
        CONSUMERS[name] = Consumer(
            name, queue, frozenset(on), handle, pause_after, only_if, is_transfer, is_awaited
        )
        return CONSUMERS[name]

    return declare


def routine(
    *, every: timedelta, only_if: Callable[[], object] = lambda: True
) -> Callable[[Routine], Routine]:
    """Declare work that each bulk worker does when it starts, and again and again.

    It yields between its short transactions, so that other writers get their turn. It may be cut
    off anywhere, and may run on several nodes at once.
    Give one that runs often a prepared query as `only_if`, so that an idle site spends little.
    """

    def declare(work: Routine) -> Routine:
        ROUTINES[work] = Schedule(every, only_if)
        return work

    return declare
