"""Compares a repository's files with the database."""

from collections.abc import Iterator
from pathlib import Path

from repos.git import graph, layout, quarantine, ref_files
from repos.git.process import GitError
from repos.refs.files import sync_files
from repos.refs.queries import default_ref
from repos.repositories.models import Repository, storage_root


def examine(repository: Repository) -> list[str]:
    """Return what is wrong. A push that lands meanwhile is not taken for a fault."""
    if not (repository.git.path / "objects").is_dir():
        return [f"its objects are gone from {repository.git.path}; restore them from a backup"]
    try:
        while True:
            repository.refresh_from_db()
            sync_files(repository)
            # With this lock the files stand still. The table did too if its version is the noted.
            with layout.locked(repository.git, "refs") as git:
                table = dict(repository.refs.values_list("name", "sha"))
                repository.refresh_from_db()
                if ref_files.noted_version(git) == repository.ref_version:
                    problems = list(_differences(repository, table))
                    break
        return problems or _broken_history(repository, table)
    except Repository.DoesNotExist:  # It has been purged meanwhile.
        return []
    except (GitError, OSError) as error:
        return [f"its files cannot be read: {' '.join(str(error).split())}"]


def repair(repository: Repository) -> None:
    """Write the ref files afresh from the table, and clear away what a crash left."""
    if (repository.git.path / "objects").is_dir():
        layout.own_file(repository.git, "draft").parent.mkdir(exist_ok=True)
        sync_files(repository, rewrite=True)
        quarantine.remove_abandoned(repository.git)


def unclaimed_directories() -> list[Path]:
    """Return directories with objects that no repository names, as after a change of database."""
    found = {path for path in storage_root().glob("*/*.git") if any(path.glob("objects/pack/*"))}
    return sorted(found - {repository.git.path for repository in Repository.objects.iterator()})


def _broken_history(repository: Repository, table: dict[str, str]) -> list[str]:
    try:
        graph.check_connected(repository.git, set(table.values()), known=())
    except GitError as error:
        return [f"objects are gone; restore them from a backup: {' '.join(str(error).split())}"]
    return []


def _differences(repository: Repository, table: dict[str, str]) -> Iterator[str]:
    git = repository.git
    if not ref_files.head_is(git, default_ref(repository)):
        yield f"HEAD does not name {default_ref(repository)}"
    files = ref_files.read_all(git)
    types = graph.object_types(git, set(table.values()))
    for name in sorted(table.keys() | files.keys()):
        in_table, in_files = table.get(name, "absent"), files.get(name, "absent")
        if types.get(in_table) == "missing":
            yield f"{name} points at {in_table}, which is gone; restore it from a backup"
        elif in_table != in_files:
            yield f"{name} is {in_table} in the database but {in_files} in the files"
