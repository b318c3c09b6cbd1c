"""Counts downloads in memory, so that a storm of them costs one write a second for each file.

The count is best effort: a process that is killed forgets its last second.
"""

import threading
from collections import Counter

import structlog
from django.db import DatabaseError, close_old_connections
from django.db.models import F

from forge.storage.room import disk
from repos.releases.models import Asset

log = structlog.get_logger(__name__)

WRITE_AFTER_SECONDS = 1

_lock = threading.Lock()
_unwritten: Counter[int] = Counter()


def count_download(asset: Asset) -> None:
    with _lock:
        if not _unwritten:
            threading.Timer(WRITE_AFTER_SECONDS, _write).start()
        _unwritten[asset.pk] += 1


def _write() -> None:
    with _lock:
        counts = dict(_unwritten)
        _unwritten.clear()
    if disk().is_full:  # What room there is, is for signing in and for making more.
        return
    try:
        for key, count in counts.items():
            Asset.objects.filter(pk=key).update(download_count=F("download_count") + count)
    except DatabaseError as error:
        log.warning("some downloads were not counted", error=str(error))
    finally:
        close_old_connections()
