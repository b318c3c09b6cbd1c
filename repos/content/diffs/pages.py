"""Which files of a diff are shown at once, and what is shown of each."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from urllib.parse import quote

from django.utils.safestring import SafeString

from forge.errors import NotFound
from repos.content import highlighting, text
from repos.content.cache import by_id
from repos.content.diffs import transcoding
from repos.content.diffs.changes import MAX_FILES, Changes, hunks_between
from repos.content.diffs.folding import Fold, attributes_of, fold_of
from repos.content.diffs.options import Options
from repos.content.diffs.rows import rows_of
from repos.content.diffs.table import Marks, table_of
from repos.content.images import image_type
from repos.content.linguist.attributes import Attributes
from repos.git.diffs import Counts, FileChange, Hunk, Side
from repos.git.names import ZERO_ID
from repos.git.pointers import MAX_POINTER_BYTES, parse_pointer
from repos.repositories.models import Repository

MAX_LINES = 20_000
FOLD_AT_LINES = 1000
MAX_SOURCE_BYTES = transcoding.MAX_SOURCE_BYTES


@dataclass(frozen=True)
class Host:
    """A page that puts things under a diff's lines, and so serves its further parts itself.

    Both addresses have a query, to which more is added.
    """

    url: str
    line_url: str
    linked_sides: str  # L, R, both or neither.


@dataclass(frozen=True)
class Diff:
    """`home` is the repository's address, which the links in a cached page depend on."""

    home: str
    base: str | None
    head: str
    host: Host | None = None

    def url(self, options: Options) -> str:
        if self.host:
            return f"{self.host.url}&{options.query}"
        return f"{self.home}/diff/{self.base or ZERO_ID}..{self.head}?{options.query}"


@dataclass
class ShownFile:
    diff: Diff
    change: FileChange
    table: SafeString | None = None
    unfold_url: str = ""
    fold: Fold | None = None
    attributes: Attributes = field(default_factory=Attributes)
    is_too_large: bool = False
    lfs_sizes: tuple[int, ...] = ()  # Of those of its sides that are LFS pointers, the old first.

    @property
    def path(self) -> str:
        return text.of_name(self.change.new.path)

    @property
    def old_path(self) -> str:
        return text.of_name(self.change.old.path)

    @property
    def anchor(self) -> str:
        return anchor_of(self.change)

    @property
    def modes(self) -> str:
        old, new = self.change.old, self.change.new
        return (
            f"{old.mode:o} → {new.mode:o}"
            if old.exists and new.exists and old.mode != new.mode
            else ""
        )

    @property
    def url(self) -> str:
        return self._link("blob", self.change.new if self.change.new.exists else self.change.old)

    @property
    def marks(self) -> Marks | None:
        if (host := self.diff.host) is None:
            return None
        return Marks(f"{host.line_url}&path={quote(self.change.new.path)}&line=", host.linked_sides)

    @property
    def images(self) -> dict[str, str]:
        sides = {"Before": self.change.old, "After": self.change.new}
        return {
            label: self._link("raw", side)
            for label, side in sides.items()
            if side.is_file and image_type(self.path)
        }

    def _link(self, view: str, side: Side) -> str:
        commit = self.diff.head if side is self.change.new else self.diff.base
        return f"{self.diff.home}/{view}/{commit}/{quote(side.path)}"


class ListedFile(NamedTuple):
    path: str
    anchor: str
    number: int
    is_shown: bool


@dataclass(frozen=True)
class DiffPage:
    options: Options
    files: list[ShownFile]
    file_count: int
    totals: Counts | None  # Of very many files they are not counted, and only the shown are listed.
    files_left: int
    more_url: str
    listed: list[ListedFile]


def diff_page(
    repository: Repository, base: str | None, head: str, options: Options, host: Host | None = None
) -> DiffPage:
    """Return what templates/diffs/page.html shows. Both ids are those of commits."""
    return _page(repository, Diff(repository.get_absolute_url(), base, head, host), options)


def anchor_of(change: FileChange) -> str:
    return anchor_at(change.new.path)


