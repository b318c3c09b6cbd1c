"""What differs between two commits. A base of None is the nothing before a first commit."""

import os
import re
import stat
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from repos.git import large_blobs
from repos.git.names import ZERO_ID
from repos.git.objects import GITLINK_MODE
from repos.git.process import Child, Git, GitError
from repos.git.writing import object_id

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
PATCH = ("--patch", "--full-index")
COUNTS = ("-z", "--raw", "--numstat")
MAX_PATHSPEC_BYTES = 100_000
MAX_FILE_PATCH_BYTES = 2 << 20
MAX_PATCHES_BYTES = 6 << 20
INDEX = re.compile(rb"index ([0-9a-f]{40})\.\.([0-9a-f]{40})")
HUNK = re.compile(rb"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?(.*)")

Counts = tuple[int, int]  # Of the lines that were added, and of those deleted.


@dataclass(frozen=True)
class Side:
    path: bytes
    mode: int
    id: str

    @property
    def exists(self) -> bool:
        return self.id != ZERO_ID

    @property
    def is_blob(self) -> bool:
        return self.exists and self.mode != GITLINK_MODE

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)


@dataclass
class FileChange:
    status: str  # Added, Deleted, Modified, Renamed, or another Type.
    old: Side
    new: Side
    additions: int = 0
    deletions: int = 0
    is_binary: bool = False
    is_transcoded: bool = False  # Git calls it binary, and its lines were compared as UTF-8.

    @property
    def lines(self) -> int:
        return self.additions + self.deletions

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.old, self.new

    @property
    def blob_ids(self) -> list[str]:
        return [side.id for side in self.sides if side.is_blob]

    @property
    def patch_keys(self) -> list[tuple[str, str]]:
        """Git writes a change of type as a deletion and then an addition."""
        if self.status == "T":
            return [(self.old.id, ZERO_ID), (ZERO_ID, self.new.id)]
        return [(self.old.id, self.new.id)]


@dataclass
class Hunk:
    header: bytes
    old_start: int
    new_start: int
    heading: bytes
    lines: list[bytes] = field(default_factory=list)  # Each starts with its sign.


class Listed(NamedTuple):
    """A change as git lists it. Most of a long list is passed over, so this is not parsed yet."""

    description: bytes
    old_path: bytes
    path: bytes

    def change(self) -> FileChange:
        """Its lines are not counted."""
        old_mode, new_mode, old_id, new_id, status = self.description[1:].decode().split()
        old = Side(self.old_path, int(old_mode, 8), old_id)
        return FileChange(status[0], old, Side(self.path, int(new_mode, 8), new_id))


def read_listing(fields: Iterator[bytes]) -> Iterator[Listed]:
    return (_listed(description, fields) for description in fields)


@contextmanager
def listing(git: Git, base: str | None, head: str) -> Iterator[Iterator[Listed]]:
    """Every change, at a small part of what it costs to count their lines."""
    with git.start(*_command(base, head, "-z", "--raw")) as child:
        yield read_listing(child.fields())


def changes(git: Git, base: str | None, head: str, *, limit: int) -> list[FileChange] | None:
    """Return None if there are more than `limit`, which git says before it counts any line."""
    with large_blobs.sparing(git).start(*_command(base, head, *COUNTS)) as child:
        found = list(islice(_read_changes(child.fields()), limit + 1))
    if len(found) > limit:
        return None
    _count_large_texts(git, base, head, found)
    return found


def counted(
    git: Git, base: str | None, head: str, wanted: Collection[FileChange]
) -> list[FileChange]:
    """Count the lines of these changes alone. Any that the diff does not have is left out."""
    found = _counted(large_blobs.sparing(git), base, head, wanted)
    _count_large_texts(git, base, head, found)
    return found


def line_counts(git: Git, base: str | None, head: str) -> Iterator[tuple[bytes, Counts | None]]:
    """Yield each path, with None if its file is binary or large."""
    with large_blobs.sparing(git).start(*_command(base, head, "-z", "--numstat")) as child:
        fields = child.fields()
        yield from (_read_counts(text, fields) for text in fields)


def changed_files(git: Git, base: str, head: str, *, limit: int) -> list[tuple[Side, Side]] | None:
    """The old and new side at each path that differs, or None if there are more than `limit`."""
    with git.start("diff-tree", "-r", "-z", "--raw", "--no-renames", base, head) as child:
        found = list(islice(read_listing(child.fields()), limit + 1))
    return [each.change().sides for each in found] if len(found) <= limit else None


def _listed(description: bytes, fields: Iterator[bytes]) -> Listed:
    old_path = next(fields)
    return Listed(description, old_path, next(fields) if b"R" in description else old_path)


def _read_counts(text: bytes, fields: Iterator[bytes]) -> tuple[bytes, Counts | None]:
    added, deleted, path = text.split(b"\t", 2)
    if not path:  # A rename, whose two paths follow.
        _, path = next(fields), next(fields)
    return path, None if added == b"-" else (int(added), int(deleted))


def _read_changes(fields: Iterator[bytes]) -> Iterator[FileChange]:
    """The counts follow the whole list, so they are filled in only once that has been yielded.

    A tree that is out of order, or has a name twice, can give one path several changes.
    """
    uncounted: dict[bytes, list[FileChange]] = defaultdict(list)
    for text in fields:
        if text.startswith(b":"):
            yield (change := _listed(text, fields).change())
            uncounted[change.new.path].append(change)
            continue
        path, counts = _read_counts(text, fields)
        change = uncounted[path].pop(0)
        change.is_binary = counts is None
        change.additions, change.deletions = counts or (0, 0)


