"""Small diffs that stand alone: the end of a quoted hunk, and a replacement of some lines."""

from collections.abc import Sequence

from django.utils.safestring import SafeString

from repos.content import highlighting
from repos.content.diffs.rows import Line, rows_of
from repos.content.diffs.table import table_of
from repos.git.diffs import HUNK, Hunk


def end_of(quoted: str, count: int) -> SafeString:
    header, *lines = quoted.encode().split(b"\n")
    match = HUNK.match(header)
    old, new = (int(match[1]), int(match[3])) if match else (1, 1)
    return _table(Hunk(header, max(old, 1), max(new, 1), b"", lines), count)


def new_lines_in(quoted: str, count: int) -> list[str]:
    """The last lines of a quoted hunk that belong to the new text."""
    return [line[1:] for line in quoted.split("\n")[1:] if not line.startswith("-")][-count:]


def replacement(old: Sequence[str], new: Sequence[str], start: int) -> SafeString:
    lines = [f"{sign}{line}".encode() for sign, side in (("-", old), ("+", new)) for line in side]
    return _table(Hunk(b"", start, start, b"", lines), len(lines))


def _table(hunk: Hunk, count: int) -> SafeString:
    rows = rows_of("", [hunk], None, None, (), highlighting.Budget())
    lines = [row for row in rows if isinstance(row, Line)][-count:]
    return table_of(lines, lambda start, end: "", is_split=False)
