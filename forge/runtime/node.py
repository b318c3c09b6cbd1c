"""The scratch directory of one running Forge. Nothing in it outlives a restart."""

import fcntl
import itertools
import shutil
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from django.conf import settings

from forge.disk import file_lock

_held_until_exit = ExitStack()


@cache
def node_directory() -> Path:
    """Take the first directory that no other node on this data directory holds, and empty it."""
    parent = settings.FORGE_DATA_DIR / "nodes"
    parent.mkdir(exist_ok=True)
    for number in itertools.count():
        with suppress(BlockingIOError):
            lock = file_lock(parent / f"{number}.lock", fcntl.LOCK_EX | fcntl.LOCK_NB)
            _held_until_exit.enter_context(lock)
            break
    path = parent / str(number)
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir(mode=0o700, exist_ok=True)
    return path