def _counted(
    git: Git, base: str | None, head: str, wanted: Collection[FileChange]
) -> list[FileChange]:
    found: dict[tuple[Side, Side], FileChange] = {}
    for command in _commands_for(wanted, base, head, *COUNTS):
        with git.start(*command) as child:
            found |= {change.sides: change for change in _read_changes(child.fields())}
        if all(change.sides in found for change in wanted):
            break
    return [found[change.sides] for change in wanted if change.sides in found]


def _count_large_texts(git: Git, base: str | None, head: str, found: list[FileChange]) -> None:
    """Correct each change that a sparing git took for binary only because of its size."""
    binary = [change for change in found if change.is_binary]
    large = large_blobs.large_among(git, {each for change in binary for each in change.blob_ids})
    is_text = {key: not large_blobs.is_binary(git, key, size) for key, size in large.items()}
    texts = [
        change
        for change in binary
        if {is_text[key] for key in change.blob_ids if key in large} == {True}
    ]
    right = {change.sides: change for change in _counted(git, base, head, texts)}
    if right:
        found[:] = [right.get(change.sides, change) for change in found]


def hunks(
    git: Git, base: str | None, head: str, wanted: Collection[FileChange], *, ignore_space: bool
) -> list[list[Hunk] | None]:
    """Return the hunks of each change, or None for one that there was no room for."""
    left = [change for change in wanted if change.lines]
    patches: dict[tuple[str, str], list[Hunk] | None] = {}
    for command in _commands_for(left, base, head, "--raw", *PATCH, *["-w"][:ignore_space]):
        with git.start(*command) as child:
            lines = _lines(child)
            # The list also has a change whose patch -w leaves out. An empty line ends it.
            pairs = {tuple(line.decode("latin-1").split()[2:4]) for line in takewhile(bool, lines)}
            here = [change for change in left if (change.old.id, change.new.id) in pairs]
            patches |= _read_patches(lines, {key for each in here for key in each.patch_keys})
        if not (left := [each for each in left if (each.old.id, each.new.id) not in pairs]):
            break
    results: list[list[Hunk] | None] = []
    for change in wanted:
        parts = [patches.get(key, []) for key in change.patch_keys]
        results.append(None if None in parts else [hunk for part in parts for hunk in part or ()])
    return results


def hunks_of_texts(
    git: Git, pairs: Sequence[tuple[bytes, bytes]], *, ignore_space: bool
) -> list[list[Hunk] | None]:
    """Like `hunks`, for old and new texts that are not in the repository."""
    if not pairs:
        return []
    keys = [(object_id("blob", old), object_id("blob", new)) for old, new in pairs]
    with TemporaryDirectory(prefix="forge-diff-") as scratch:
        folders = [Path(scratch, "old"), Path(scratch, "new")]
        for side, folder in enumerate(folders):
            folder.mkdir()
            for number, pair in enumerate(pairs):
                (folder / str(number)).write_bytes(pair[side])
        options = ("--no-index", "--no-renames", "--text", *PATCH, *["-w"][:ignore_space])
        with git.start("diff", *options, *map(str, folders)) as child:
            patch = child.stdout.read()
            with suppress(GitError):  # It ends with 1 when the files differ.
                child.finish()
    patches = _read_patches(patch.removesuffix(b"\n").split(b"\n"), set(keys))
    return [patches.get(key, []) for key in keys]


def _command(base: str | None, head: str, *options: str) -> list[str]:
    return ["diff-tree", "-r", "--find-renames", *options, base or EMPTY_TREE, head]


def _commands_for(
    wanted: Collection[FileChange], base: str | None, head: str, *options: str
) -> Iterator[list[str]]:
    """Commands to run until these changes are found. The first ones compare no other files.

    The last compares all: among fewer files git may pair other renames, and it may miss a path in
    a tree that is out of order.
    """
    for is_rename, finding in ((False, "--no-renames"), (True, "--find-renames")):
        alike = (change for change in wanted if (change.status == "R") == is_rename)
        paths = sorted({side.path for change in alike for side in change.sides})
        if 0 < sum(map(len, paths)) <= MAX_PATHSPEC_BYTES:
            yield [*_command(base, head, *options, finding), "--", *map(os.fsdecode, paths)]
    if wanted:
        yield _command(base, head, *options)


def _read_patches(
    lines: Iterable[bytes], keys: set[tuple[str, str]]
) -> dict[tuple[str, str], list[Hunk] | None]:
    """A patch depends only on its two blobs, so their ids tell whose it is."""
    patches: dict[tuple[str, str], list[Hunk] | None] = {}
    key, current, size, total = ("", ""), None, 0, 0
    for line in lines:
        if line.startswith(b"diff --git "):
            total += size if current else 0
            current, size = None, 0
            if len(patches) == len(keys):
                break
        elif match := INDEX.match(line):
            key = match[1].decode(), match[2].decode()
            if key in keys and key not in patches:
                current = patches[key] = []
        elif current is None:
            continue
        elif (size := size + len(line)) >= min(MAX_FILE_PATCH_BYTES, MAX_PATCHES_BYTES - total):
            current = patches[key] = None
        elif match := HUNK.match(line):
            # Git numbers an empty range by the line before it.
            old, new = int(match[1]) + (match[2] == b"0"), int(match[3]) + (match[4] == b"0")
            current.append(Hunk(line, old, new, match[5]))
        elif current:
            current[-1].lines.append(line)
    return patches


def _lines(child: Child) -> Iterator[bytes]:
    """Yield each line without its line feed, and of a huge one only the beginning."""
    is_new = True
    while piece := child.stdout.readline(MAX_FILE_PATCH_BYTES):
        if is_new:
            yield piece.removesuffix(b"\n")
        is_new = piece.endswith(b"\n")
    child.finish()
