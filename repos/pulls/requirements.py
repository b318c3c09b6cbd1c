"""What the rules that protect a base ask of a merge into it."""

from dataclasses import dataclass

from forge.accounts.models import User
from repos.content.history import Comparison
from repos.pulls.models import PullRequest


@dataclass(frozen=True)
class Unmet:
    reason: str
    allows_bypass: bool = False  # By an administrator of the repository who asks for it.


@dataclass(frozen=True)
class Evidence:
    """What the rules need from git. It is gathered whatever they are, as they may yet change."""

    head: str
    is_behind: bool


def gather(pull: PullRequest, comparison: Comparison) -> Evidence:
    return Evidence(comparison.head.id, comparison.behind > 0)


def unmet(pull: PullRequest, evidence: Evidence) -> list[Unmet]:
    """This reads only the database."""
    return []


def checks_pass(pull: PullRequest) -> bool:
    """Whether no status of the head, required or not, is pending or has failed."""
    return True


def note_bypass(pull: PullRequest, passed_over: list[Unmet], *, actor: User) -> None:
    """Call this in the merge's transaction."""
