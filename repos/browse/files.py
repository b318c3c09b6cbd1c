"""What a page shows of a folder and of a file."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from django.utils.safestring import SafeString

from repos.browse.locations import Location
from repos.content import markdown, text
from repos.git.objects import Entry, Reader
from repos.git.process import GitError

MAX_SHOWN_BYTES = 1 << 20
MAX_ROWS = 1000
MARKDOWN_SUFFIXES = (".md", ".markdown")
README = re.compile(rb"(?i)readme(\.md|\.markdown|\.rst|\.txt)?")
IMAGE_TYPES = {
    ".avif": "image/avif",
    ".gif": "image/gif",
    ".ico": "image/x-icon",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}


@dataclass(frozen=True)
class Row:
    name: str
    icon: str
    url: str | None


@dataclass(frozen=True)
class Folder:
    rows: list[Row]
    rows_left_out: int
    readme: "File | None"


@dataclass(frozen=True)
class File:
    location: Location
    size: int
    is_image: bool = False
    text: str | None = None
    html: SafeString | None = None

    @property
    def is_too_large(self) -> bool:
        return self.size > MAX_SHOWN_BYTES


def read_folder(reader: Reader, location: Location, tree_id: str) -> Folder:
    entries = sorted(reader.tree(tree_id), key=lambda e: (not e.is_folder, e.name.lower()))
    readmes = [entry for entry in entries if entry.is_file and README.fullmatch(entry.name)]
    readme = min(readmes, key=lambda entry: b".m" not in entry.name.lower(), default=None)
    return Folder(
        rows=[_row(location.child(entry.name), entry) for entry in entries[:MAX_ROWS]],
        rows_left_out=max(0, len(entries) - MAX_ROWS),
        readme=read_file(reader, location.child(readme.name), readme) if readme else None,
    )


def read_file(reader: Reader, location: Location, entry: Entry) -> File:
    size = size_of(reader, entry)
    if image_type(location):
        return File(location, size, is_image=True)
    content = text.decode(reader.read(entry.id)) if size <= MAX_SHOWN_BYTES else None
    if content and entry.is_file and location.name.lower().endswith(MARKDOWN_SUFFIXES):
        return File(location, size, html=markdown.render(content, location.resolve_link))
    return File(location, size, text=content)


def size_of(reader: Reader, entry: Entry) -> int:
    header = reader.header(entry.id)
    if header is None:
        raise GitError(f"object {entry.id} is missing")
    return header.size


def image_type(location: Location) -> str | None:
    return IMAGE_TYPES.get(PurePosixPath(location.name).suffix.lower())


def _row(location: Location, entry: Entry) -> Row:
    if entry.is_folder:
        return Row(location.name, "folder", location.tree_url)
    if entry.is_submodule:
        return Row(f"{location.name} @ {entry.id[:7]}", "folder-git-2", None)
    return Row(location.name, "file" if entry.is_file else "file-symlink", location.url("blob"))
