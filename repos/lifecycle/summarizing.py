"""Keeps each repository's languages and licence up with its default branch."""

from collections.abc import Iterator
from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet

from forge.outbox.lines import enqueue
from forge.outbox.models import Delivery, Queue
from forge.outbox.registry import consumer, routine
from repos.content.summaries import store_summary
from repos.refs.events import RefsMoved
from repos.repositories.events import (
    RepositoryEdited,
    RepositoryEvent,
    aggregate_of,
    repository_id_of,
)
from repos.repositories.models import Repository
from repos.search.code.indexing import with_tips


def _moves_the_default(event: RepositoryEvent) -> bool:
    if isinstance(event, RefsMoved):
        return event.default_branch in event.branch_moves
    return isinstance(event, RepositoryEdited) and event.field == "default_branch"


@consumer(
    "languages",
    queue=Queue.BULK,
    on=[RefsMoved.kind, RepositoryEdited.kind],
    only_if=_moves_the_default,
)
def summarize(delivery: Delivery) -> None:
    for repository in _behind().filter(pk=repository_id_of(delivery)):
        store_summary(repository, vars(repository)["tip"])


@routine(every=timedelta(minutes=10))
def summarize_the_rest() -> Iterator[None]:
    """For what no event announces, such as the repositories from before an upgrade."""
    pending = Delivery.objects.filter(state=Delivery.State.PENDING)
    for key in _behind().order_by("-pushed_at").values_list("pk", flat=True):
        if not pending.filter(line=f"{summarize.name} {aggregate_of(key)}").exists():
            with transaction.atomic():
                enqueue(summarize, aggregate_of(key), [None])
            yield


def _behind() -> QuerySet[Repository]:
    return with_tips(Repository.objects.filter(deleted_at=None)).exclude(summarized_commit=F("tip"))
