"""What a page shows of a file."""

from dataclasses import dataclass

from django.utils.safestring import SafeString, mark_safe

from repos.browse.locations import Location
from repos.content import highlighting, markdown, text
from repos.content.cache import by_id
from repos.content.images import image_type
from repos.git.objects import Entry, reading
from repos.repositories.models import Repository

MAX_SHOWN_BYTES = highlighting.MAX_HIGHLIGHTED_BYTES
MAX_SHOWN_LINES = 50_000
MARKDOWN_SUFFIXES = (".md", ".markdown")


@dataclass(frozen=True)
class Blob:
    size: int
    text: str | None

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
    blob: Blob

    @property
    def is_image(self) -> bool:
        return self.entry.is_file and self.blob.size > 0 and bool(image_type(self.location.name))

    @property
    def is_markdown(self) -> bool:
        is_named_so = self.location.name.lower().endswith(MARKDOWN_SUFFIXES)
        return is_named_so and self.entry.is_file and self.blob.is_text and bool(self.blob.text)

    @property
    def has_preview(self) -> bool:
        """Whether it can be seen both as it is meant to look and as text."""
        return self.is_markdown or (self.is_image and self.blob.is_text)

    def rendered(self) -> SafeString:
        return _rendered(self.location.repository, self.entry.id, self.location)

    def lines(self) -> list[str]:
        return _lines(self.location.repository, self.entry.id, self.location.name)

    def table(self) -> SafeString:
        rows = (f'<tr id="L{n}">{cells(n, html)}</tr>' for n, html in enumerate(self.lines(), 1))
        return mark_safe(f'<table class="source">{"".join(rows)}</table>')


def read_file(location: Location, entry: Entry) -> File:
    return File(location, entry, _blob(location.repository, entry.id))


def cells(number: int, html: str) -> str:
    link = f'<a href="#L{number}" tabindex="-1">{number}</a>'
    return f'<td class="number">{link}</td><td class="code">{html}</td>'


@by_id
def _blob(repository: Repository, blob_id: str) -> Blob:
    with reading(repository.git) as reader:
        size = reader.size(blob_id)
        return Blob(size, text.decode(reader.read(blob_id)) if size <= MAX_SHOWN_BYTES else None)


@by_id
def _lines(repository: Repository, blob_id: str, name: str) -> list[str]:
    content = _blob(repository, blob_id).text or ""
    return highlighting.lines_of(content, highlighting.lexer_for(name, content))


@by_id
def _rendered(repository: Repository, blob_id: str, location: Location) -> SafeString:
    return markdown.render(_blob(repository, blob_id).text or "", location.resolve_link)
