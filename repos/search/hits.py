"""Running a search's costly query, for a bounded time and a bounded number of rows."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from django.db.models import Model, QuerySet

from forge.query.time_limit import TookTooLong, limited

K = TypeVar("K")
M = TypeVar("M", bound=Model)

MAX_HITS = 1000


@dataclass(frozen=True)
class Hits(Generic[K]):
    ids: list[K]  # Of the first of them.
    total: int
    is_counted: bool = True  # Otherwise there was no time to, and there may be more.

    @property
    def has_more(self) -> bool:
        return self.total > len(self.ids) or not self.is_counted


def hits_of(rows: QuerySet[M]) -> Hits[int]:
    ids: list[int] = []
    try:
        with limited():
            ids = list(rows.values_list("pk", flat=True)[:MAX_HITS])
            return Hits(ids, rows.count() if len(ids) == MAX_HITS else len(ids))
    except TookTooLong:
        if not ids:
            raise
    return Hits(ids, len(ids), is_counted=False)
