"""A changed file line by line: quoting some of its lines, and following them into another text."""

import stat
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from repos.content import text
from repos.content.cache import by_id, each_by_id
from repos.content.diffs.changes import counted, hunks_between
from repos.content.diffs.transcoding import MAX_SOURCE_BYTES
from repos.git.diffs import FileChange, Hunk, Side
from repos.git.objects import reading
from repos.repositories.models import Repository

CONTEXT_LINES = 3
MAX_LEADING_LINES = 50
MAX_QUOTED_LINE_LENGTH = 2000
ENDLESS = 1 << 62

Sides = tuple[Side, Side]


class Numbered(NamedTuple):
    """On a side that lacks the line, its number is that of the next line there."""

    sign: str
    old: int
    new: int
    content: bytes
    depth: int | None = None  # How many lines of its hunk come before it, if it is in one.

    def is_line(self, number: int, *, of_old: bool) -> bool:
        mine, absent = (self.old, "+") if of_old else (self.new, "-")
        return mine == number and self.sign != absent


class Run(NamedTuple):
    """Lines that two texts share, by their old numbers, and how far they have moved."""

    first: int
    last: int
    shift: int


@dataclass(frozen=True)
class ChangedText:
    hunks: list[Hunk]
    new: bytes  # In UTF-8, as the hunks are.

    def lines(self) -> Iterator[Numbered]:
        """Yield all of both texts, and not only what the hunks hold."""
        whole = self.new.removesuffix(b"\n").split(b"\n") if self.new else []
        at, shift = 1, 0
        for hunk in self.hunks:
            for number, content in enumerate(whole[at - 1 : hunk.new_start - 1], at):
                yield Numbered(" ", number + shift, number, content)
            for line in numbered(hunk):
                yield line
                at = line.new + (line.sign != "-")
                shift = line.old + (line.sign != "+") - at
        for number, content in enumerate(whole[at - 1 :], at):
            yield Numbered(" ", number + shift, number, content)

    def quote(self, first: int, last: int, *, of_old: bool) -> str | None:
        """Return a hunk that ends with these lines, or None if the text has no such lines."""
        lines: list[Numbered] = []
        start = 0
        for line in self.lines():
            if line.is_line(first, of_old=of_old):
                lead = CONTEXT_LINES if line.depth is None else min(line.depth, MAX_LEADING_LINES)
                start = max(0, len(lines) - lead)
            lines.append(line)
            if line.is_line(last, of_old=of_old):
                return self._written(lines[start:])
        return None

    def _written(self, lines: list[Numbered]) -> str:
        removed, added = (sum(line.sign != other for line in lines) for other in "+-")
        before, after = lines[0].old - (not removed), lines[0].new - (not added)
        written = [f"@@ -{before},{removed} +{after},{added} @@"]
        for line in lines:
            content = line.content.decode("utf-8-sig", "replace")
            written.append(line.sign + content.removesuffix("\r")[:MAX_QUOTED_LINE_LENGTH])
        return "\n".join(written).replace("\0", "\ufffd")


def numbered(hunk: Hunk) -> Iterator[Numbered]:
    old, new = hunk.old_start, hunk.new_start
    for depth, raw in enumerate(hunk.lines):
        if (sign := raw[:1].decode()) != "\\":
            yield Numbered(sign, old, new, raw[1:], depth)
            old, new = old + (sign != "+"), new + (sign != "-")


@by_id
def changed_text(
    repository: Repository, base: str | None, head: str, change: FileChange
) -> ChangedText | None:
    """Return None for a file that is binary or too large."""
    [hunks] = hunks_between(repository, base, head, [change])
    if hunks is None or change.is_binary:
        return None
    with reading(repository.git) as reader:
        new = text.read(reader.read(change.new.id, MAX_SOURCE_BYTES) if change.new.is_blob else b"")
    return ChangedText(hunks, new.exact.encode() if new else b"")


def outlines(
    repository: Repository, base: str, head: str, changes: Iterable[FileChange]
) -> dict[Sides, list[Hunk]]:
    """Each change's hunks, with only the signs of their lines. One that is too large has none.

    They depend only on its two sides, so they hold for any other commits that have those.
    """
    by_sides = {change.sides: change for change in changes}

    def make(missing: Collection[Sides]) -> dict[Sides, list[Hunk]]:
        return _outlines(repository, base, head, [by_sides[sides] for sides in missing])

    return each_by_id(repository, "outline", by_sides, make)


def shared_runs(
    repository: Repository, old: str, new: str, wanted: Iterable[Sides]
) -> dict[Sides, list[Run]]:
    """For each file that is one blob in the old commit and another in the new, what stayed."""

    def make(missing: Collection[Sides]) -> dict[Sides, list[Run]]:
        changes = [
            FileChange("M" if before.path == after.path else "R", before, after)
            for before, after in missing
            if stat.S_IFMT(before.mode) == stat.S_IFMT(after.mode)
        ]
        found = _outlines(repository, old, new, counted(repository, old, new, changes))
        return {sides: list(_runs(found[sides])) if found.get(sides) else [] for sides in missing}

    return each_by_id(repository, "shared runs", wanted, make)


def _outlines(
    repository: Repository, base: str, head: str, changes: list[FileChange]
) -> dict[Sides, list[Hunk]]:
    found = {}
    for change, hunks in zip(changes, hunks_between(repository, base, head, changes), strict=True):
        if hunks is None and len(changes) > 1:  # The others may have taken its room.
            [hunks] = hunks_between(repository, base, head, [change])
        found[change.sides] = [
            replace(hunk, lines=[line[:1] for line in hunk.lines]) for hunk in hunks or ()
        ]
    return found


def _runs(hunks: list[Hunk]) -> Iterator[Run]:
    first, shift = 1, 0
    for line in (line for hunk in hunks for line in numbered(hunk) if line.sign != " "):
        if first < line.old:
            yield Run(first, line.old - 1, shift)
        first = line.old + (line.sign == "-")
        shift += 1 if line.sign == "+" else -1
    yield Run(first, ENDLESS, shift)
