"""From the REF/PATH of an address to an object, and from an object back to an address."""

import posixpath
from dataclasses import dataclass, replace
from stat import S_IFDIR
from typing import Self
from urllib.parse import quote, unquote_to_bytes, urlsplit

from django.utils.encoding import repercent_broken_unicode

from forge.errors import NotFound
from repos.content.markdown import ID_PREFIX
from repos.git.names import BRANCHES, TAGS, is_object_id
from repos.git.objects import Commit, Entry, Reader
from repos.refs.queries import current_ids, default_ref
from repos.repositories.models import Repository

MAX_REF_PARTS = 50


@dataclass(frozen=True)
class Location:
    repository: Repository
    ref: str  # As the address spells it.
    path: tuple[bytes, ...] = ()

    def url(self, view: str) -> str:
        tail = quote(b"/".join([self.ref.encode(), *self.path]))
        return f"{self.repository.get_absolute_url()}/{view}/{tail}"

    def child(self, name: bytes) -> Self:
        return replace(self, path=(*self.path, name))

    def resolve_link(self, link: str, is_image: bool) -> str:
        """Return where a relative link in this file leads."""
        try:
            parts = urlsplit(link)
        except ValueError:
            return ""
        folder = b"/" + b"/".join(self.path[:-1])
        target = posixpath.normpath(posixpath.join(folder, unquote_to_bytes(parts.path)))
        path = tuple(part for part in target.split(b"/") if part)
        url = replace(self, path=path).url("raw" if is_image else "blob")
        return f"{url}#{ID_PREFIX}{parts.fragment}" if parts.fragment else url

    @property
    def name(self) -> str:
        return self.path[-1].decode(errors="replace") if self.path else self.repository.name

    @property
    def ancestors(self) -> list[Self]:
        return [replace(self, path=self.path[:depth]) for depth in range(len(self.path))]

    @property
    def tree_url(self) -> str:
        return self.url("tree")

    @property
    def raw_url(self) -> str:
        return self.url("raw")


@dataclass(frozen=True)
class Address:
    """REF/PATH, split with the help of the table, since a ref may hold slashes too."""

    repository: Repository
    ref: str
    object_id: str
    path: list[str]

    @classmethod
    def parse(cls, repository: Repository, text: str) -> Self:
        parts = [part for part in text.split("/") if part]
        if parts and is_object_id(parts[0]):
            return cls(repository, parts[0], parts[0], parts[1:])
        names = {"HEAD": [default_ref(repository)]}
        spellings = [
            "/".join(parts[: length + 1]) for length in range(min(len(parts), MAX_REF_PARTS))
        ]
        for ref in spellings:
            names.setdefault(ref, [ref, BRANCHES + ref, TAGS + ref])
        ids = current_ids(repository, [name for ref in spellings for name in names[ref]])
        for length, ref in reversed(list(enumerate(spellings, start=1))):
            if found := next((ids[name] for name in names[ref] if name in ids), None):
                return cls(repository, ref, found, parts[length:])
        raise NotFound(f"{repository} has no branch or tag that matches {text}.")

    def open(self, reader: Reader) -> tuple[Location, Commit, Entry]:
        header = reader.header(f"{self.object_id}^{{commit}}")
        if header is None:
            raise NotFound(f"{self.ref} does not point at a commit, so it has no files.")
        commit = reader.commit(header.id)
        location, entry = Location(self.repository, self.ref), Entry(S_IFDIR, b"", commit.tree)
        for part in self.path:
            entries = reader.tree(entry.id) if entry.is_folder else []
            # Django leaves the bytes of an address that are not UTF-8 percent-encoded.
            named = (e for e in entries if repercent_broken_unicode(e.name) == part.encode())
            if (found := next(named, None)) is None:
                raise NotFound(f"There is no {'/'.join(self.path)} in {self.ref}.")
            location, entry = location.child(found.name), found
        return location, commit, entry