def anchor_at(path: bytes) -> str:
    return f"diff-{hashlib.sha256(path).hexdigest()}"


@by_id
def _page(repository: Repository, diff: Diff, options: Options) -> DiffPage:
    changes = Changes(repository, diff.base, diff.head)
    if options.file is not None and options.file >= len(changes):
        raise NotFound(f"This diff has only {len(changes)} files.")
    limit = FOLD_AT_LINES if options.file is None else MAX_LINES
    chosen = _chosen(changes, options)
    files = {index: ShownFile(diff, change) for index, change in chosen.items()}
    with_lines = [change for change in chosen.values() if change.lines]
    attributes = attributes_of(repository.git, diff.base, diff.head, with_lines)
    may_fold = options.file is None
    for file in files.values():
        if file.change.lines:
            file.attributes = attributes[file.change.new.path]
            file.fold = fold_of(file.change, file.attributes) if may_fold else None
    opened = [n for n, file in files.items() if 0 < file.change.lines <= limit and not file.fold]
    wanted = [chosen[index] for index in opened]
    found = hunks_between(
        repository, diff.base, diff.head, wanted, ignore_space=options.ignores_space
    )
    patches = dict(zip(opened, found, strict=True))
    texts = transcoding.texts_of(repository.git, [chosen[n] for n in opened if patches[n]])
    sources = {blob_id: whole.as_git for blob_id, whole in texts.items()}
    budget = highlighting.Budget()
    for index, file in files.items():
        alone = replace(options, start=0, file=index)
        if (hunks := patches.get(index)) and may_fold:
            file.fold = fold_of(file.change, file.attributes, hunks, sources)
        if hunks and not file.fold:
            file.table = _table(file, hunks, sources, alone, budget)
            file.lfs_sizes = _lfs_sizes(file.change, sources)
        elif file.fold or (hunks is None and file.change.lines):
            file.is_too_large = options.file is not None or file.change.lines > MAX_LINES
            file.unfold_url = "" if file.is_too_large else diff.url(alone)
    stop = options.start + len(chosen)
    listed = dict(enumerate(changes.whole)) if changes.whole and options.file is None else chosen
    return DiffPage(
        options,
        list(files.values()),
        file_count=len(changes),
        totals=None if changes.whole is None else changes.totals,
        files_left=max(0, len(changes) - stop) if options.file is None else 0,
        more_url=diff.url(replace(options, start=stop)),
        listed=[
            ListedFile(text.of_name(change.new.path), anchor_of(change), n, n in chosen)
            for n, change in listed.items()
        ],
    )


def _chosen(changes: Changes, options: Options) -> dict[int, FileChange]:
    if options.file is not None:
        return {options.file: changes.part(slice(options.file, options.file + 1))[0]}
    chosen, lines, start = {}, 0, options.start
    for index, change in enumerate(changes.part(slice(start, start + MAX_FILES)), start):
        lines += change.lines if change.lines <= FOLD_AT_LINES else 0
        if lines > MAX_LINES:
            break
        chosen[index] = change
    return chosen


def _lfs_sizes(change: FileChange, sources: dict[str, str]) -> tuple[int, ...]:
    texts = (sources.get(side.id) or "" for side in (change.old, change.new))
    pointers = (parse_pointer(each.encode()) for each in texts if len(each) <= MAX_POINTER_BYTES)
    return tuple(pointer.size for pointer in pointers if pointer)


def _table(
    file: ShownFile,
    hunks: list[Hunk],
    sources: dict[str, str],
    options: Options,
    budget: highlighting.Budget,
) -> SafeString:
    def reveal(start: int, end: int) -> str:
        return file.diff.url(replace(options, revealed=(*options.revealed, (start, end))))

    old, new = sources.get(file.change.old.id), sources.get(file.change.new.id)
    name, language = file.path.rpartition("/")[2], file.attributes.language
    rows = rows_of(name, hunks, old, new, options.revealed, budget, language)
    return table_of(rows, reveal, is_split=options.is_split, marks=file.marks)
