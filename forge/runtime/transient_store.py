"""The SQLite file that stands in for Redis. It holds nothing that cannot be lost.

It is apart from the main database so that counting a request never waits for a push's commit.
"""

import os
import sqlite3
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings

# The log is kept short, as it grows with every request and the disk may be full.
PRAGMAS = "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF; PRAGMA wal_autocheckpoint=100;"
SCHEMA = """
CREATE TABLE IF NOT EXISTS cache (key TEXT PRIMARY KEY, value, expires REAL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS broker (queue TEXT, message TEXT);
CREATE INDEX IF NOT EXISTS broker_by_queue ON broker (queue);
"""
BUSY_TIMEOUT_SECONDS = 1
DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class TransientStore:
    """One connection for each process. It follows the file if that is deleted or damaged."""

    def __init__(self, path: Path, schema: str = SCHEMA) -> None:
        self._path = path
        self._schema = schema
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._identity: tuple[int, int] | None = None

    def execute(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self._lock:
            try:
                return self._connect().execute(sql, parameters).fetchall()
            except sqlite3.Error as error:
                self._identity = None
                if getattr(error, "sqlite_errorcode", None) in DAMAGE:
                    self._path.unlink(missing_ok=True)
                raise

    def size_in_bytes(self) -> int:
        total = 0
        for file in self._files():
            with suppress(FileNotFoundError):
                total += file.stat().st_size
        return total

    def discard(self) -> None:
        """Free its space now. Deleting alone would not, while an idle process has it open."""
        for file in self._files():
            with suppress(FileNotFoundError), file.open("r+b") as opened:
                file.unlink()
                opened.truncate()

    def _files(self) -> list[Path]:
        return [self._path, Path(f"{self._path}-wal")]

    def _connect(self) -> sqlite3.Connection:
        if self._connection and self._identity and self._identity == self._identify():
            return self._connection
        if self._connection:
            self._connection.close()
        if not self._path.exists():
            for suffix in ("-wal", "-shm"):  # Others still have these open, for the old file.
                Path(f"{self._path}{suffix}").unlink(missing_ok=True)
        self._connection = sqlite3.connect(
            self._path, BUSY_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False
        )
        self._connection.executescript(PRAGMAS + self._schema)
        self._identity = self._identify()
        return self._connection

    def _identify(self) -> tuple[int, int] | None:
        with suppress(FileNotFoundError):
            return os.getpid(), self._path.stat().st_ino
        return None


store = TransientStore(settings.FORGE_DATA_DIR / "transient.sqlite3")
