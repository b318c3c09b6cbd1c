"""What takes up the disk. An app declares its share in a `usage` module."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from django.db import connection
from django.db.models import Q, QuerySet
from django.utils import timezone

from forge.db.connections import release_connection
from forge.db.prepared import prepared
from forge.runtime.memo import memo_bytes
from forge.storage.ballast import ballast_bytes
from forge.storage.models import ONLY_ROW, Survey

SURVEY_EVERY = timedelta(hours=1)

Findings = dict[str, Any]
Measure = Callable[[], object]


@dataclass(frozen=True)
class Usage:
    label: str
    bytes: int | None  # None if it is not known.
    note: str = ""


@dataclass(frozen=True)
class Share:
    kinds: Sequence[Usage]
    html: str = ""  # More for the page to show, below the kinds.


Describe = Callable[[Findings], Share]

_measures: dict[str, Measure] = {}
_shares: list[Describe] = []


def surveyed(name: str) -> Callable[[Measure], Measure]:
    """Declare a slow measurement. A worker takes it, and keeps its JSON among the findings."""

    def declare(measure: Measure) -> Measure:
        _measures[name] = measure
        return measure

    return declare


def share(describe: Describe) -> Describe:
    """Declare a part of the Storage page. It runs for each view, so it must be cheap."""
    _shares.append(describe)
    return describe


def shares(findings: Findings) -> list[Share]:
    return [describe(findings) for describe in _shares]


def ask_for_survey() -> None:
    Survey.objects.update(started_at=None)


def survey_if_due() -> Iterator[None]:
    """One node takes it. If that one dies, the figures are an hour older."""
    if _started_since((now := timezone.now()) - SURVEY_EVERY):
        return
    Survey.objects.get_or_create(pk=ONLY_ROW)
    due = Survey.objects.filter(Q(started_at=None) | Q(started_at__lt=now - SURVEY_EVERY))
    if due.exists() and due.update(started_at=now):
        findings = {}
        for name, measure in _measures.items():
            findings[name] = measure()
            release_connection()
            yield
        Survey.objects.update(findings=findings, finished_at=timezone.now())


@prepared
def _started_since(moment: datetime) -> QuerySet[Survey, int]:
    return Survey.objects.filter(started_at__gte=moment).values_list("pk", flat=True)


@share
def _of_the_platform(findings: Findings) -> Share:
    return Share(
        [
            _database(),
            Usage("Cache of pages", memo_bytes(), "This node's. It goes when room is short."),
            Usage("Ballast", ballast_bytes(), "Given up on a full disk, so that signing in works."),
        ]
    )


def _database() -> Usage:
    if connection.vendor == "sqlite":
        path = Path(connection.settings_dict["NAME"])
        size = sum(file.stat().st_size for file in (path, Path(f"{path}-wal")) if file.exists())
        return Usage("Database", size, "It reuses the space of what is removed, and never shrinks.")
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_database_size(current_database())")
        return Usage("Database", cursor.fetchone()[0], "On PostgreSQL's disk.")
