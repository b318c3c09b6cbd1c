"""The scratch directories of one node: `forge serve`, or pools and workers started one by one."""

import fcntl
import itertools
import os
import shutil
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from django.conf import settings

from forge.disk import file_lock
from forge.errors import SetupError

_held_until_exit = ExitStack()


@cache
def node_directory() -> Path:
    """Where the sockets are, and every file that the gateway or nginx may be told to send."""
    path = settings.FORGE_NODE_DIR
    if path is None:
        return _take_directory(settings.FORGE_DATA_DIR / "nodes", mode=0o700)
    with suppress(OSError):
        path.mkdir(mode=0o750, parents=True, exist_ok=True)  # The group is for nginx.
    if not path.is_dir() or not os.access(path, os.W_OK):
        raise SetupError(f"cannot write in {path}. Mend it, or set FORGE_NODE_DIR to another.")
    return path


@cache
def cache_directory() -> Path:
    """Where this command and its forks keep their caches. It begins empty.

    No other start shares it, so older code, which may still be finishing its requests, can neither
    leave a result for this code nor lose a file to it.
    """
    if settings.FORGE_NODE_DIR is None:
        return node_directory()
    return _take_directory(node_directory() / "caches", mode=0o750)


def _take_directory(parent: Path, mode: int) -> Path:
    """Remove every numbered directory that nobody holds, and take the first such number."""
    parent.mkdir(exist_ok=True)
    for stale in [path for path in parent.iterdir() if path.name.isdigit()]:
        with suppress(BlockingIOError), ExitStack() as held:
            _hold(stale, held)
            shutil.rmtree(stale, ignore_errors=True)
    for number in itertools.count():
        path = parent / str(number)
        with suppress(BlockingIOError):
            _hold(path, _held_until_exit)
            break
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir(mode=mode, exist_ok=True)
    return path


def _hold(directory: Path, held: ExitStack) -> None:
    held.enter_context(file_lock(directory.with_suffix(".lock"), fcntl.LOCK_EX | fcntl.LOCK_NB))
