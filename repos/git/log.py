"""Walking history: pages of commits, merge bases, and who last touched what."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from repos.git.process import Child, Git

# A folder's entry that none of this many of its commits touches is shown without one.
MAX_COMMITS_TO_SEARCH = 50_000
# A commit, its parents and, in a merge, the one that the paths which follow are compared with.
HEADER = re.compile(rb"commit ((?:[0-9a-f]{40} ?)+)(?:\(from ([0-9a-f]{40})\))?")


@dataclass(frozen=True)
class Selection:
    """The commits that `tip` reaches and `beyond` does not, narrowed by the other fields."""

    tip: str
    beyond: str | None = None
    path: bytes = b""
    authors: tuple[str, ...] = ()  # Parts of "name <address>", of which one must match.
    since: datetime | None = None
    until: datetime | None = None

    @property
    def arguments(self) -> list[str]:
        limits = {"--since": self.since, "--until": self.until}
        return [
            *("--fixed-strings", "--regexp-ignore-case"),
            *(f"--author={author}" for author in self.authors),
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
    """Map each of a folder's entries to the last commit that changed it, in one walk.

    As in an entry's own history, it passes on to the first parent in which it is the same. So a
    change that a merge threw away is never its last.
    """
    options = ("--pretty=short", "--parents", "-z", "--raw", "-m", "--root", "--no-renames")
    limit, wanted = f"--max-count={MAX_COMMITS_TO_SEARCH}", set(names)
    found: dict[bytes, str] = {}
    waiting: dict[str, set[bytes]] = {}
    # Kept, since git goes by dates and so may list a commit before some of its children.
    listed: dict[str, dict[str, set[bytes]]] = {}
    with git.start("log", *options, limit, tip, *_only(folder)) as child:
        for commit, differences in _differences(child, folder, wanted):
            if not listed:
                waiting[commit] = set(wanted)
            listed[commit] = differences
            while ready := next(filter(listed.__contains__, waiting), None):
                left = waiting.pop(ready)
                for parent, changed in listed[ready].items():
                    if same := left - changed:
                        waiting.setdefault(parent, set()).update(same)
                    left &= changed
                found |= dict.fromkeys(left, ready)
            if not waiting:
                break
    return found


def _differences(
    child: Child, folder: bytes, names: set[bytes]
) -> Iterator[tuple[str, dict[str, set[bytes]]]]:
    """Yield each commit, and for each of its parents the entries that differ there."""
    start, fields = len(folder) + bool(folder), child.fields()
    commit, changed = "", set[bytes]()
    by_parent: dict[str, set[bytes]] = {}
    for field in fields:
        if header := HEADER.match(field):
            this, *parents = header[1].decode().split()
            if this != commit:
                if commit:
                    yield commit, by_parent
                commit, by_parent = this, {parent: set() for parent in parents}
            compared = header[2].decode() if header[2] else next(iter(parents), "")
            changed = by_parent.get(compared, set())
        # A message is indented, so a line that starts with a colon announces a path.
        if field.rpartition(b"\n")[2].startswith(b":"):
            changed |= {next(fields)[start:].partition(b"/")[0]} & names
    if commit:
        yield commit, by_parent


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
