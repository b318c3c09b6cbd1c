"""Source text as lines of HTML."""

import re
import time
from collections.abc import Iterator
from functools import cache, lru_cache
from html import escape
from typing import Any

from pygments import lexers
from pygments.lexer import Lexer
from pygments.token import Token
from pygments.util import ClassNotFound

from repos.content.lexers import by_file_name

MAX_HIGHLIGHTED_BYTES = 1 << 20
MAX_LINE_LENGTH = 5000  # Longer ones are minified, and make some lexers crawl.
BUDGET_SECONDS = 2
SHEBANG = re.compile(r"#!\s*(?:\S*/)?(?:env\s+)?([a-z]+)")
CLASSES = {
    Token.Comment: "c",
    Token.Comment.Preproc: "k",
    Token.Keyword: "k",
    Token.Keyword.Constant: "n",
    Token.Operator.Word: "k",
    Token.String: "s",
    Token.Number: "n",
    Token.Name.Attribute: "n",
    Token.Name.Builtin: "n",
    Token.Name.Constant: "n",
    Token.Name.Class: "f",
    Token.Name.Decorator: "f",
    Token.Name.Exception: "f",
    Token.Name.Function: "f",
    Token.Name.Tag: "t",
    Token.Generic.Heading: "n",
    Token.Generic.Subheading: "n",
    Token.Generic.Inserted: "t",
    Token.Generic.Deleted: "k",
}


class Budget:
    """The processor time that one page may spend on colour. What is left then stays plain."""

    def __init__(self) -> None:
        self._earliest_end = time.monotonic() + BUDGET_SECONDS
        self._end = time.thread_time() + BUDGET_SECONDS

    @property
    def is_spent(self) -> bool:
        # Asking for the processor time is a system call, and reading the clock is not.
        return time.monotonic() > self._earliest_end and time.thread_time() > self._end


def lexer_for(file_name: str, text: str) -> Lexer | None:
    if lexer := by_file_name(file_name):
        return lexer
    shebang = SHEBANG.match(text)
    return lexer_named(shebang[1]) if shebang else None


@lru_cache(256)
def lexer_named(language: str) -> Lexer | None:
    try:
        return lexers.get_lexer_by_name(language)
    except ClassNotFound:
        return None


def lines_of(
    text: str,
    lexer: Lexer | None,
    budget: Budget | None = None,
    *,
    up_to: int | None = None,
    skip: int = 0,
) -> list[str]:
    """Return every line escaped, and the first `up_to` of them in colour but for `skip`."""
    body = text.removesuffix("\n")
    lines = escape(body, False).split("\n") if text else []
    plain = body.split("\n")
    if lexer and text and max(map(len, plain)) <= MAX_LINE_LENGTH:
        budget = budget or Budget()
        tokens = _tokens(f"{body}\n", sum(map(len, plain[:skip])) + skip, lexer, budget)
        coloured = _colour(tokens, plain[skip:up_to], budget)
        lines[skip : skip + len(coloured)] = coloured
    return lines


def _tokens(text: str, start: int, lexer: Lexer, budget: Budget) -> Iterator[tuple[Any, str]]:
    """Those from a position on. The lexer still reads what is before it, to be in its state."""
    tokens = iter(lexer.get_tokens_unprocessed(text))
    for _, kind, value in tokens:
        if len(value) > start:
            yield kind, value[start:]
            break
        start -= len(value)
        if "\n" in value and budget.is_spent:
            return
    for _, kind, value in tokens:
        yield kind, value


def _colour(tokens: Iterator[tuple[Any, str]], wanted: list[str], budget: Budget) -> list[str]:
    done: list[str] = []
    html, seen, plain = "", "", ""
    for kind, value in tokens if wanted else ():
        name = _class_of(kind)
        if not name and "\n" not in value:  # Most tokens.
            seen, plain = seen + value, plain + value
            continue
        if plain:
            html, plain = html + escape(plain, False), ""
        for index, piece in enumerate(value.split("\n")):
            if index:
                # A few lexers drop or repeat text, and a file must never look other than it is.
                if len(done) == len(wanted) or seen != wanted[len(done)] or budget.is_spent:
                    return done
                done.append(html)
                html, seen = "", ""
            seen += piece
            piece = escape(piece, False)
            html += f'<span class="{name}">{piece}</span>' if name and piece else piece
    return done


@cache
def _class_of(kind: Any) -> str:
    return "" if kind is None else CLASSES.get(kind) or _class_of(kind.parent)
