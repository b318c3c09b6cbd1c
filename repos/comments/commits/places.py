"""Which part of a commit a comment is about. This starts git."""

from collections.abc import Iterator
from typing import NamedTuple

from forge.errors import Invalid
from repos.content.diffs.changes import Changes
from repos.content.diffs.lines import ChangedText, Numbered, changed_text, numbered
from repos.content.text import of_name
from repos.git.objects import Commit
from repos.pulls.models import Side
from repos.repositories.models import Repository


class Place(NamedTuple):
    """With no path it is the whole commit, and with no line the whole file."""

    commit: Commit
    path: bytes = b""
    side: str = Side.RIGHT
    line: int | None = None
    position: int | None = None
    hunk: str = ""  # The line, with those that lead up to it.


def place_in(
    repository: Repository,
    commit: Commit,
    path: bytes = b"",
    *,
    side: str = Side.RIGHT,
    line: int | None = None,
    position: int | None = None,
) -> Place:
    """A position counts the lines of a file's patch, as on GitHub, and wins over a line."""
    is_whole = line is None and position is None
    if not path:
        if not is_whole:
            raise Invalid("path", "A comment on a line needs its file's path.", "missing_field")
        return Place(commit)
    base = next(iter(commit.parents), None)
    if (change := Changes(repository, base, commit.id).at([path]).get(path)) is None:
        raise Invalid("path", "This commit changes no file of that name.")
    if is_whole:
        return Place(commit, path)
    if (text := changed_text(repository, base, commit.id, change)) is None:
        raise Invalid(
            "line", "This file is binary, or its diff too large. Comment on it as a whole."
        )
    if position is not None:
        if (found := dict(_patch(text)).get(position)) is None:
            raise Invalid("position", f"The diff of {of_name(path)} has no line at that position.")
        side, line = (Side.LEFT, found.old) if found.sign == "-" else (Side.RIGHT, found.new)
    number, of_old = line or 0, side == Side.LEFT
    if (hunk := text.quote(number, number, of_old=of_old)) is None:
        which = "old" if of_old else "new"
        raise Invalid("line", f"The {which} text of {of_name(path)} has no line {number}.")
    positions = (at for at, each in _patch(text) if each.is_line(number, of_old=of_old))
    return Place(commit, path, side, number, next(positions, None), hunk)


def _patch(text: ChangedText) -> Iterator[tuple[int, Numbered]]:
    header = 0
    for hunk in text.hunks:
        for line in numbered(hunk):
            yield header + (line.depth or 0) + 1, line
        header += len(hunk.lines) + 1
