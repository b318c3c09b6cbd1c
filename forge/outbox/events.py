"""Typed events, and publishing them."""

from dataclasses import dataclass
from typing import ClassVar

from django.db import connection

from forge.outbox.models import Event


@dataclass(frozen=True)
class DomainEvent:
    """A subclass's fields are the payload. They hold JSON values, and whatever may change or
    vanish before the event is delivered."""

    kind: ClassVar[str]
    version: ClassVar[int] = 1

    @property
    def aggregate(self) -> str:
        raise NotImplementedError


def publish(event: DomainEvent) -> None:
    """Call this in the action's transaction, with the aggregate's row locked."""
    if not connection.in_atomic_block:
        raise RuntimeError("an event is published in the transaction that causes it")
    Event.objects.create(
        kind=event.kind,
        aggregate=event.aggregate,
        payload={"version": event.version, **vars(event)},
    )
