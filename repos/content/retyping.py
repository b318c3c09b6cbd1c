"""A file as a browser's text area holds it, and the way back to bytes that changes least."""

import codecs
import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq
from typing import NamedTuple, Self

from forge.errors import Invalid
from repos.content.text import encoding_of

# The longer marks come first, since they start with the shorter.
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
LINE_END = re.compile(r"(\r\n|\r|\n)")
# NUL, and the bytes that the encoding does not define: neither survives a trip through a page.
UNSHOWABLE = re.compile(r"[\x00\udc80-\udcff]")
# Matching takes time in the product of the two lengths.
MAX_LINES_TO_ALIGN = 3000


class Line(NamedTuple):
    text: str
    end: str


@dataclass(frozen=True)
class EditableText:
    text: str = ""
    encoding: str = "utf-8"
    mark: bytes = b""

    @classmethod
    def of(cls, data: bytes) -> Self | None:
        """Return None for a file that could not be written back just as it is."""
        mark = next((mark for mark in MARKS if data.startswith(mark)), b"")
        encoding, body = MARKS.get(mark) or encoding_of(data), data.removeprefix(mark)
        if encoding is None:
            return None
        try:
            text = body.decode(encoding, "surrogateescape")
            is_faithful = text.encode(encoding, "surrogateescape") == body
        except UnicodeError:
            return None
        return cls(text, encoding, mark) if is_faithful else None

    @property
    def shown(self) -> str:
        return LINE_END.sub("\n", UNSHOWABLE.sub("\ufffd", self.text))

    def retyped(self, typed: str) -> bytes:
        """A line that was not edited keeps its bytes. An edited one ends as the one it replaces."""
        parts = LINE_END.split(self.text)
        # The last line has no end. It gets the one before's, in case more is typed after it.
        ends = [*parts[1::2], parts[-2] if len(parts) > 1 else "\n"]
        old = list(map(Line, parts[::2], ends))
        new = LINE_END.split(typed)[::2]
        origins = _origins(self.shown.split("\n"), new)
        pieces: list[str] = []
        at = -1
        for number, line in enumerate(new):
            at = origins.get(number, min(at + 1, len(old) - 1))
            pieces += old[at] if number in origins else (line, old[at].end)
        return self.encoded("".join(pieces[:-1]))

    def encoded(self, text: str) -> bytes:
        try:
            return self.mark + text.encode(self.encoding, "surrogateescape")
        except UnicodeEncodeError as error:
            raise Invalid(
                "content",
                f"This file's encoding, {self.encoding}, cannot hold {error.object[error.start]}. "
                "Leave that out, or upload the file as UTF-8.",
            ) from None


def _origins(old: list[str], new: list[str]) -> dict[int, int]:
    """Map the number of each new line that was not edited to the number that it had."""
    head = _alike_at_start(old, new)
    tail = _alike_at_start(old[head:][::-1], new[head:][::-1])
    before, after = old[head : len(old) - tail], new[head : len(new) - tail]
    found = {number: number for number in range(head)}
    found |= {len(new) - back: len(old) - back for back in range(1, tail + 1)}
    if max(len(before), len(after)) <= MAX_LINES_TO_ALIGN:
        for was, now, size in SequenceMatcher(None, before, after).get_matching_blocks():
            found |= {head + now + step: head + was + step for step in range(size)}
    # The rest are paired with their like, in order.
    spare: dict[str, list[int]] = {}
    for number in sorted(set(range(len(old))) - set(found.values()), reverse=True):
        spare.setdefault(old[number], []).append(number)
    for number, line in enumerate(new):
        if number not in found and spare.get(line):
            found[number] = spare[line].pop()
    return found


def _alike_at_start(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(eq, old, new)))
