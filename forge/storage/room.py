"""The reserve: free space that uploads may not take, so that everything else keeps working.

As a disk fills, first its caches go, then uploads are refused, and last all but the vital writes.
"""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from django.conf import settings

from forge.errors import NoRoom

DEFAULT_RESERVE_PERCENT = 5
MIN_DEFAULT_RESERVE_BYTES = 16 << 20
MAX_DEFAULT_RESERVE_BYTES = 2 << 30
FULL_BYTES = 4 << 20
GLANCE_SECONDS = 1

_glancing = ThreadPoolExecutor(1, "glance")


@dataclass(frozen=True)
class Disk:
    total: int
    free: int
    reserve: int

    @property
    def is_short(self) -> bool:
        return self.free < self.reserve

    @property
    def is_full(self) -> bool:
        return self.free < FULL_BYTES

    @property
    def room_for_caches(self) -> int:
        """Negative if they must shrink. They keep well clear, so that no upload fails for them."""
        return self.free - 2 * self.reserve


def disk(path: Path | None = None) -> Disk:
    """The data directory's, unless given a path. FORGE_DISK_RESERVE is for that disk alone."""
    total, _, free = shutil.disk_usage(path or settings.FORGE_DATA_DIR)
    if settings.FORGE_DISK_RESERVE and (path is None or _is_beside_the_data(path)):
        return Disk(total, free, max(settings.FORGE_DISK_RESERVE, FULL_BYTES))
    share = min(total * DEFAULT_RESERVE_PERCENT // 100, MAX_DEFAULT_RESERVE_BYTES)
    return Disk(total, free, max(share, MIN_DEFAULT_RESERVE_BYTES))


def glance() -> Disk | None:
    """For pages and metrics, which are wanted most when shared storage hangs or is gone."""
    reading = _glancing.submit(disk)
    try:
        return reading.result(GLANCE_SECONDS)
    except OSError:  # A timeout is one too.
        reading.cancel()
        return None


def free_bytes() -> int:
    return disk().free


def reserve_bytes() -> int:
    return disk().reserve


def has_room(bytes: int = 0) -> bool:
    now = disk()
    return now.free - bytes >= now.reserve


def require_room(bytes: int = 0) -> None:
    """Refuse to store this much more if that would leave less than the reserve."""
    if disk().is_full:
        raise NoRoom
    if not has_room(bytes):
        raise NoRoom(
            "The server's disk is too full to store this (FORGE_DISK_RESERVE). "
            "Ask an administrator to make room, then try again."
        )


@cache
def _is_beside_the_data(path: Path) -> bool:
    return path.stat().st_dev == settings.FORGE_DATA_DIR.stat().st_dev
