"""The ids that have been purged from a repository. Each is the name of an empty file."""

from collections.abc import Iterable

from forge.disk import sync_directory, write_synced
from repos.git.layout import own_file
from repos.git.lineage import present
from repos.git.names import is_object_id
from repos.git.process import Git

FOLDER = "purged"


def noted(git: Git) -> set[str]:
    return {file.name for file in own_file(git, FOLDER).glob("*") if is_object_id(file.name)}


def brought_back(git: Git, quarantined: Git) -> str | None:
    """Return one of them that is among a quarantine's own objects."""
    if not (ids := noted(git)):
        return None
    alone = quarantined.with_environment(GIT_ALTERNATE_OBJECT_DIRECTORIES="")
    return min(present(alone, ids), default=None)


def note(git: Git, ids: Iterable[str]) -> None:
    folder = own_file(git, FOLDER)
    for object_id in ids:
        folder.mkdir(exist_ok=True)
        write_synced(folder / object_id, b"")
        sync_directory(folder)
        sync_directory(folder.parent)
