"""The copy of the embedded database that is made before it is migrated."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.db import connection

from forge.disk import sync_directory
from forge.errors import SetupError

KEPT = 3
MIB = 1 << 20


def copies_directory() -> Path:
    return settings.FORGE_DATA_DIR / "before-upgrade"


def copy_database(migrations: int) -> Path:
    """A copy is named for its schema, so an upgrade that keeps failing pushes no good one out."""
    directory = copies_directory()
    copy, draft = directory / f"forge-{migrations:04}.sqlite3", directory / "draft"
    try:
        directory.mkdir(mode=0o700, exist_ok=True)
        _discard(draft)
        _require_room(directory)
        with closing(sqlite3.connect(draft)) as target:
            connection.connection.backup(target)
        draft.rename(copy)
        sync_directory(directory)
    except (OSError, sqlite3.Error) as error:
        _discard(draft)
        raise SetupError(
            f"cannot copy the database to {directory}: {error}. Nothing was migrated. "
            "Mend that, and try again."
        ) from None
    others = sorted(set(directory.glob("forge-*.sqlite3")) - {copy}, reverse=True)
    for old in others[KEPT - 1 :]:
        old.unlink()
    return copy


def _require_room(directory: Path) -> None:
    [(size,)] = connection.connection.execute(
        "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    )
    # Once for the copy, and once for the tables that a migration writes afresh.
    needed, free = 2 * size, shutil.disk_usage(directory).free
    if free < needed:
        raise SetupError(
            f"there is no room to copy and migrate the database: that needs {needed // MIB + 1} "
            f"MiB, and {free // MIB} MiB are free. Nothing was migrated. Make room on the disk of "
            f"{settings.FORGE_DATA_DIR}, and try again."
        )


def _discard(draft: Path) -> None:
    for file in draft.parent.glob(f"{draft.name}*"):  # With SQLite's own files beside it.
        file.unlink()
