from collections.abc import Iterator
from datetime import timedelta
from urllib.parse import urlsplit

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from forge.db.prepared import any_among, prepared
from forge.outbox import lines
from forge.outbox.models import Delivery, Queue
from forge.outbox.registry import consumer, routine
from repos.mirrors.models import Direction, Mirror
from repos.mirrors.pulling import pull
from repos.mirrors.pushing import push
from repos.mirrors.syncing import active_mirrors, sync
from repos.refs.events import RefsMoved
from repos.refs.models import Via
from repos.repositories.events import aggregate_of, repository_id_of
from repos.repositories.models import Repository

OWED = Q(asked__gt=F("answered"))
BEHIND = Q(direction=Direction.PUSH, ref_version__lt=F("repository__ref_version"))
UNSENT = ~Q(unsent=[])


@prepared
def _push_mirrors(repository_id: int) -> QuerySet[Mirror, int]:
    mirrors = Mirror.objects.filter(repository=repository_id, direction=Direction.PUSH)
    return mirrors.values_list("pk", flat=True)


def _is_pushed_on(event: RefsMoved) -> bool:
    return event.via != Via.QUEUE and bool(_push_mirrors(event.repository_id))


@consumer("mirror-pull", queue=Queue.BULK, is_transfer=True)
def pull_from_source(delivery: Delivery) -> None:
    """A purge waits for this line, and so finds nobody writing to the repository's files."""
    for mirror in _of_line(delivery).filter(OWED, direction=Direction.PULL):
        sync(mirror, pull)
        if _push_mirrors(mirror.repository_id):  # The LFS objects have come after the refs.
            with transaction.atomic():
                lines.enqueue(push_to_targets, aggregate_of(mirror.repository_id), [None])


@consumer(
    "mirror-push", queue=Queue.BULK, on=[RefsMoved.kind], only_if=_is_pushed_on, is_transfer=True
)
def push_to_targets(delivery: Delivery) -> None:
    """It sends the refs as they now stand, so the deliveries behind this one find nothing to do."""
    for mirror in _of_line(delivery).filter(OWED | BEHIND | UNSENT, direction=Direction.PUSH):
        sync(mirror, push)


def queue_sync(mirror: Mirror) -> None:
    """Call this with the repository locked."""
    Mirror.objects.filter(pk=mirror.pk).update(asked=F("asked") + 1)
    mirror.refresh_from_db(fields=["asked"])
    work = pull_from_source if mirror.is_pull else push_to_targets
    (delivery,) = lines.enqueue(work, aggregate_of(mirror.repository_id), [None])
    lines.set_destination(delivery.line_id, urlsplit(mirror.url).netloc)


@routine(every=timedelta(seconds=5), only_if=any_among(Mirror.objects.all))
def queue_due_mirrors() -> Iterator[None]:
    """An import that catches up publishes its moves only at its end, so this looks for those."""
    is_due = Q(next_at__lte=timezone.now()) | (BEHIND & ~OWED)
    due = active_mirrors().filter(is_due).only("repository", "direction", "url")
    for mirror in list(due):
        with transaction.atomic():
            list(Repository.objects.select_for_update(no_key=True).filter(pk=mirror.repository_id))
            if due.filter(pk=mirror.pk).update(next_at=None):
                queue_sync(mirror)
        yield


def _of_line(delivery: Delivery) -> QuerySet[Mirror]:
    """Also those that are not active, whose syncs `sync` puts off."""
    repository_id = repository_id_of(delivery)
    return Mirror.objects.filter(repository=repository_id).order_by("failures", "pk")
