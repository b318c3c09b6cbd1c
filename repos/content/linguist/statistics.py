"""How many bytes of each language a commit holds."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

from repos.content.linguist.attributes import attributes_in
from repos.git.attributes import FILE_NAME
from repos.git.diffs import EMPTY_TREE, Side, changed_files
from repos.git.objects import Reader
from repos.git.process import Git

MAX_FILES = 100_000  # As in Linguist, a larger tree has no languages.
MAX_CHANGES = 5000
SAMPLE_BYTES = 128 << 10
MAX_SAMPLED_FILE_BYTES = 16 << 20  # Git sends a whole file, however little of it is wanted.


def count_languages(
    git: Git, reader: Reader, commit: str, earlier: str, counted: Mapping[str, int]
) -> dict[str, int]:
    """What was `counted` in an `earlier` commit spares reading the files that are the same."""
    if earlier and reader.header(earlier):
        changes = changed_files(git, earlier, commit, limit=MAX_CHANGES)
        if changes is not None and not any(_is_attributes(new.path) for _, new in changes):
            removed = _sizes(git, reader, earlier, [old for old, _ in changes])
            added = _sizes(git, reader, commit, [new for _, new in changes])
            if counted or not (removed or added):  # With none counted, it may have been too large.
                return dict(Counter(counted) - removed + added)
    everything = changed_files(git, EMPTY_TREE, commit, limit=MAX_FILES) or []
    return dict(+_sizes(git, reader, commit, [new for _, new in everything]))


def largest_first(sizes: Mapping[str, int]) -> list[tuple[str, int]]:
    return sorted(sizes.items(), key=lambda each: (-each[1], each[0]))


def _is_attributes(path: bytes) -> bool:
    return path.rpartition(b"/")[2] == FILE_NAME


def _sizes(git: Git, reader: Reader, commit: str, sides: Sequence[Side]) -> Counter[str]:
    files = [side for side in sides if side.is_file]
    attributes = attributes_in(git, reader, commit, [file.path for file in files])
    sizes: Counter[str] = Counter()
    for file in files:
        if name := attributes[file.path].counted_as(file.path, partial(_sample, reader, file.id)):
            sizes[name] += reader.size(file.id)
    return sizes


def _sample(reader: Reader, blob_id: str) -> bytes:
    is_huge = reader.size(blob_id) > MAX_SAMPLED_FILE_BYTES
    return b"" if is_huge else reader.read(blob_id, SAMPLE_BYTES)
