"""Patterns for names that have slashes in them, such as branches and paths."""

import re
from collections.abc import Sequence

ANY_FOLDERS = "**"
TOKEN = re.compile(r"\\.|.", re.DOTALL)
TOKEN_OR_RANGE = re.compile(r"\[[!^]?[\w.-]+\]|.", re.DOTALL)


class Glob:
    """A part that is ** matches any number of parts. Within a part, * and ? are as in a shell.

    Each wildcard but the last keeps its first match, so no pattern takes exponential time.
    """

    def __init__(self, parts: Sequence[str], *, has_ranges: bool = False) -> None:
        runs = [""]
        for part in parts:
            if part == ANY_FOLDERS:
                runs.append("")
            else:
                runs[-1] += _part(part, TOKEN_OR_RANGE if has_ranges else TOKEN)
        self._expression = re.compile(_joined(runs, "(?:[^/]*+/)*"))

    def matches(self, name: str) -> bool:
        return self._expression.fullmatch(f"{name}/") is not None


def parts_of(pattern: str) -> list[str]:
    """A final ** matches what is in a folder, and not the folder."""
    parts = pattern.split("/")
    return [*parts[:-1], "*", ANY_FOLDERS] if parts[-1] == ANY_FOLDERS else parts


def _part(part: str, tokens: re.Pattern[str]) -> str:
    runs = [""]
    for token in tokens.findall(part):
        if token == "*":
            runs.append("")
        elif token == "?":
            runs[-1] += "[^/]"
        elif token.startswith("[") and len(token) > 1:
            runs[-1] += "(?!/)" + token.replace("[!", "[^")
        else:
            runs[-1] += re.escape(token[-1])
    return f"(?>{_joined(runs, '[^/]*')}/)"


def _joined(runs: list[str], gap: str) -> str:
    if len(runs) == 1:
        return runs[0]
    first, *middle, last = runs
    return first + "".join(f"(?>{gap}?{run})" for run in middle) + gap + last
