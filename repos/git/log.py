"""Walking history: pages of commits, merge bases, and who last touched what."""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from repos.git.last_changes import Walk
from repos.git.process import Git

# A folder's entry that none of this many of its commits touches is shown without one.
MAX_COMMITS_TO_SEARCH = 100_000


@dataclass(frozen=True)
class Selection:
    """The commits that `tip` reaches and `beyond` does not, narrowed by the other fields."""

    tip: str
    beyond: str | None = None
    path: bytes = b""
    authors: tuple[str, ...] = ()  # Parts of "name <address>", of which one must match.
    committers: tuple[str, ...] = ()
    since: datetime | None = None
    until: datetime | None = None

    @property
    def arguments(self) -> list[str]:
        limits = {"--since": self.since, "--until": self.until}
        return [
            *("--fixed-strings", "--regexp-ignore-case"),
            *(f"--author={author}" for author in self.authors),
            *(f"--committer={committer}" for committer in self.committers),
            *(f"{name}=@{max(0, int(at.timestamp()))} +0000" for name, at in limits.items() if at),
            self.tip,
            *([f"^{self.beyond}"] if self.beyond else []),
            *_only(self.path),
        ]


class Divergence(NamedTuple):
    ahead: int
    behind: int


def select(git: Git, selection: Selection, *, skip: int, limit: int) -> list[str]:
    """Return ids, the newest first."""
    window = (f"--skip={skip}", f"--max-count={limit}")
    return git.run("rev-list", *window, *selection.arguments).decode().split()


def count(git: Git, selection: Selection) -> int:
    return int(git.run("rev-list", "--count", *selection.arguments))


def merge_base(git: Git, one: str, other: str) -> str | None:
    # Unlike merge-base, this does not fail where there is none. It prints each as ^BASE.
    lines = git.run("rev-parse", f"{one}...{other}").decode().split()
    return next((line[1:] for line in lines if line.startswith("^")), None)


def last_changes(git: Git, tip: str, folder: bytes, names: Collection[bytes]) -> dict[bytes, str]:
    """Map each of a folder's entries, and `ITSELF`, to the last commit that changed it."""
    return Walk(git, tip, folder, MAX_COMMITS_TO_SEARCH).last_changes(names)


def divergences(git: Git, base: str, tips: Sequence[str]) -> list[Divergence]:
    """Count how far each tip is ahead of the base and behind it, in one walk.

    Each commit gets a bit for every start that reaches it. The walk ends where all of them do.
    """
    starts = [base, *tips]
    everyone = (1 << len(starts)) - 1
    pending: dict[bytes, int] = {}
    for bit, start in enumerate(starts):
        pending[start.encode()] = pending.get(start.encode(), 0) | 1 << bit
    seen: Counter[int] = Counter()
    with git.start("rev-list", "--topo-order", "--parents", *starts) as child:
        while any(bits != everyone for bits in pending.values()):
            if not (line := child.stdout.readline()).endswith(b"\n"):
                child.finish()
                break
            commit, *parents = line.split()
            seen[bits := pending.pop(commit)] += 1
            for parent in parents:
                pending[parent] = pending.get(parent, 0) | bits
    return [
        Divergence(
            ahead=sum(n for bits, n in seen.items() if bits >> bit & 1 and not bits & 1),
            behind=sum(n for bits, n in seen.items() if bits & 1 and not bits >> bit & 1),
        )
        for bit in range(1, len(starts))
    ]


def _only(path: bytes) -> list[str]:
    return ["--", os.fsdecode(path)] if path else ["--"]
