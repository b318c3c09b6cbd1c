"""How someone wants a diff shown, as its address says it."""

import re
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlencode

from django.http import QueryDict

MAX_RANGES = 200
NUMBER = "[0-9]{1,9}"


@dataclass(frozen=True)
class Options:
    is_split: bool = False
    ignores_space: bool = False
    start: int = 0  # The first file to show.
    file: int | None = None  # The only file to show, which is then not folded.
    revealed: tuple[tuple[int, int], ...] = ()  # More context for that file.

    @classmethod
    def of(cls, query: QueryDict) -> Self:
        numbers = {
            name: int(text)
            for name in ("start", "file")
            if re.fullmatch(NUMBER, text := query.get(name, ""))
        }
        ranges = re.findall(f"({NUMBER})-({NUMBER})", query.get("show", ""))[-MAX_RANGES:]
        return cls(
            is_split=query.get("diff") == "split",
            ignores_space=query.get("w") in ("1", "true"),
            start=numbers.get("start", 0),
            file=numbers.get("file"),
            revealed=tuple((int(a), int(b)) for a, b in ranges if "file" in numbers),
        )

    @property
    def query(self) -> str:
        values = {
            "diff": "split" * self.is_split,
            "w": "1" * self.ignores_space,
            "start": self.start or "",
            "file": "" if self.file is None else self.file,
            "show": ".".join(f"{start}-{end}" for start, end in self.revealed),
        }
        return urlencode({name: value for name, value in values.items() if value != ""})
