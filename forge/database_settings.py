"""How Django connects to each of the two databases."""

from pathlib import Path
from typing import Any


def embedded(path: Path) -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": path,
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            # A deferred transaction does not wait when it turns from read to write: it fails.
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        },
    }


def pooled(from_url: dict[str, Any], connections: int) -> dict[str, Any]:
    return from_url | {
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": {
            "connect_timeout": 5,
            **from_url.get("OPTIONS", {}),
            "pool": {"min_size": 1, "max_size": connections, "timeout": 20},
        },
    }
