"""A repository's directory: what is in a new one, and the locks that guard it."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from forge.disk import file_lock, sync_directory, write_synced
from forge.errors import Unavailable
from repos.git.process import Git

CONFIG = b"[core]\n\trepositoryformatversion = 0\n\tbare = true\n"
WRITER_PATIENCE_SECONDS = 60
LOCK_POLL_SECONDS = 0.02
# Folders of `own_file` for what people upload. A file there is whole before a row names it, and
# never changes.
UPLOAD_FOLDERS = ("attachments",)


def initialize(path: Path) -> None:
    """Lay out an empty repository. Unlike `git init`, this gives one format on every git."""
    for name in ("objects/pack", "objects/info", "refs", "forge"):
        (path / name).mkdir(parents=True)
    write_synced(path / "config", CONFIG)
    write_synced(path / "HEAD", b"ref: refs/heads/main\n")
    for directory in (path / "objects", path, *path.parents[:3]):
        sync_directory(directory)


def own_file(git: Git, name: str) -> Path:
    """Forge keeps its own files in a folder that git ignores."""
    return git.path / "forge" / name


def size_in_bytes(git: Git) -> int:
    total = 0
    for file in (git.path / "objects").glob("*/*"):
        with suppress(FileNotFoundError):
            total += file.stat().st_size
    return total


@contextmanager
def locked(git: Git, name: str, operation: int = fcntl.LOCK_EX) -> Iterator[Git]:
    with file_lock(own_file(git, f"{name}.flock"), operation) as descriptor:
        yield replace(git, locks=(*git.locks, descriptor))


@contextmanager
def objects_kept(git: Git) -> Iterator[Git]:
    """Hold off pruning. A writer does so from its first check of an object to its commit point."""
    deadline = time.monotonic() + WRITER_PATIENCE_SECONDS
    with ExitStack() as held:
        while True:
            with suppress(BlockingIOError):
                git = held.enter_context(locked(git, "objects", fcntl.LOCK_SH | fcntl.LOCK_NB))
                break
            if time.monotonic() > deadline:
                raise Unavailable("The repository is being pruned. Try again in a few minutes.", 60)
            time.sleep(LOCK_POLL_SECONDS)
        yield git
