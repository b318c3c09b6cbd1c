from dataclasses import dataclass
from typing import Any

from forge.outbox.events import DomainEvent
from forge.outbox.models import Delivery


def aggregate_of(repository_id: int) -> str:
    return f"repository:{repository_id}"


def repository_id_of(delivery: Delivery) -> int:
    """For one in a repository's line, which need have no event."""
    return int(delivery.line_id.rpartition(":")[2])


@dataclass(frozen=True)
class RepositoryEvent(DomainEvent):
    repository_id: int
    actor_id: int

    @property
    def aggregate(self) -> str:
        return aggregate_of(self.repository_id)


@dataclass(frozen=True)
class RepositoryCreated(RepositoryEvent):
    kind = "repository.created"


@dataclass(frozen=True)
class RepositoryEdited(RepositoryEvent):
    kind = "repository.edited"

    field: str
    before: str | bool | list[str]


@dataclass(frozen=True)
class VisibilityChanged(RepositoryEvent):
    kind = "repository.visibility_changed"

    is_private: bool


@dataclass(frozen=True)
class RepositoryRenamed(RepositoryEvent):
    kind = "repository.renamed"

    before: str
    after: str


@dataclass(frozen=True)
class RepositoryTransferred(RepositoryEvent):
    kind = "repository.transferred"

    old_owner_id: int


@dataclass(frozen=True)
class ArchivedChanged(RepositoryEvent):
    kind = "repository.archived_changed"

    is_archived: bool


@dataclass(frozen=True)
class RepositoryDeleted(RepositoryEvent):
    kind = "repository.deleted"


@dataclass(frozen=True)
class RepositoryRestored(RepositoryEvent):
    kind = "repository.restored"


@dataclass(frozen=True)
class RepositoryForked(RepositoryEvent):
    kind = "repository.forked"

    fork_id: int


@dataclass(frozen=True)
class StarChanged(RepositoryEvent):
    kind = "repository.star_changed"

    starred_at: str | None  # In ISO 8601, or None if the star is taken away.
    count: int


@dataclass(frozen=True)
class CollaboratorChanged(RepositoryEvent):
    """`before` and `after` are roles. Someone who is no collaborator has Role.NONE."""

    kind = "repository.collaborator_changed"

    user_id: int
    before: int
    after: int


@dataclass(frozen=True)
class TeamGranted(RepositoryEvent):
    kind = "repository.team_granted"

    team: dict[str, Any]
