"""The reserve: free space that uploads may not take, so that everything else keeps working."""

import shutil
from pathlib import Path

from django.conf import settings

from forge.errors import NoRoom

DEFAULT_RESERVE_PERCENT = 5
MAX_DEFAULT_RESERVE_BYTES = 5 << 30


def free_bytes(path: Path | None = None) -> int:
    """On the disk of the data directory, unless given a path."""
    return shutil.disk_usage(path or settings.FORGE_DATA_DIR).free


def reserve_bytes(path: Path | None = None) -> int:
    """FORGE_DISK_RESERVE is for the data directory's disk. Any other gets the default."""
    data = settings.FORGE_DATA_DIR
    if settings.FORGE_DISK_RESERVE and (path is None or path.stat().st_dev == data.stat().st_dev):
        return settings.FORGE_DISK_RESERVE
    share = shutil.disk_usage(path or data).total * DEFAULT_RESERVE_PERCENT // 100
    return min(share, MAX_DEFAULT_RESERVE_BYTES)


def spare_bytes(path: Path | None = None) -> int:
    """What is free beyond the reserve. Below it, this is negative."""
    return free_bytes(path) - reserve_bytes(path)


def has_room(bytes: int = 0) -> bool:
    return spare_bytes() >= bytes


def require_room(bytes: int = 0) -> None:
    """Refuse to store this much more if that would leave less than the reserve."""
    if not has_room(bytes):
        raise NoRoom(
            "The server's disk is too full to store this (FORGE_DISK_RESERVE). "
            "Ask an administrator to make room, then try again."
        )
