"""What a page shows of a file."""

from dataclasses import dataclass

from django.utils.safestring import SafeString, mark_safe

from repos.browse.locations import Location
from repos.content import highlighting, markdown, text
from repos.content.cache import by_id
from repos.content.images import image_type
from repos.git.objects import Entry, reading
from repos.git.pointers import Pointer, parse_pointer
from repos.lfs.models import LfsObject
from repos.lfs.queries import object_for
from repos.repositories.models import Repository

MAX_SHOWN_BYTES = highlighting.MAX_HIGHLIGHTED_BYTES
MAX_SHOWN_LINES = 50_000
MARKDOWN_SUFFIXES = (".md", ".markdown")


@dataclass(frozen=True)
class Blob:
    size: int
    text: str | None
    points_at: Pointer | None = None

    @property
    def line_count(self) -> int:
        return self.text.removesuffix("\n").count("\n") + 1 if self.text else 0

    @property
    def is_too_large(self) -> bool:
        return self.size > MAX_SHOWN_BYTES or self.line_count > MAX_SHOWN_LINES

    @property
    def is_text(self) -> bool:
        return self.text is not None and not self.is_too_large


@dataclass(frozen=True)
class File:
    location: Location
    entry: Entry
    blob: Blob  # For a file in LFS, its content and not its pointer.
    pointer: Pointer | None = None
    is_missing: bool = False  # Its content was never uploaded to LFS.

    @property
    def is_image(self) -> bool:
        has_content = self.entry.is_file and self.blob.size > 0 and not self.is_missing
        return has_content and bool(image_type(self.location.name))

    @property
    def is_markdown(self) -> bool:
        is_named_so = self.location.name.lower().endswith(MARKDOWN_SUFFIXES)
        return is_named_so and self.entry.is_file and self.blob.is_text and bool(self.blob.text)

    @property
    def has_preview(self) -> bool:
        """Whether it can be seen both as it is meant to look and as text."""
        return self.is_markdown or (self.is_image and self.blob.is_text)

    def rendered(self) -> SafeString:
        return _rendered(self.location.repository, self.pointer or self.entry.id, self.location)

    def lines(self) -> list[str]:
        return _lines(self.location.repository, self.pointer or self.entry.id, self.location.name)

    def table(self) -> SafeString:
        rows = (f'<tr id="L{n}">{cells(n, html)}</tr>' for n, html in enumerate(self.lines(), 1))
        return mark_safe(f'<table class="source">{"".join(rows)}</table>')


def read_file(location: Location, entry: Entry) -> File:
    repository = location.repository
    blob = _blob(repository, entry.id)
    if not (entry.is_file and (pointer := blob.points_at)):
        return File(location, entry, blob)
    if object_for(repository, pointer) is None:
        return File(location, entry, Blob(pointer.size, None), pointer, is_missing=True)
    return File(location, entry, _blob(repository, pointer), pointer)


def cells(number: int, html: str) -> str:
    link = f'<a href="#L{number}" tabindex="-1">{number}</a>'
    return f'<td class="number">{link}</td><td class="code">{html}</td>'


@by_id
def _blob(repository: Repository, source: str | Pointer) -> Blob:
    """`source` is a blob's id, or points at an LFS object that the repository has."""
    if isinstance(source, Pointer):
        path, size = LfsObject(repository=repository, oid=source.oid).path, source.size
        return Blob(size, text.decode(path.read_bytes()) if size <= MAX_SHOWN_BYTES else None)
    with reading(repository.git) as reader:
        if (size := reader.size(source)) > MAX_SHOWN_BYTES:
            return Blob(size, None)
        content = reader.read(source)
    return Blob(size, text.decode(content), parse_pointer(content))


@by_id
def _lines(repository: Repository, source: str | Pointer, name: str) -> list[str]:
    content = _blob(repository, source).text or ""
    return highlighting.lines_of(content, highlighting.lexer_for(name, content))


@by_id
def _rendered(repository: Repository, source: str | Pointer, location: Location) -> SafeString:
    return markdown.render(_blob(repository, source).text or "", location.resolve_link)
