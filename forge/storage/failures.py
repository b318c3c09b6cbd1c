"""Tells a full disk from other failures, whichever program met it."""

import sqlite3
from contextlib import suppress

from forge.errors import NoRoom, Refusal, ServerError
from forge.storage.room import disk

# Python, git and PostgreSQL pass on the C library's words. Git and SQLite also have their own.
COMPLAINTS = (
    "No space left on device",
    "Disk quota exceeded",
    "Out of diskspace",
    "database or disk is full",
)
# SQLite says no more than this when it cannot make or extend the files beside a database.
VAGUE_CODES = (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)


def is_lack_of_room(error: BaseException | None) -> bool:
    """This also looks at what led to the error, as libraries put their own in its place."""
    while error is not None:
        if isinstance(error, Refusal) and not isinstance(error, ServerError):
            return isinstance(error, NoRoom)
        if any(complaint in str(error) for complaint in COMPLAINTS):
            return True
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in VAGUE_CODES:
            with suppress(OSError):
                return disk().is_full
        error = error.__cause__ or error.__context__
    return False


def as_no_room(error: BaseException | None) -> NoRoom | None:
    if isinstance(error, NoRoom):
        return error
    return NoRoom() if is_lack_of_room(error) else None
