"""Copying objects into a repository that is to owe nothing to their source."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from forge.disk import sync_directory
from repos.git.process import Git
from repos.git.quarantine import open_quarantine


@contextmanager
def packed(source: Git, tips: Collection[str]) -> Iterator[list[Path]]:
    """Yield the synced files of a pack of what the tips reach, and of nothing else.

    They wait in a quarantine of the source, which clears away whatever a crash leaves there.
    """
    with open_quarantine(source) as quarantine:
        folder = Path(quarantine.git.environment["GIT_OBJECT_DIRECTORY"]) / "pack"
        if tips:
            command = ("pack-objects", "--revs", "--delta-base-offset", "--quiet")
            wanted = "".join(f"{tip}\n" for tip in tips).encode()
            quarantine.git.run(*command, str(folder / "pack"), stdin=wanted)
        yield list(folder.glob("pack-*"))


def move_in(files: Collection[Path], destination: Git) -> None:
    """Make a pack durably that of a repository which nobody reads yet."""
    folder = destination.path / "objects" / "pack"
    for file in files:
        file.rename(folder / file.name)
    sync_directory(folder)
