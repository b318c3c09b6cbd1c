"""Large files in `layout.UPLOAD_FOLDERS`: receiving, sending and removing them."""

import hashlib
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse

from forge.admission.claimants import claimant_of
from forge.admission.lane import Claimant
from forge.admission.lanes import admit
from forge.db.connections import release_connection
from forge.disk import sync_directory
from forge.errors import Refusal
from forge.http.bodies import CHUNK_BYTES
from forge.runtime.background import Stream
from forge.storage.room import require_room
from repos.git.layout import own_file, unless_backing_up
from repos.git.process import require_objects_directory
from repos.git.quarantine import open_quarantine
from repos.repositories.models import Repository

# Others write to the disk meanwhile, so the reserve is looked at again this often.
CHECK_ROOM_EVERY_BYTES = 1 << 20
# One sync at the end of a large file could outlast the client's patience.
SYNC_EVERY_BYTES = 64 << 20
# A younger file that no row names may be about to get its row.
STRAY_AFTER_SECONDS = 24 * 3600
RANGE = re.compile(r"bytes=([0-9]{0,19})-([0-9]{0,19})")


@dataclass(frozen=True)
class Upload:
    """A whole and synced file that still has a temporary name."""

    repository: Repository
    draft: Path
    size: int
    sha256: str

    def keep(self, path: Path) -> None:
        """Move it to its final path, durably. Only then may a row refer to it."""
        folders = make_folders(self.repository, path)
        self.draft.rename(path)
        for folder in folders:
            sync_directory(folder)


@contextmanager
def received(
    repository: Repository, chunks: Iterable[bytes], *, limit: int, too_large: Refusal
) -> Iterator[Upload]:
    """Write out a stream, such as `iter(Body(request).read, b"")`. It is temporary until kept.

    A view calls this within the transfer lane.
    """
    require_objects_directory(repository.git.path)
    require_room()
    release_connection()
    with drafts(repository) as folder:
        draft, size, digest = folder / "upload", 0, hashlib.sha256()
        with draft.open("wb") as file:
            for chunk in chunks:
                before, size = size, size + len(chunk)
                if size > limit:
                    raise too_large
                if before // CHECK_ROOM_EVERY_BYTES != size // CHECK_ROOM_EVERY_BYTES:
                    require_room(len(chunk))
                if before // SYNC_EVERY_BYTES != size // SYNC_EVERY_BYTES:
                    os.fsync(file.fileno())
                digest.update(chunk)
                file.write(chunk)
            file.flush()
            os.fsync(file.fileno())
        yield Upload(repository, draft, size, digest.hexdigest())


@contextmanager
def drafts(repository: Repository) -> Iterator[Path]:
    """Yield a folder in a quarantine. What a crash leaves goes with the next upload or push."""
    with open_quarantine(repository.git) as quarantine:
        yield Path(quarantine.git.environment["GIT_OBJECT_DIRECTORY"]) / "pack"


def make_folders(repository: Repository, path: Path) -> list[Path]:
    """Create the folders for an upload, and return those to sync once it is there.

    The repository's own directory is never made, as a purge may have just removed it.
    """
    top = own_file(repository.git, "")
    folders = [top / part for part in reversed(path.relative_to(top).parents)]
    for folder in folders[1:]:
        folder.mkdir(exist_ok=True)
    return folders


def remove_uploads(repository: Repository, paths: Iterable[Path]) -> None:
    """A running backup may still need the files. They are then left for `sweep_strays`."""
    with unless_backing_up(repository.git) as is_free:
        for path in paths if is_free else ():
            path.unlink(missing_ok=True)


def sweep_strays(folder: str, names_in: Callable[[Repository], Iterable[str]]) -> Iterator[None]:
    """Remove files without a row: those left by a crash, or deleted during a backup."""
    for repository in Repository.objects.filter(is_purging=False).only("storage_id"):
        with suppress(FileNotFoundError):
            files = list(own_file(repository.git, folder).iterdir())
            named, before = set(names_in(repository)), time.time() - STRAY_AFTER_SECONDS
            strays = [f for f in files if f.name not in named and f.stat().st_mtime < before]
            remove_uploads(repository, strays)
        yield


def send_upload(
    request: HttpRequest,
    path: Path,
    headers: Mapping[str, str],
    *,
    etag: str,
    claimant: Claimant | None = None,
) -> HttpResponseBase:
    """Send a file within the transfer lane, or the one range of it that is asked for."""
    headers = {**headers, "Accept-Ranges": "bytes", "ETag": f'"{etag}"'}
    with ExitStack() as held:
        held.enter_context(admit("transfer", claimant or claimant_of(request)))
        file = held.enter_context(path.open("rb", buffering=0))
        size = os.fstat(file.fileno()).st_size
        is_same = request.headers.get("If-Range", headers["ETag"]) == headers["ETag"]
        part = _asked_range(request.headers.get("Range", ""), size) if is_same else None
        if part is None:
            part, status = range(size), 200
        elif part:
            headers["Content-Range"], status = f"bytes {part.start}-{part.stop - 1}/{size}", 206
        else:
            return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
        headers["Content-Length"] = str(len(part))
        chunks = () if request.method == "HEAD" else _chunks(file, part)
        return StreamingHttpResponse(Stream(held, chunks), status=status, headers=headers)


def _asked_range(header: str, size: int) -> range | None:
    """None stands for the whole file, which also answers several ranges or a senseless one."""
    match = RANGE.fullmatch(header.strip())
    if match is None or not any(match.groups()):
        return None
    first, last = match.groups()
    if not first:
        return range(max(0, size - int(last)), size)
    if last and int(last) < int(first):
        return None
    return range(int(first), min(int(last) + 1, size) if last else size)


def _chunks(file: IO[bytes], part: range) -> Iterator[bytes]:
    file.seek(part.start)
    left = len(part)
    while chunk := file.read(min(left, CHUNK_BYTES)):
        left -= len(chunk)
        yield chunk
