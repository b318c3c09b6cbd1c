from dataclasses import dataclass

from forge.outbox.events import DomainEvent


@dataclass(frozen=True)
class RepositoryEvent(DomainEvent):
    repository_id: int
    actor_id: int

    @property
    def aggregate(self) -> str:
        return f"repository:{self.repository_id}"


@dataclass(frozen=True)
class RepositoryCreated(RepositoryEvent):
    kind = "repository.created"


@dataclass(frozen=True)
class RepositoryEdited(RepositoryEvent):
    kind = "repository.edited"

    field: str
    before: str


@dataclass(frozen=True)
class VisibilityChanged(RepositoryEvent):
    kind = "repository.visibility_changed"

    is_private: bool
