"""The lines of a found file that are shown, read from git."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from forge.db.connections import release_connection
from forge.db.fetching import in_order
from repos.content import text as texts
from repos.git.objects import Reader, reading
from repos.git.tree_edits import Tree
from repos.repositories.models import Repository
from repos.search.code.folding import fold
from repos.search.code.indexing import with_tips
from repos.search.models import IndexedFile

SHOWN_MATCHES = 3
CONTEXT_LINES = 1
MAX_LINE_LENGTH = 400
LEAD_IN_LENGTH = 60  # What is shown before a match far along a line.


@dataclass(frozen=True)
class Line:
    number: int
    text: str
    marks: list[tuple[int, int]]  # Where each match starts and ends.


@dataclass(frozen=True)
class FoundFile:
    row: IndexedFile
    excerpts: list[list[Line]]  # Each is a run of lines.
    unshown: int  # Matching lines that are in none of them.
    is_current: bool  # The default branch has this very file now.

    @property
    def path(self) -> str:
        return texts.of_name(bytes(self.row.path))

    @property
    def quoted_path(self) -> str:
        return quote(bytes(self.row.path))

    @property
    def commit(self) -> str:
        """The commit that a file was first seen in may have been force-pushed away."""
        index = self.row.repository.code_index
        return self.row.commit if index.target else index.commit

    @property
    def url(self) -> str:
        return self._url_at(self.commit)

    @property
    def current_url(self) -> str:
        """On the branch, where it can be edited, unless it has changed there."""
        return self._url_at(self.row.repository.default_branch) if self.is_current else self.url

    def _url_at(self, ref: str) -> str:
        return f"{self.row.repository.get_absolute_url()}/blob/{quote(ref)}/{self.quoted_path}"


def found_files(ids: Sequence[int], words: list[str]) -> list[FoundFile]:
    """With no words, no file is read."""
    rows = _rows(ids)
    pattern = re.compile("|".join(map(re.escape, sorted(words, key=len, reverse=True))))
    found = {row.pk: FoundFile(row, [], 0, is_current=True) for row in rows}
    for repository in {row.repository for row in rows}:
        index, tip = repository.code_index, vars(repository)["tip"]
        is_settled = index.commit == tip and not index.target
        if is_settled and not words:
            continue
        release_connection()
        with reading(repository.git) as reader:
            for row in (row for row in rows if row.repository == repository):
                is_current = is_settled or _id_at(reader, tip, bytes(row.path)) == row.blob
                # An index that has long been behind may name a blob that has been pruned.
                is_read = words and row.size and reader.header(row.blob)
                text = texts.decode(reader.read(row.blob)) if is_read else None
                excerpts, unshown = _excerpts(text, pattern) if text else ([], 0)
                found[row.pk] = FoundFile(row, excerpts, unshown, is_current)
    return list(found.values())


def _id_at(reader: Reader, commit: str, path: bytes) -> str | None:
    if not commit:
        return None
    entry = Tree(reader, reader.commit(commit).tree).find(tuple(path.split(b"/")))
    return entry.id if entry else None


def _rows(ids: Sequence[int]) -> list[IndexedFile]:
    """A join would build the same repository and owner again for each file."""
    rows = in_order(IndexedFile.objects.exclude(blob=""), ids)
    indexed = Repository.objects.select_related("owner", "code_index").exclude(code_index=None)
    homes = with_tips(indexed).in_bulk({row.repository_id for row in rows})
    rows = [row for row in rows if row.repository_id in homes]
    for row in rows:
        row.repository = homes[row.repository_id]
    return rows


def _excerpts(text: str, pattern: re.Pattern[str]) -> tuple[list[list[Line]], int]:
    """Also return how many matching lines are in none of them."""
    matching = list(_matching_lines(fold(text), pattern))
    near = range(-CONTEXT_LINES, CONTEXT_LINES + 1)
    shown = {at + step for at in matching[:SHOWN_MATCHES] for step in near}
    lines = text.removesuffix("\n").split("\n", max(shown, default=0) + 1)
    excerpts: list[list[Line]] = []
    for at in sorted(at for at in shown if 0 <= at < len(lines)):
        if not excerpts or excerpts[-1][-1].number != at:
            excerpts.append([])
        excerpts[-1].append(_line(at + 1, lines[at], pattern))
    return excerpts, len(set(matching) - shown)


def _matching_lines(folded: str, pattern: re.Pattern[str]) -> Iterator[int]:
    """Yield their indexes."""
    line, start = 0, 0
    while match := pattern.search(folded, start):
        line += folded.count("\n", start, match.start())
        yield line
        if (start := folded.find("\n", match.end())) < 0:
            return


def _line(number: int, text: str, pattern: re.Pattern[str]) -> Line:
    if len(text) > MAX_LINE_LENGTH:
        first = pattern.search(fold(text))
        start = max(0, first.start() - LEAD_IN_LENGTH) if first else 0
        end = start + MAX_LINE_LENGTH
        text = "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
    return Line(number, text, [match.span() for match in pattern.finditer(fold(text))])
