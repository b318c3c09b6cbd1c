from dataclasses import dataclass

from forge.outbox.events import DomainEvent


def aggregate_of_merge(merge_id: int) -> str:
    return f"merge:{merge_id}"


@dataclass(frozen=True)
class MergeEvent(DomainEvent):
    merge_id: int

    @property
    def aggregate(self) -> str:
        return aggregate_of_merge(self.merge_id)


@dataclass(frozen=True)
class MergeRequested(MergeEvent):
    kind = "merge.requested"


@dataclass(frozen=True)
class MergeNotified(MergeEvent):
    kind = "merge.notified"
