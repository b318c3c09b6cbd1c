"""Results that never change, kept for all of a node's processes. The oldest make way.

They are in the node's directory, so a restart, and with it an upgrade, starts afresh.
"""

import hashlib
import pickle
import sqlite3
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import TypeVar, cast

from forge.runtime.node import node_directory
from forge.runtime.transient_store import TransientStore

T = TypeVar("T")

BUDGET_BYTES = 256 << 20
MAX_VALUE_BYTES = 4 << 20
ROW_BYTES = 100
# A row's position is the number of bytes stored up to it, so eviction is one range of rows.
SCHEMA = "CREATE TABLE IF NOT EXISTS memo (position INTEGER PRIMARY KEY, key BLOB UNIQUE, value);"
INSERT = "INSERT OR IGNORE INTO memo SELECT COALESCE(MAX(position), 0) + ?, ?, ? FROM memo"
EVICT = "DELETE FROM memo WHERE position <= (SELECT MAX(position) FROM memo) - ?"


def remembered(key: str, make: Callable[[], T]) -> T:
    """Return what `make` has returned for this key before, or call it. The store may fail."""
    digest = hashlib.sha256(key.encode()).digest()
    with suppress(sqlite3.Error, OSError):
        for (stored,) in _store().execute("SELECT value FROM memo WHERE key = ?", [digest]):
            return cast(T, pickle.loads(zlib.decompress(stored)))
    result = make()
    if len(stored := zlib.compress(pickle.dumps(result), 1)) <= MAX_VALUE_BYTES:
        with suppress(sqlite3.Error, OSError):
            _store().execute(INSERT, [len(stored) + ROW_BYTES, digest, stored])
            _store().execute(EVICT, [BUDGET_BYTES])
    return result


@cache
def _store() -> TransientStore:
    return TransientStore(node_directory() / "memo.sqlite3", SCHEMA)
