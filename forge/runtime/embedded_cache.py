"""A Django cache in the transient store. Unlike Django's database cache, it counts atomically."""

import math
import pickle
import time
from typing import Any, ClassVar

from django.core.cache.backends.base import DEFAULT_TIMEOUT, BaseCache

from forge.runtime.transient_store import store

SWEEP_SECONDS = 60
UPSERT = (
    "INSERT INTO cache VALUES (?, ?, ?) ON CONFLICT DO UPDATE "
    "SET value = excluded.value, expires = excluded.expires WHERE expires <= ? RETURNING 1"
)


class EmbeddedCache(BaseCache):
    _next_sweep: ClassVar[float] = 0

    def __init__(self, location: str, params: dict[str, Any]) -> None:
        super().__init__(params)

    def add(
        self, key: Any, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: Any = None
    ) -> bool:
        return self._put(self.make_key(key, version), value, timeout, replaces=time.time())

    def set(
        self, key: Any, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: Any = None
    ) -> None:
        self._put(self.make_key(key, version), value, timeout, replaces=math.inf)

    def get(self, key: Any, default: Any = None, version: Any = None) -> Any:
        sql = "SELECT value FROM cache WHERE key = ? AND expires > ?"
        for (value,) in store.execute(sql, (self.make_key(key, version), time.time())):
            return value if isinstance(value, int) else pickle.loads(value)
        return default

    def incr(self, key: Any, delta: int = 1, version: Any = None) -> int:
        sql = "UPDATE cache SET value = value + ? WHERE key = ? AND expires > ? RETURNING value"
        for (value,) in store.execute(sql, (delta, self.make_key(key, version), time.time())):
            return int(value)
        raise ValueError(f"{key} is not in the cache")

    def delete(self, key: Any, version: Any = None) -> bool:
        sql = "DELETE FROM cache WHERE key = ? RETURNING 1"
        return bool(store.execute(sql, (self.make_key(key, version),)))

    def _put(self, key: str, value: Any, timeout: Any, *, replaces: float) -> bool:
        """Store the value, unless the key has one that expires after `replaces`."""
        if time.time() > EmbeddedCache._next_sweep:
            EmbeddedCache._next_sweep = time.time() + SWEEP_SECONDS
            store.execute("DELETE FROM cache WHERE expires <= ?", (time.time(),))
        stored = value if type(value) is int else pickle.dumps(value)
        expires = self.get_backend_timeout(timeout) or math.inf
        return bool(store.execute(UPSERT, (key, stored, expires, replaces)))
