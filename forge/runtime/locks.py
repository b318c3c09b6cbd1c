"""The locks by which separately started commands keep out of each other's way."""

import fcntl
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.db import connection

from forge.disk import file_lock
from forge.errors import SetupError

MIGRATION_LOCK = int.from_bytes(b"forge")
SNAPSHOT_LOCK = MIGRATION_LOCK + 1
RETRY_SECONDS = 0.1
# Containers on one machine share it, as they share the memory that SQLite's readers rely on.
BOOT_ID = Path("/proc/sys/kernel/random/boot_id")

_held_until_exit = ExitStack()


def is_held(path: Path) -> bool:
    with suppress(BlockingIOError), file_lock(path, fcntl.LOCK_EX | fcntl.LOCK_NB):
        return False
    return True


@contextmanager
def migration_lock() -> Iterator[None]:
    """Exclude every other node. On PostgreSQL it lasts until the caller closes the connection."""
    if connection.vendor == "sqlite":
        with file_lock(settings.FORGE_DATA_DIR / "migration.lock"):
            yield
        return
    # A query that waited would hold a snapshot, for which building an index may wait in turn.
    while not _takes("pg_try_advisory_lock", MIGRATION_LOCK):
        time.sleep(RETRY_SECONDS)
    yield


def announce_snapshot() -> None:
    """Have a migration wait for the end of this transaction, which is on PostgreSQL."""
    _takes("pg_advisory_xact_lock_shared", SNAPSHOT_LOCK)


def wait_for_snapshots(on_wait: Callable[[], object]) -> None:
    """Were a migration to wait for a backup's table instead, every request would queue behind."""
    if connection.vendor == "postgresql" and not _takes("pg_try_advisory_xact_lock", SNAPSHOT_LOCK):
        on_wait()
        while not _takes("pg_try_advisory_xact_lock", SNAPSHOT_LOCK):
            time.sleep(RETRY_SECONDS)


def keep_embedded_stores_to_one_machine() -> None:
    """SQLite would damage a file that two machines share, and wake-ups would not cross."""
    names = ("FORGE_DATABASE_URL", "FORGE_REDIS_URL")
    missing = [name for name in names if not getattr(settings, name)]
    if not missing:
        return
    nodes, this = settings.FORGE_DATA_DIR / "nodes", BOOT_ID.read_bytes()
    nodes.mkdir(exist_ok=True)
    machine = nodes / "machine"
    with file_lock(nodes / "machine.lock"):
        is_in_use = is_held(machine)
        if machine.read_bytes() != this:
            if is_in_use:
                raise SetupError(
                    f"another machine is using {settings.FORGE_DATA_DIR}. Several nodes need "
                    f"PostgreSQL and Redis: set {' and '.join(missing)} on all of them."
                )
            with machine.open("r+b") as file:  # In place, as the disk may be full.
                file.write(this)
                file.truncate()
        _held_until_exit.enter_context(file_lock(machine, fcntl.LOCK_SH))


def _takes(function: str, key: int) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(%s)", [key])
        return bool(cursor.fetchone()[0])
