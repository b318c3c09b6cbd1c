"""Reading a CODEOWNERS file, by GitHub's rules."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from repos.content import text
from repos.refs.globs import ANY_FOLDERS, Glob, parts_of

# @user, @organisation/team and e-mail addresses, in lower case.
Owners = tuple[str, ...]

WORD = re.compile(r"(?:\\.|\S)+")
OWNER = re.compile(r"@[^@/\0]+(/[^@/\0]+)?|[^@\0]+@[^@\0]+")
MAX_PATTERN_LENGTH = 4096


@dataclass(frozen=True)
class Line:
    pattern: str
    owners: Owners

    @cached_property
    def literal(self) -> str:
        """Every path that matches holds this, which is far quicker to look for."""
        return max(re.split(r"[*?/\\]", self.pattern), key=len)

    @cached_property
    def glob(self) -> Glob:
        parts = parts_of(self.pattern.strip("/") or ANY_FOLDERS)
        if "/" not in self.pattern.rstrip("/"):
            parts.insert(0, ANY_FOLDERS)
        if self.pattern.endswith("/") and parts[-1] != ANY_FOLDERS:
            parts += ["*", ANY_FOLDERS]
        elif parts[-1] != "*":  # Unlike in .gitignore, docs/* leaves out the folders in docs.
            parts.append(ANY_FOLDERS)
        return Glob(parts)


def parse(content: bytes) -> list[Line]:
    """A line without owners frees its paths. One whose owners are all malformed is skipped."""
    lines = []
    for line in re.split(r"[\r\n]", text.decode(content) or ""):
        words = WORD.findall(line.lstrip("\ufeff"))
        pattern, *names = list(takewhile(lambda word: word[0] != "#", words)) or [""]
        cleaned = (name.lower().rstrip(",") for name in names)
        owners = tuple(dict.fromkeys(filter(OWNER.fullmatch, cleaned)))
        is_sound = 0 < len(pattern) <= MAX_PATTERN_LENGTH and not pattern.startswith("!")
        if is_sound and (owners or not names):
            lines.append(Line(pattern, owners))
    return lines
