"""Fetches a source's objects, through the checks that a push passes. Mirrors use this too."""

import tempfile
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import IO

from django.conf import settings
from django.db import transaction

from forge import outbound
from forge.accounts.callers import Caller
from forge.db.connections import release_connection
from forge.outbox.events import publish
from forge.storage.failures import is_lack_of_room
from forge.storage.room import require_room
from forge.storage.sizes import format_size
from repos.git import remotes
from repos.git.names import BRANCHES
from repos.git.process import CHUNK_BYTES, Gate, GitError, current_gate, gated
from repos.git.quarantine import UPLOAD_DEADLINE_SECONDS, Quarantine, open_quarantine
from repos.imports.models import Cause
from repos.imports.source import Source, Transfer, fetching
from repos.imports.steps import REPORT_SECONDS, Failure
from repos.refs.files import sync_files
from repos.refs.models import Via
from repos.refs.queries import likely_bases
from repos.refs.updates import Update, Verdicts
from repos.refs.writing import RefWriter, writing_refs
from repos.repositories.events import RepositoryEdited
from repos.repositories.models import Repository
from repos.transport.incoming import PurgedObject, check_objects, within_limits

# A source may take this long to make its pack. From then on it must keep up a rate.
GRACE_SECONDS = 1800
MIN_BYTES_A_SECOND = 1024

_one_git = threading.RLock()


class Unfit(Failure):
    """The source sent an object that may not come in. The text names it."""


@dataclass(frozen=True)
class Arrival:
    """Updates whose objects have been checked, and wait in a quarantine."""

    writer: RefWriter
    quarantine: Quarantine
    changes: list[Update]
    refusals: Verdicts


@contextmanager
def transferring(check: Callable[[], None]) -> Iterator[None]:
    """Many transfers may wait for the network, but only one runs git, which takes the memory.

    `check` is called while a call lasts, and raises to end it.
    """

    @contextmanager
    def hold() -> Iterator[None]:
        release_connection()
        with _one_git:
            yield

    with gated(replace(current_gate(), hold=hold)), outbound.watched(check):
        yield


def patiently() -> AbstractContextManager[None]:
    """Give git the time that a whole history takes."""
    return gated(Gate(current_gate().hold, UPLOAD_DEADLINE_SECONDS))


@contextmanager
def arriving(
    run: Transfer, source: Source, changes: Sequence[Update], via: Via, have: Collection[str]
) -> Iterator[Arrival]:
    """`have` are the tips of refs here. Pruning is held off within the block."""
    moving = {change.old for change in changes if not change.creates}
    known = likely_bases(run.repository) | moving
    wants = {change.new for change in changes if not change.deletes} - set(have)
    release_connection()
    with _explained(), patiently(), open_quarantine(run.repository.git) as quarantine:
        if wants:
            # No git runs while the source is waited for.
            with tempfile.TemporaryFile(dir=run.repository.git.path) as file:
                with fetching(run, source, wants, known) as pack:
                    file.writelines(_watched(run, pack))
                _index(run, file, quarantine)
        run.report("Checking the history")
        with writing_refs(run.caller, run.repository, via) as writer:
            refusals, sound = check_objects(writer, quarantine, {}, changes, atomic=False)
            yield Arrival(writer, quarantine, sound, refusals)


def head_of(source: Source, usual: str) -> str | None:
    """Its default branch. An old server says only where its HEAD is, and not which branch it is."""
    told = source.advertisement
    names = [told.head] if told.head else [n for n, id in source.refs.items() if id == told.head_id]
    branches = [
        n.removeprefix(BRANCHES) for n in names if n in source.refs and n.startswith(BRANCHES)
    ]
    return usual if usual in branches else next(iter(branches), None)


def follow_head(caller: Caller, locked: Repository, branch: str) -> None:
    if not locked.is_importing:
        actor = caller.require()
        publish(RepositoryEdited(locked.pk, actor.pk, "default_branch", locked.default_branch))
    locked.default_branch = branch
    # This version has no row in the log, which makes `sync_files` write everything afresh.
    locked.ref_version += 1
    locked.save(update_fields=["default_branch", "ref_version"])
    transaction.on_commit(lambda: sync_files(locked), robust=True)


def _watched(run: Transfer, pack: Iterator[bytes]) -> Iterator[bytes]:
    size, began, limit = 0, time.monotonic(), format_size(settings.FORGE_MAX_PUSH_SIZE)
    message = f"The history is over the limit of {limit} (FORGE_MAX_PUSH_SIZE)."
    require_room()
    for piece in within_limits(pack, Failure(Cause.TOO_LARGE, message)):
        size += len(piece)
        if size < (time.monotonic() - began - GRACE_SECONDS) * MIN_BYTES_A_SECOND:
            raise Failure(Cause.TIMEOUT, "The source sends its history too slowly.")
        yield piece
        if size and run.is_due_to_report:
            run.report(f"Receiving objects, {size / (1 << 20):,.1f} MiB so far")


def _index(run: Transfer, file: IO[bytes], quarantine: Quarantine) -> None:
    require_room(file.tell())
    file.seek(0)
    quarantine.receive(iter(partial(file.read, CHUNK_BYTES), b""), with_progress=True)
    while not quarantine.has_indexed(within=REPORT_SECONDS):
        run.report(*remotes.last_progress(quarantine.progress()) or ("Indexing", 0, 0))
    quarantine.wait_for_index()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except PurgedObject as error:
        message = f"The source holds {error.object_id[:12]}, which was purged here."
        raise Unfit(Cause.SOURCE, message) from None
    except GitError as error:
        if is_lack_of_room(error):
            raise
        if "Out of memory" in str(error):
            message = "The history needs more memory than git may use (FORGE_GIT_MEMORY)."
            raise Failure(Cause.TOO_LARGE, message) from None
        complaint = " ".join(line for line in str(error).splitlines() if "% (" not in line)
        kind = Unfit if "fsck error" in complaint else Failure
        raise kind(Cause.SOURCE, f"Git refused the source's objects: {complaint}") from None
