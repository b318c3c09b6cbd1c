"""Where a pushed pack waits until it is known to be sound."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from forge.disk import file_lock, sync_directory
from repos.git import odd_trees
from repos.git.process import Child, Git, GitError, require_objects_directory

PREFIX = "incoming-"
UPLOAD_DEADLINE_SECONDS = 6 * 3600

# Flaws that old tools left in real histories, and that harm no reader.
TOLERATED_FLAWS = (
    *("zeroPaddedFilemode", "badFilemode", "badTimezone", "badDate", "zeroPaddedDate"),
    *("missingSpaceBeforeDate", "missingSpaceBeforeEmail", "missingNameBeforeEmail"),
    *("missingEmail", "badEmail", "badName", "missingTaggerEntry"),
)
STRICT = "--strict=" + ",".join(f"{flaw}=ignore" for flaw in TOLERATED_FLAWS)
# For a pack from elsewhere. Git then names the trees that need a closer look.
WARY = STRICT + "".join(f",{flaw}=warn" for flaw in odd_trees.FLAWS)


class Quarantine:
    def __init__(self, git: Git, path: Path, cleanup: ExitStack) -> None:
        self._indexing = cleanup.enter_context(ExitStack())
        self._indexer: Child | None = None
        self._objects = git.path / "objects"
        self._packs = path / "pack"
        self._packs.mkdir()
        # Git as seen from inside: the repository's objects, and the new ones.
        self.git = git.with_environment(
            GIT_OBJECT_DIRECTORY=str(path),
            GIT_ALTERNATE_OBJECT_DIRECTORIES=_quoted(self._objects),
        )

    def borrow(self, other: Git) -> None:
        """Let git read another repository's objects from in here too."""
        folders = f"{_quoted(self._objects)}:{_quoted(other.path / 'objects')}"
        self.git = self.git.with_environment(GIT_ALTERNATE_OBJECT_DIRECTORIES=folders)

    def receive(self, pack: Iterable[bytes], *, with_progress: bool = False) -> None:
        """Give git a pack to check and index, and return once it is all read."""
        command = ["index-pack", "--stdin", "--fix-thin", WARY, "--keep", *["-v"] * with_progress]
        indexing = self.git.start(*command, deadline=UPLOAD_DEADLINE_SECONDS, has_output=False)
        self._indexer = self._indexing.enter_context(indexing)
        for chunk in pack:
            if not self._indexer.write(chunk):
                break
        self._indexer.end_input()

    def progress(self) -> bytes:
        return self._indexer.said() if self._indexer else b""

    def has_indexed(self, within: float) -> bool:
        return self._indexer is None or self._indexer.has_ended(within)

    def wait_for_index(self) -> None:
        """Raise GitError unless the pack is sound. Git has then synced the files it wrote."""
        if (indexer := self._indexer) is None:
            return
        self._indexer = None
        with self._indexing:
            try:
                indexer.finish()
            except GitError as error:
                raise GitError(odd_trees.WARNING.sub("", str(error))) from None
            odd = {found for line in indexer.lines() for found in odd_trees.WARNING.findall(line)}
        odd_trees.require_harmless(self.git, odd)

    def packs(self) -> list[Path]:
        return list(self._packs.glob("*.pack"))

    def move_in(self) -> int:
        """Make the objects durably the repository's, and return their size in bytes."""
        destination, size = self._objects / "pack", 0
        indexes = list(self._packs.glob("*.idx"))
        for index in indexes:
            # Git sees a pack once its index is there. Until then the .keep tells it from a pack
            # that has lost its index, which `index_bare_packs` would index afresh.
            for suffix in (".keep", ".pack", ".rev", ".idx"):
                file = index.with_suffix(suffix)
                size += file.stat().st_size
                file.rename(destination / file.name)
        # Also with no pack: the objects may be those of a push that died just before this line.
        sync_directory(destination)
        for index in indexes:
            (destination / index.with_suffix(".keep").name).unlink(missing_ok=True)
        return size


@contextmanager
def open_quarantine(git: Git) -> Iterator[Quarantine]:
    """A quarantine is locked while in use, which tells it from one that a crash left."""
    require_objects_directory(git.path)
    remove_abandoned(git)
    while True:
        path = Path(tempfile.mkdtemp(prefix=PREFIX, dir=git.path / "objects"))
        with _removed_afterwards(path) as ours, ExitStack() as cleanup:
            if ours:  # Otherwise a sweep took it between its making and its locking.
                yield Quarantine(git, path, cleanup)
                return


def remove_abandoned(git: Git) -> int:
    removed = 0
    for path in (git.path / "objects").glob(f"{PREFIX}*"):
        with _removed_afterwards(path) as abandoned:
            removed += abandoned
    return removed


@contextmanager
def _removed_afterwards(path: Path) -> Iterator[bool]:
    """Yield whether the directory could be locked, and if so remove it afterwards."""
    # A file in it is locked, since on NFS a directory's lock binds only the node that takes it.
    lock, ours = path / "in-use", False
    try:
        with ExitStack() as held:
            with suppress(FileNotFoundError, BlockingIOError):
                descriptor = held.enter_context(file_lock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB))
                ours = os.path.samestat(os.fstat(descriptor), lock.stat())
            if ours:
                held.callback(shutil.rmtree, path, ignore_errors=True)
            yield ours
    finally:
        if ours:
            with suppress(OSError):
                path.rmdir()  # NFS keeps a removed file for as long as it is open.


def _quoted(path: Path) -> str:
    """Git splits a list of directories at each colon that is not within quotes."""
    return '"' + str(path).replace("\\", "\\\\").replace('"', '\\"') + '"'
