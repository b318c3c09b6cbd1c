"""The files that differ between two commits. Of very many, only those asked for are compared."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from forge.runtime.memo import if_remembered
from repos.content import text
from repos.content.cache import by_id, each_by_id
from repos.content.diffs import transcoding
from repos.git import diffs
from repos.git.diffs import Counts, FileChange, Hunk
from repos.repositories.models import Repository

MAX_FILES_AT_ONCE = 3000
MAX_FILES = 300  # Of a page.


class Named(NamedTuple):
    number: int
    path: bytes


class Changes:
    def __init__(self, repository: Repository, base: str | None, head: str) -> None:
        self._repository, self._ends = repository, (base, head)

    @cached_property
    def whole(self) -> list[FileChange] | None:
        """None if they are too many to compare at once."""
        return _whole(self._repository, *self._ends)

    def __len__(self) -> int:
        if self.whole is not None:
            return len(self.whole)
        return _stretch(self._repository, *self._ends, 0, MAX_FILES).file_count

    def part(self, window: slice) -> list[FileChange]:
        if self.whole is not None:
            return self.whole[window]
        start, stop, _ = window.indices(len(self))
        return _stretch(self._repository, *self._ends, start, stop).changes if start < stop else []

    def paths(self) -> list[bytes]:
        if self.whole is not None:
            return [change.new.path for change in self.whole]
        return _paths(self._repository, *self._ends)

    @cached_property
    def totals(self) -> Counts:
        """This compares every file."""
        return _totals(self._repository, *self._ends) if self.whole is None else _sum(self.whole)

    def at(self, paths: Iterable[bytes]) -> dict[bytes, FileChange]:
        """The changes of those files that differ, by their new paths."""
        found = each_by_id(self._repository, f"change in {self._ends}", paths, self._find)
        return {path: change for path, change in found.items() if change}

    def named(self, name: str) -> Named | None:
        """The first file whose path is shown as this."""
        files = (Named(*each) for each in enumerate(self.paths()))
        return next((file for file in files if text.of_name(file.path) == name), None)

    def with_old_path(self, path: bytes) -> FileChange | None:
        return next(iter(self._matching(lambda old, new: old == path)), None)

    def _find(self, paths: Collection[bytes]) -> dict[bytes, FileChange | None]:
        found: dict[bytes, FileChange | None] = dict.fromkeys(paths)
        return found | {each.new.path: each for each in self._matching(lambda _, new: new in found)}

    def _matching(self, is_wanted: Callable[[bytes, bytes], bool]) -> list[FileChange]:
        with if_remembered():
            if self.whole is not None:
                return [each for each in self.whole if is_wanted(each.old.path, each.new.path)]
        with diffs.listing(self._repository.git, *self._ends) as listed:
            wanted = [each.change() for each in listed if is_wanted(each.old_path, each.path)]
        return counted(self._repository, *self._ends, wanted)


def counted(
    repository: Repository, base: str | None, head: str, wanted: Collection[FileChange]
) -> list[FileChange]:
    """Count the lines of these changes alone. Any that the diff does not have is left out."""
    found = diffs.counted(repository.git, base, head, wanted)
    transcoding.count_wide_lines(repository.git, found)
    return found


def hunks_between(
    repository: Repository,
    base: str | None,
    head: str,
    wanted: Collection[FileChange],
    *,
    ignore_space: bool = False,
) -> list[list[Hunk] | None]:
    """Return the hunks of each change in UTF-8, or None for one that there was no room for."""
    git = repository.git
    wide = [change for change in wanted if change.is_transcoded]
    others = [change for change in wanted if not change.is_transcoded]
    found = diffs.hunks(git, base, head, others, ignore_space=ignore_space)
    transcoding.to_utf8(git, others, found)
    of_wide = iter(transcoding.wide_hunks(git, wide, ignore_space=ignore_space))
    of_others = iter(found)
    return [next(of_wide if change.is_transcoded else of_others) for change in wanted]


@by_id
def _whole(repository: Repository, base: str | None, head: str) -> list[FileChange] | None:
    if changes := diffs.changes(repository.git, base, head, limit=MAX_FILES_AT_ONCE):
        transcoding.count_wide_lines(repository.git, changes)
    return changes


class _Stretch(NamedTuple):
    changes: list[FileChange]
    file_count: int  # Of the whole diff.


@by_id
def _stretch(
    repository: Repository, base: str | None, head: str, start: int, stop: int
) -> _Stretch:
    with diffs.listing(repository.git, base, head) as listed:
        wanted = [each.change() for each in islice(listed, start, stop)]
        file_count = start + len(wanted) + sum(1 for _ in listed)
    return _Stretch(counted(repository, base, head, wanted), file_count)


@by_id
def _paths(repository: Repository, base: str | None, head: str) -> list[bytes]:
    with diffs.listing(repository.git, base, head) as listed:
        return [each.path for each in listed]


@by_id
def _totals(repository: Repository, base: str | None, head: str) -> Counts:
    additions = deletions = 0
    perhaps_text: set[bytes] = set()
    for path, counts in diffs.line_counts(repository.git, base, head):
        if counts:
            additions, deletions = additions + counts[0], deletions + counts[1]
        elif len(perhaps_text) < transcoding.MAX_BINARY_FILES and transcoding.may_be_text(path):
            perhaps_text.add(path)
    more = _sum(Changes(repository, base, head).at(perhaps_text).values())
    return additions + more[0], deletions + more[1]


def _sum(changes: Collection[FileChange]) -> Counts:
    return sum(each.additions for each in changes), sum(each.deletions for each in changes)
