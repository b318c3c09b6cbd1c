"""A comment that is hidden at the source stays hidden. REST tells of that only for an issue's."""

from typing import Any

from django.db.models import QuerySet

from repos.imports.github.records import Record
from repos.imports.models import SourceRow
from repos.issues.models import HiddenAs

HIDING = "isMinimized minimizedReason"


def hidden_in_graphql(node: Record) -> str:
    return _reason(node.raw("minimizedReason")) if node.flag("isMinimized") else ""


def hidden_in_rest(record: Record) -> str | None:
    """None if the source does not say, as an older one does not."""
    if "minimized" not in record.fields:
        return None
    is_hidden = record.fields["minimized"] is not None
    return _reason(record.child("minimized").raw("reason")) if is_hidden else ""


def follow_hiding(row: SourceRow, here: QuerySet[Any], hidden_as: str) -> None:
    """What was hidden or shown again here stays so. The row is left for the caller to save."""
    before = row.said.pop("hidden_as", "")
    if hidden_as:
        row.said["hidden_as"] = hidden_as
    if hidden_as != before:
        here.filter(hidden_as=before).update(hidden_as=hidden_as)


def _reason(given: str) -> str:
    """GitHub spells a reason in several ways. With one that Forge lacks, it is still hidden."""
    reason = given.lower().replace("_", "-")
    return reason if reason in HiddenAs.values else HiddenAs.OFF_TOPIC.value
