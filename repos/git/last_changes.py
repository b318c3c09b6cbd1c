"""Which commit last changed each entry of a folder.

As in an entry's own history, it passes from a commit to the first parent in which it is the same.
So a change that a merge threw away is never its last. Git compares only the commits on those ways:
most of a large history lies on merged branches, which few entries ever enter.
"""

import os
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from repos.git.process import Git

ITSELF = b""  # Stands for the folder, as no entry can have this name.
FIRST_REACH = 32
MAX_REACH = 4096
RECORD = re.compile(rb":[^\0]*\0([^\0]*)\0|end\n")

Pair = tuple[bytes, bytes]  # A commit, and one of its parents.


class Search(NamedTuple):
    """Entries that are as at the tip in `commit`, and differ in its parents before `parent`."""

    commit: bytes
    parent: int
    names: set[bytes]
    reach: int  # How many commits ahead to have compared at once.


class Walk:
    def __init__(self, git: Git, tip: str, folder: bytes, limit: int) -> None:
        self.git, self.folder = git, folder
        self.only = ["--", os.fsdecode(folder)] if folder else ["--"]
        graph = git.run("rev-list", "--parents", f"--max-count={limit}", tip, *self.only)
        self.parents = {ids[0]: ids[1:] for ids in map(bytes.split, graph.splitlines())}
        self.changed: dict[Pair, set[bytes]] = {}
        self.found: dict[bytes, str] = {}

    def last_changes(self, names: Collection[bytes]) -> dict[bytes, str]:
        waiting = [Search(newest, 0, set(names), FIRST_REACH) for newest in [*self.parents][:1]]
        if waiting:
            self.found[ITSELF] = waiting[0].commit.decode()
        while waiting := list(self._follow(waiting)):
            self._compare(list(dict.fromkeys(p for each in waiting for p in self._ahead(each))))
        return self.found

    def _follow(self, searches: list[Search]) -> Iterator[Search]:
        """Go as far as what has been compared allows, and yield those that must wait there."""
        while searches:
            commit, parent, names, reach = searches.pop()
            while names and (parents := self.parents.get(commit)) is not None:
                if parent == len(parents):
                    self.found |= dict.fromkeys(names, commit.decode())
                    break
                if (changed := self.changed.get((commit, parents[parent]))) is None:
                    yield Search(commit, parent, names, min(4 * reach, MAX_REACH))
                    break
                if differing := names & changed:
                    searches.append(Search(commit, parent + 1, differing, 1))
                    names -= differing
                commit, parent = parents[parent], 0

    def _ahead(self, search: Search) -> Iterator[Pair]:
        commit, parent = search.commit, search.parent
        for _ in range(search.reach):
            parents = self.parents.get(commit)
            if not parents or (pair := (commit, parents[parent])) in self.changed:
                return
            yield pair
            commit, parent = pair[1], 0

    def _compare(self, pairs: list[Pair]) -> None:
        """Git repeats a line that names no object, which marks where each answer ends."""
        options = ("--stdin", "-z", "--no-commit-id", "--no-renames", *["-r"] * bool(self.folder))
        asked = b"".join(b"%s %s\nend\n" % pair for pair in pairs)
        start, answered, names = len(self.folder) + bool(self.folder), iter(pairs), set[bytes]()
        for path in RECORD.findall(self.git.run("diff-tree", *options, *self.only, stdin=asked)):
            if path:
                names.add(path[start:].partition(b"/")[0])
            else:
                self.changed[next(answered)], names = names, set()
