"""What a page shows of a folder."""

from dataclasses import dataclass

from django.core.paginator import Page, Paginator

from repos.browse.files import File, read_file
from repos.browse.links import followed, submodule_url
from repos.browse.locations import Location
from repos.content import history, readmes
from repos.content.cache import by_id
from repos.git import log
from repos.git.objects import Commit, Entry, reading
from repos.repositories.models import Repository

ROWS_FOR_EACH_PAGE = 1000


@dataclass(frozen=True)
class Row:
    name: str
    icon: str
    url: str | None
    last: Commit | None


@dataclass(frozen=True)
class Folder:
    location: Location
    commit: Commit
    tree_id: str
    entries: list[Entry]
    page: Page[Entry]

    def last_commits(self) -> dict[bytes, Commit]:
        repository, names = self.location.repository, [entry.name for entry in self.page]
        return (
            _last_commits(repository, self.commit.id, self.location.joined, names) if names else {}
        )

    def rows(self, last: dict[bytes, Commit]) -> list[Row]:
        return [self._row(entry, last.get(entry.name)) for entry in self.page]

    def readme(self) -> File | None:
        """The top folder's may also be in one of the folders where GitHub looks."""
        repository = self.location.repository
        trees: dict[tuple[bytes, ...], str] = {(): self.tree_id}
        if not self.location.path:
            trees |= {(e.name,): e.id for e in self.entries if e.is_folder}
        for path in filter(trees.__contains__, readmes.FOLDERS):
            folder = self.location.child(*path) if path else self.location
            if found := self._readme_among(folder, _readmes(repository, trees[path])):
                return found
        return None

    def _readme_among(self, folder: Location, entries: list[Entry]) -> File | None:
        for entry in entries:
            file = read_file(folder.child(entry.name), entry)
            if entry.is_file:
                return file
            target = followed(file.location, self.commit, file.blob.text or "")
            if target and target[1].is_file:
                return read_file(*target)
        return None

    def _row(self, entry: Entry, last: Commit | None) -> Row:
        child = self.location.child(entry.name)
        if entry.is_folder:
            return Row(child.name, "folder", child.url("tree"), last)
        if entry.is_submodule:
            url = submodule_url(child, self.commit, entry) or child.url("tree")
            return Row(f"{child.name} @ {entry.id[:7]}", "folder-git-2", url, last)
        return Row(child.name, "file" if entry.is_file else "file-symlink", child.url("blob"), last)


def read_folder(location: Location, commit: Commit, tree_id: str, page: str | None) -> Folder:
    entries = _entries(location.repository, tree_id)
    return Folder(
        location, commit, tree_id, entries, Paginator(entries, ROWS_FOR_EACH_PAGE).get_page(page)
    )


@by_id
def _entries(repository: Repository, tree_id: str) -> list[Entry]:
    with reading(repository.git) as reader:
        entries = reader.tree(tree_id)
    return sorted(entries, key=lambda e: (not (e.is_folder or e.is_submodule), e.name.lower()))


@by_id
def _readmes(repository: Repository, tree_id: str) -> list[Entry]:
    return readmes.readmes_among(_entries(repository, tree_id))


@by_id
def _last_commits(
    repository: Repository, tip: str, folder: bytes, names: list[bytes]
) -> dict[bytes, Commit]:
    ids = log.last_changes(repository.git, tip, folder, names)
    commits = history.commits_of(repository, sorted(set(ids.values())))
    return {name: commits[commit] for name, commit in ids.items()}
