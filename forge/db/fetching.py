"""Rows are chosen and sorted as bare ids, which is quicker, and only those shown are fetched."""

from collections.abc import Sequence
from typing import TypeVar

from django.db.models import Model, QuerySet

M = TypeVar("M", bound=Model)


def in_order(rows: QuerySet[M], ids: Sequence[int]) -> list[M]:
    """One that has gone since is left out."""
    found = {row.pk: row for row in rows.filter(pk__in=ids)}
    return [found[key] for key in ids if key in found]
