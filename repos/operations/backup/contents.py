"""Copies one repository into a backup: its objects and its uploads, but none of its ref files.

These files never change, though a live log grows, so one that the previous backup holds whole is
not read again.
"""

import re
from collections.abc import Collection
from contextlib import nullcontext, suppress
from pathlib import Path

from django.conf import settings

from forge.db.connections import release_connection
from forge.disk import sync_directory
from repos.git import graph, layout, packs, purged
from repos.git.process import Gate, Git, GitError, gated
from repos.operations.backup.destination import Destination
from repos.operations.backup.files import Sum, damage_to, files_under
from repos.operations.backup.live_logs import LiveLog
from repos.operations.backup.manifest import Entry
from repos.operations.backup.uploads import upload_rows
from repos.repositories.models import Repository

LOOSE_FOLDER = re.compile("[0-9a-f]{2}")
LOOSE_OBJECT = re.compile("[0-9a-f]{38}")


def directory_of(repository: Repository) -> str:
    return str(repository.git.path.relative_to(settings.FORGE_DATA_DIR))


def broken_history(repository: Repository) -> str:
    """Return git's complaint, if some ref reaches an object that is gone."""
    tips = set(repository.refs.values_list("sha", flat=True))
    release_connection()
    try:
        with gated(Gate(nullcontext, packs.DEADLINE_SECONDS)):
            graph.check_connected(repository.git, tips, known=())
    except GitError as error:
        return " ".join(str(error).split())
    return ""


class RepositoryCopy:
    def __init__(self, repository: Repository, destination: Destination, *, verify: bool) -> None:
        self._repository = repository
        self._destination = destination
        self._verify = verify
        self._entry = Entry(repository.full_name, directory_of(repository))
        self._target = destination.path / self._entry.directory
        before = destination.previous and destination.previous.entry(self._entry.directory)
        self._before = before.files if before else {}
        self._touched: set[Path] = set()
        self.is_incomplete = False

    def make(self, named_uploads: Collection[str], logs: Collection[LiveLog]) -> Entry:
        """If the site has lost objects or cannot read a file, this sets `is_incomplete`."""
        git = self._repository.git
        try:
            self._copy_objects()
            for log in logs:
                self._copy_log(log)
            sealed_since = {log.sealed_name for log in logs}
            for name in _uploads(git):
                if name not in sealed_since:
                    with suppress(FileNotFoundError):  # It has been deleted since it was listed.
                        self._copy(name)
        except OSError as error:
            if not Path(error.filename or "/").is_relative_to(git.path):
                raise  # The destination has failed, and not this repository.
            self._keep_earlier_copy(f"{error.filename} cannot be read: {error.strerror}")
        self._account_for(sorted(set(named_uploads) - self._entry.files.keys()))
        for folder in self._touched:
            sync_directory(folder)
        return self._entry

    def _copy_objects(self) -> None:
        names = _objects(self._repository.git)
        for name in names:
            self._copy(name)
        dropped = {name for name in self._before if name.startswith("objects/")} - set(names)
        if (dropped or not names) and (complaint := broken_history(self._repository)):
            self._keep_earlier_copy(f"it has lost objects ({complaint})")

    def _copy_log(self, log: LiveLog) -> None:
        """As the snapshot has it, so that a restored site seals it.

        Sealing makes the second name before it removes the first. A deleted run's log has neither.
        """
        for name in (log.name, log.sealed_name):
            source = self._repository.git.path / name
            with suppress(FileNotFoundError):
                self._copy_from(source, log.name, min(log.size, source.stat().st_size))
                return

    def _keep_earlier_copy(self, problem: str) -> None:
        """A backup must not give up files because the site has lost them."""
        self.is_incomplete = True
        for name in self._before.keys() - self._entry.files.keys():
            if held := self._held(name):
                self._entry.files[name] = held
        rest = f"Its earlier copy is kept in {self._target}." if self._before else ""
        self._warn(f"{problem}. {rest or 'There is no earlier copy here.'}")

    def _copy(self, name: str) -> None:
        source = self._repository.git.path / name
        self._copy_from(source, name, source.stat().st_size)

    def _copy_from(self, source: Path, name: str, size: int) -> None:
        target, held = self._target / name, self._held(name)
        if held and held.size > size:
            self._warn(f"{source} is cut short. The whole file is kept in {target}.")
        if held and held.size >= size:
            self._entry.files[name] = held
        else:
            self._entry.files[name] = self._destination.copy(source, target, size)
            self._touched.add(target.parent)

    def _held(self, name: str) -> Sum | None:
        """The file as the backup before has it, if that copy is still good."""
        held, target = self._before.get(name), self._target / name
        if held is None:
            return None
        is_there = target.exists() and target.stat().st_size >= held.size
        progress = self._destination.progress
        if (self._verify or not is_there) and (damage := damage_to(target, held, progress)):
            progress.say(f"note: {target} {damage}, and is replaced")
            return None
        return held

    def _account_for(self, absent: list[str]) -> None:
        """The snapshot names these uploads, whose files are gone. A row goes before its file."""
        if not absent:
            return
        named = {name for name, _ in upload_rows(repository=self._repository)}
        release_connection()
        for name in absent:
            if held := self._held(name):
                self._entry.files[name] = held
            elif name not in named:
                self._entry.deleted.append(name)
            if name in named:
                rest = f"It is kept in {self._target}." if held else "This backup lacks it too."
                self._warn(f"the upload {self._repository.git.path / name} is gone. {rest}")

    def _warn(self, problem: str) -> None:
        self._destination.progress.warn(f"{self._repository}: {problem}")


def _objects(git: Git) -> list[str]:
    """A pack's index is moved in last, so no ref needs a pack that is still without it."""
    in_packs = {path.name for path in (git.path / "objects" / "pack").iterdir()}
    stems = {name.partition(".")[0] for name in in_packs if name.startswith("pack-")}
    names = [
        f"objects/pack/{stem}{suffix}"
        for stem in sorted(stems)
        if {f"{stem}.pack", f"{stem}.idx"} <= in_packs
        for suffix in (".pack", ".rev", ".idx")
        if f"{stem}{suffix}" in in_packs
    ]
    for folder in (git.path / "objects").iterdir():
        if LOOSE_FOLDER.fullmatch(folder.name):
            loose = (path.name for path in folder.iterdir() if LOOSE_OBJECT.fullmatch(path.name))
            names += (f"objects/{folder.name}/{name}" for name in loose)
    return names


def _uploads(git: Git) -> list[str]:
    folders = (layout.own_file(git, name) for name in (*layout.UPLOAD_FOLDERS, purged.FOLDER))
    return [str(path.relative_to(git.path)) for folder in folders for path in files_under(folder)]
