"""A `#number` at the source means its issue, and not one that has taken that number here."""

import re
from collections.abc import Callable, Mapping

from repos.content.documents import comments
from repos.imports.github.mentions import JOINER
from repos.issues.references import pattern, pieces_of

REFERENCE = re.compile(r"(?i)(?:#|\bGH-)([1-9][0-9]{0,8})\b")

Displaced = Callable[[set[int]], Mapping[int, int | None]]


def rewrite_numbers(text: str, displaced: Displaced) -> str:
    """`displaced` gives those of some numbers that are taken here, each with its new one if any.

    Only what would be linked changes. To find that, each is given its position as its number.
    """
    found = {match.start(1): match[1] for match in REFERENCE.finditer(text)}
    if not found or not (moved := displaced(set(map(int, found.values())))):
        return text
    probed = REFERENCE.sub(lambda it: f"{text[it.start() : it.start(1)]}{it.start(1)}", text)
    linked = {
        int(match["number"])
        for piece, is_prose in pieces_of(comments.parse(probed))
        if is_prose
        for match in pattern().finditer(piece)
        if match["number"] and not match["repository"]
    }

    def rewritten(it: re.Match[str]) -> str:
        if it.start(1) not in linked or int(it[1]) not in moved:
            return it[0]
        return f"{text[it.start() : it.start(1)]}{moved[int(it[1])] or JOINER + it[1]}"

    return REFERENCE.sub(rewritten, text)
