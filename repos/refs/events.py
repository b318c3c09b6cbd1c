from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypedDict

from forge.accounts.organizations.events import OrganizationEvent
from repos.git.names import BRANCHES
from repos.repositories.events import RepositoryEvent
from repos.repositories.models import Repository

# No event tells of a pull request's refs. These are called in the transaction that moves them.
AFTER_PULL_MOVES: list[Callable[[Repository], None]] = []


class Move(TypedDict):
    name: str
    old: str
    new: str
    forced: bool


@dataclass(frozen=True)
class RefsMoved(RepositoryEvent):
    """One for each transaction, however many refs it moved."""

    kind = "refs.moved"

    via: str
    ref_version: int
    default_branch: str
    moves: list[Move]

    @property
    def branch_moves(self) -> dict[str, Move]:
        """By each branch's short name."""
        moves = (move for move in self.moves if move["name"].startswith(BRANCHES))
        return {move["name"].removeprefix(BRANCHES): move for move in moves}


@dataclass(frozen=True)
class ProtectionChanged(RepositoryEvent):
    kind = "protection.changed"

    action: str  # created, edited or deleted
    rule: dict[str, Any]
    before: dict[str, Any]  # Those of its settings that an edit changed.


@dataclass(frozen=True)
class RulesetChanged(RepositoryEvent):
    kind = "ruleset.changed"

    action: str  # created, edited or deleted
    ruleset: dict[str, Any]
    before: dict[str, Any]  # Those of its settings that an edit changed.


@dataclass(frozen=True)
class OrganizationRulesetChanged(OrganizationEvent):
    kind = "organization.ruleset_changed"

    action: str
    ruleset: dict[str, Any]
    before: dict[str, Any]
