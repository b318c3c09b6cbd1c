"""Rows as a table. Strings are joined here, as a template's loop takes fifty times as long."""

from collections.abc import Callable, Iterator, Sequence
from html import escape
from itertools import groupby

from django.utils.safestring import SafeString, mark_safe

from forge.template_tags import icon
from repos.content.diffs.rows import Gap, Line, Row, replacements

STEP_LINES = 20
KINDS = {"+": "added", "-": "removed", " ": "same"}

# Returns the address of this file's diff with a further range of lines shown.
Reveal = Callable[[int, int], str]


def table_of(rows: Sequence[Row], reveal: Reveal, *, is_split: bool) -> SafeString:
    body = _split(rows, reveal) if is_split else _unified(rows, reveal)
    columns = (
        '<col class="numbers"><col>' * 2 if is_split else '<col class="numbers">' * 2 + "<col>"
    )
    return mark_safe(f'<table class="source diff">{columns}{"".join(body)}</table>')


def _unified(rows: Sequence[Row], reveal: Reveal) -> Iterator[str]:
    for row in rows:
        if isinstance(row, Gap):
            yield _gap(row, reveal, columns=3)
        else:
            numbers = _number(row, row.old_number) + _number(row, row.new_number)
            yield f"<tr>{numbers}{_code(row)}</tr>"


def _split(rows: Sequence[Row], reveal: Reveal) -> Iterator[str]:
    for is_changed, run in groupby(rows, lambda row: isinstance(row, Line) and row.sign != " "):
        if is_changed:
            yield from (_side_by_side(*pair) for pair in replacements(list(run)))
            continue
        for row in run:
            yield _gap(row, reveal, columns=4) if isinstance(row, Gap) else _side_by_side(row, row)


def _side_by_side(old: Line | None, new: Line | None) -> str:
    nothing = '<td class="nothing" colspan="2"></td>'
    left = _number(old, old.old_number) + _code(old) if old else nothing
    right = _number(new, new.new_number) + _code(new) if new else nothing
    return f"<tr>{left}{right}</tr>"


def _number(line: Line, number: int | None) -> str:
    return f'<td class="number {KINDS[line.sign]}">{number or ""}</td>'


def _code(line: Line) -> str:
    return f'<td class="code {KINDS[line.sign]}">{line.html}{line.note}</td>'


def _gap(gap: Gap, reveal: Reveal, columns: int) -> str:
    def link(start: int, end: int, symbol: str, label: str) -> str:
        url = escape(reveal(start, end))
        return f'<a href="{url}" hx-get="{url}" rel="nofollow">{icon(symbol)}{label}</a>'

    size, links = gap.end - gap.start, []
    lines = f"{size:,} unchanged line{'s' * (size > 1)}"
    if gap.can_open and size > STEP_LINES:
        if gap.start > 1:
            links.append(
                link(gap.start, gap.start + STEP_LINES, "arrow-down", f"Next {STEP_LINES}")
            )
        if not gap.is_last:
            links.append(link(gap.end - STEP_LINES, gap.end, "arrow-up", f"Previous {STEP_LINES}"))
    links.append(link(gap.start, gap.end, "unfold-vertical", lines) if gap.can_open else lines)
    heading = f"<code>{escape(gap.heading)}</code>"
    return f'<tr class="gap"><td colspan="{columns}"><div>{"".join(links)}{heading}</div></td></tr>'
