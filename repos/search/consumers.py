from collections.abc import Iterator
from datetime import timedelta

from django.db import connection, transaction

from forge.outbox.lines import enqueue
from forge.outbox.models import Delivery, Queue
from forge.outbox.registry import consumer, routine
from forge.storage.room import has_room
from repos.refs.events import RefsMoved
from repos.repositories.events import (
    RepositoryDeleted,
    RepositoryEdited,
    RepositoryEvent,
    RepositoryRestored,
    aggregate_of,
    repository_id_of,
)
from repos.repositories.models import Repository, by_key
from repos.search.code.indexing import behind, index_repository
from repos.search.trigrams import restore_triggers

TURN_SECONDS = 20  # After this long, a large repository lets the other lines have the thread.
CAUSES = (RefsMoved, RepositoryEdited, RepositoryDeleted, RepositoryRestored)


def _changes_the_code(event: RepositoryEvent) -> bool:
    if isinstance(event, RefsMoved):
        return event.default_branch in event.branch_moves
    return not isinstance(event, RepositoryEdited) or event.field == "default_branch"


@consumer(
    "indexing", queue=Queue.BULK, on=[cause.kind for cause in CAUSES], only_if=_changes_the_code
)
def index(delivery: Delivery) -> None:
    """A purge waits for this line, and so finds a deleted repository's index already gone."""
    repository = by_key(repository_id_of(delivery), even_deleted=True)
    if repository is None:
        return
    if connection.vendor == "sqlite" and not (repository.deleted_at or has_room()):
        return  # The index would grow into the reserve. `index_the_rest` comes back to it.
    if not index_repository(repository, seconds=TURN_SECONDS):
        index_later(repository)


@transaction.atomic
def index_later(repository: Repository) -> None:
    enqueue(index, aggregate_of(repository.pk), [None])


@routine(every=timedelta(minutes=10))
def index_the_rest() -> Iterator[None]:
    """Index what no event announces, such as the repositories from before an upgrade."""
    restore_triggers(connection)  # A crash may have come between a migration and this.
    pending = Delivery.objects.filter(state=Delivery.State.PENDING)
    for repository in behind(Repository.objects.filter(is_purging=False)).order_by("-pushed_at"):
        if not pending.filter(line=f"{index.name} {aggregate_of(repository.pk)}").exists():
            index_later(repository)
            yield
