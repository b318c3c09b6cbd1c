from typing import Literal
from urllib.parse import quote

from api.core.representations import Body, page_url
from api.repositories.representations import repository_url
from repos.content import text
from repos.content.cache import by_id
from repos.content.diffs.changes import Changes, hunks_between
from repos.content.diffs.pages import MAX_LINES
from repos.git.diffs import FileChange
from repos.repositories.models import Repository

FileStatus = Literal["added", "removed", "modified", "renamed", "changed"]
STATUSES: dict[str, FileStatus] = {
    "A": "added",
    "D": "removed",
    "M": "modified",
    "R": "renamed",
    "T": "changed",
}


class ChangedFile(Body):
    def __init__(
        self, repository: Repository, change: FileChange, commit: str | None, patch: str | None
    ) -> None:
        path = quote(change.new.path)
        self.sha: str = change.new.id if change.new.exists else change.old.id
        self.filename: str = text.of_name(change.new.path)
        self.status: FileStatus = STATUSES[change.status]
        self.additions: int = change.additions
        self.deletions: int = change.deletions
        self.changes: int = change.lines
        self.blob_url: str = page_url(f"{repository}/blob/{commit}/{path}")
        self.raw_url: str = page_url(f"{repository}/raw/{commit}/{path}")
        self.contents_url: str = f"{repository_url(repository)}/contents/{path}?ref={commit}"
        if change.status == "R":
            self.previous_filename: str = text.of_name(change.old.path)
        if patch is not None:
            self.patch: str = patch


class Stats(Body):
    def __init__(self, changes: Changes) -> None:
        self.additions: int = changes.totals[0]
        self.deletions: int = changes.totals[1]
        self.total: int = sum(changes.totals)


def changed_files(
    repository: Repository, base: str | None, head: str, changes: list[FileChange]
) -> list[ChangedFile]:
    patches = _patch_texts(repository, base, head, changes)
    return [
        ChangedFile(repository, change, head if change.new.exists else base, patch)
        for change, patch in zip(changes, patches, strict=True)
    ]


@by_id
def _patch_texts(
    repository: Repository, base: str | None, head: str, changes: list[FileChange]
) -> list[str | None]:
    """As on GitHub, a binary file or a huge diff has no patch."""
    patches = []
    found = hunks_between(repository, base, head, changes)
    for change, hunks in zip(changes, found, strict=True):
        lines = (line for hunk in hunks or () for line in (hunk.header, *hunk.lines))
        is_shown = hunks and change.lines <= MAX_LINES
        patches.append(b"\n".join(lines).decode(errors="replace") if is_shown else None)
    return patches
