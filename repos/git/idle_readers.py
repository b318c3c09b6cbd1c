"""Keeps a few `git cat-file` for the next read, since starting one costs more than most reads."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from repos.git import alarms
from repos.git.process import Child, Git, current_gate, require_objects_directory

COMMAND = ("cat-file", "--batch-command")
MOST_IDLE = 4
LIFE_SECONDS = 10  # It holds on to its packs, also to deleted ones, and its caches grow.


class _Kept:
    def __init__(self, git: Git, packs: set[str]) -> None:
        self.git, self.packs, self.is_old = git, packs, False
        held = ExitStack()
        self.child = held.enter_context(git.unwatched(*COMMAND))
        held.callback(alarms.after(LIFE_SECONDS, lambda: _retire(self)))
        self.close = held.close


_idle: list[_Kept] = []
_lock = threading.Lock()


@contextmanager
def cat_file(git: Git) -> Iterator[Child]:
    """The block must read each answer to its end, or raise."""
    gate = current_gate()
    if git.environment or git.locks or not gate.only_reads:
        with git.start(*COMMAND) as child:
            yield child
            child.end_input()
            child.finish()
        return
    with gate.hold():
        packs = _packs_of(git)
        kept = _take(git, packs) or _Kept(git, packs)
        try:
            with kept.child.within(gate.deadline_seconds):
                yield kept.child
        except BaseException:
            kept.close()
            raise
    _put_back(kept)


def _packs_of(git: Git) -> set[str]:
    try:
        with os.scandir(git.path / "objects" / "pack") as files:
            return {file.name for file in files if file.name.endswith(".pack")}
    except FileNotFoundError:
        require_objects_directory(git.path)
        return set()


def _take(git: Git, packs: set[str]) -> _Kept | None:
    """A running git finds new packs, but is of no use once a pack has gone.

    It may still read what was pruned. And it keeps the old multi-pack-index: if that leads to a
    deleted pack, git calls the object missing, though another of its packs has a copy.
    """
    with _lock:
        for kept in _idle:
            if kept.git == git and kept.packs <= packs and kept.child.is_running:
                _idle.remove(kept)
                kept.packs = packs
                return kept
    return None


def _put_back(kept: _Kept) -> None:
    with _lock:
        if not kept.is_old:
            _idle.append(kept)
        surplus = kept if kept.is_old else _idle.pop(0) if len(_idle) > MOST_IDLE else None
    if surplus:
        surplus.close()


def _retire(kept: _Kept) -> None:
    """One that is in use is closed when it comes back."""
    with _lock:
        kept.is_old = True
        if is_idle := kept in _idle:
            _idle.remove(kept)
    if is_idle:
        kept.close()
