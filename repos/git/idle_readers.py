"""Keeps a few `git cat-file` for the next read, since starting one costs more than most reads."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from repos.git import alarms
from repos.git.process import Child, Git, current_gate, require_objects_directory

COMMAND = ("cat-file", "--batch-command")
MOST_IDLE = 4
LIFE_SECONDS = 10  # It holds on to its packs, also to deleted ones, and its caches grow.


class _Kept:
    def __init__(self, git: Git) -> None:
        self.git, self.is_old, held = git, False, ExitStack()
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
    require_objects_directory(git.path)
    with gate.hold():
        kept = _take(git) or _Kept(git)
        try:
            with kept.child.within(gate.deadline_seconds):
                yield kept.child
        except BaseException:
            kept.close()
            raise
    _put_back(kept)


def close_all() -> None:
    for kept in list(_idle):
        _retire(kept)


def _take(git: Git) -> _Kept | None:
    with _lock:
        if kept := next((k for k in _idle if k.git == git and k.child.is_running), None):
            _idle.remove(kept)
        return kept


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
