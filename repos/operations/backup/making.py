"""A backup of a running site: the database as at one moment, and then the files that it names.

Objects and uploads are durable before a row names them, and upkeep is held off meanwhile. So the
files that are found after the snapshot hold all that it needs.
"""

import errno
import os
import socket
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError
from django.utils import timezone

from forge import __version__
from forge.db.connections import release_connection
from forge.disk import sync_directory
from forge.errors import Refusal
from repos.git import layout
from repos.operations.backup import dumping, manifest
from repos.operations.backup.contents import RepositoryCopy
from repos.operations.backup.destination import Destination, open_destination
from repos.operations.backup.files import chunks_of, make_private_folder, sum_of, synced_file
from repos.operations.backup.live_logs import LiveLog, live_logs
from repos.operations.backup.progress import Progress
from repos.operations.backup.uploads import upload_rows
from repos.operations.models import Backup
from repos.repositories.models import Repository, storage_root


@dataclass(frozen=True)
class Snapshot:
    header: manifest.Header
    repositories: list[Repository]
    uploads: dict[int, list[str]]
    logs: dict[int, list[LiveLog]]


def back_up(path: Path, progress: Progress, *, verify: bool = False) -> Backup:
    path = path.resolve()
    run = Backup.objects.create(destination=_storable(str(path)), host=socket.gethostname())
    try:
        with open_destination(path, progress) as destination:
            incomplete = _write(run, destination, verify)
            run.warnings = progress.warnings
            run.finished_at = None if incomplete else timezone.now()
            destination.sweep()
    except OSError as error:
        raise _failed(run, _explain(error, path)) from None
    except KeyboardInterrupt:
        raise _failed(run, "the backup was interrupted. The one before is still whole.") from None
    except Exception as error:
        _failed(run, str(error) or repr(error))
        raise
    if incomplete:
        raise _failed(
            run,
            f"the backup is whole but for {', '.join(incomplete)}. Copy the lost files back, or "
            "delete and purge each such repository. Then back up again.",
        )
    run.save()
    return run


def _write(run: Backup, destination: Destination, verify: bool) -> list[str]:
    """Return the names of the repositories that could not be copied whole."""
    progress, incomplete = destination.progress, []
    release_connection()
    storage_root().mkdir(exist_ok=True)
    waiting = "Waiting for a repack, a purge or another backup to end..."
    with (
        layout.upkeep_held_off(storage_root(), lambda: progress.say(waiting)),
        synced_file(destination.draft_manifest) as draft,
    ):
        snapshot = _take_snapshot(run, destination)
        writer = manifest.Writer(draft, snapshot.header)
        run.copied_bytes = writer.size_bytes
        progress.begin("Copying repositories", len(snapshot.repositories))
        for repository in snapshot.repositories:
            copy = RepositoryCopy(repository, destination, verify=verify)
            key = repository.pk
            writer.add(copy.make(snapshot.uploads.get(key, ()), snapshot.logs.get(key, ())))
            if copy.is_incomplete:
                incomplete.append(repository.full_name)
            progress.advance(1)
        writer.finish()
    destination.commit()
    run.size_bytes = writer.size_bytes
    run.copied_bytes += destination.copied_bytes
    progress.say(
        f"Repositories: {len(snapshot.repositories)}. New files: {destination.copied_files}."
    )
    return incomplete


def _take_snapshot(run: Backup, destination: Destination) -> Snapshot:
    progress, taken_at = destination.progress, timezone.now().isoformat(timespec="seconds")
    header = manifest.Header(__version__, str(run.run_id), settings.FORGE_URL, taken_at, [], 0, {})
    folder, uploads = destination.path / header.folder, defaultdict(list)
    logs = defaultdict(list)
    destination.require_room(0)
    make_private_folder(folder)
    progress.begin("Copying the database's rows")
    with synced_file(folder / manifest.DATABASE) as file, dumping.snapshot():
        header.migrations = dumping.applied_migrations()
        header.rows = dumping.dump(file, progress)
        # A purge that has begun goes on after a restore, and needs no files for that.
        kept = Repository.objects.filter(is_purging=False).select_related("owner")
        repositories = list(kept.only("name", "storage_id", "owner__login").order_by("id"))
        for name, row in upload_rows():
            uploads[row.repository_id].append(name)
        for key, log in live_logs():
            logs[key].append(log)
    release_connection()
    with synced_file(folder / manifest.SECRET_KEY) as file:
        file.write(os.fsencode(settings.SECRET_KEY))
    sync_directory(folder)
    for path in folder.iterdir():
        header.files[path.name] = sum_of(chunks_of(path, progress, path.stat().st_size))
    return Snapshot(header, repositories, uploads, logs)


def _explain(error: OSError, path: Path) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return (
            f"{path} is full ({error.strerror}). Make room there, or give another directory. "
            "The backup before is still whole."
        )
    return f"the backup failed at {error.filename or path}: {error.strerror}"


def _failed(run: Backup, reason: str) -> Refusal:
    run.error = _storable(reason)
    with suppress(DatabaseError):  # That may be the very cause.
        run.save()
    return Refusal(reason)


def _storable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
