"""Removes deleted repositories for good. The row goes last, so a purge that is cut off resumes."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime

import structlog
from django.db import models
from django.db.models import QuerySet
from django.utils import timezone

from forge.accounts.callers import Caller
from forge.db.connections import release_connection
from forge.db.prepared import any_among, prepared
from forge.disk import sync_directory
from forge.errors import Refusal
from forge.outbox import retention
from forge.outbox.models import Delivery
from forge.storage.ballast import make_headroom
from repos.git import layout
from repos.lifecycle.deletion import start_purge
from repos.pulls.merging.events import aggregate_of_merge
from repos.pulls.models import Merge
from repos.repositories.events import aggregate_of
from repos.repositories.models import RESTORABLE_FOR, Repository

log = structlog.get_logger(__name__)

Step = Callable[[Repository], Iterator[None]]

ROWS_FOR_EACH_TRANSACTION = 500

_steps: list[Step] = []


def on_purge(step: Step) -> Step:
    """Declare how an app removes what it keeps for a repository, beyond rows that cascade."""
    _steps.append(step)
    return step


@on_purge
def remove_lines_of_merges(repository: Repository) -> Iterator[None]:
    merges = Merge.objects.filter(pull__issue__repository=repository)
    for merge_id in list(merges.values_list("pk", flat=True)):
        for key in retention.lines_for(aggregate_of_merge(merge_id)).values_list("pk", flat=True):
            yield from retention.remove_line(key)


def is_any_due() -> bool:
    return bool(_any_purging() or _deleted_before(timezone.now() - RESTORABLE_FOR))


_any_purging = any_among(lambda: Repository.objects.filter(is_purging=True))


@prepared
def _deleted_before(moment: datetime) -> QuerySet[Repository, int]:
    return Repository.objects.filter(deleted_at__lte=moment).values_list("pk", flat=True)[:1]


def purge_due() -> Iterator[None]:
    expired = Repository.objects.filter(deleted_at__lte=timezone.now() - RESTORABLE_FOR)
    for repository in expired.filter(is_purging=False):
        with suppress(Refusal):  # It has just been restored, or purged by another node.
            start_purge(Caller.system(), repository)
        yield
    for repository in Repository.objects.filter(is_purging=True):
        try:
            make_headroom()  # Even removing rows writes to the disk.
            for _ in _purge(repository):
                yield
                make_headroom()
        except OSError as error:  # One repository's files must not keep all the others.
            log.error("a purge failed, and will resume", repository=repository.pk, error=str(error))


def _purge(repository: Repository) -> Iterator[None]:
    lines = retention.lines_for(aggregate_of(repository.pk))
    moving = lines.filter(is_paused=False, failing_since=None)
    if moving.filter(deliveries__state=Delivery.State.PENDING).exists():
        return  # Its organisation's hooks are yet to hear that it is deleted.
    for key in lines.values_list("pk", flat=True):
        yield from retention.remove_line(key)
    release_connection()
    _remove_files(repository)  # Before the many rows, whose removal may need the room.
    for step in _steps:
        yield from step(repository)
    yield from _remove_rows(repository)
    Repository.objects.filter(pk=repository.pk).delete()


def _remove_rows(repository: Repository) -> Iterator[None]:
    # An issue elsewhere that one of its commits closed still shows that it was closed.
    repository.references.filter(kind="closed").update(source_repository=None, commit_id="")
    for relation in Repository._meta.related_objects:
        if relation.on_delete is models.CASCADE:
            manager = relation.field.model._default_manager
            rows = manager.filter(**{relation.field.name: repository})
            while ids := list(rows.values_list("pk", flat=True)[:ROWS_FOR_EACH_TRANSACTION]):
                manager.filter(pk__in=ids).delete()
                yield


def _remove_files(repository: Repository) -> None:
    path = repository.git.path
    # Housekeeping may still be writing objects. Its lock is a file, and so goes afterwards.
    with suppress(FileNotFoundError), layout.locked(repository.git, layout.UPKEEP):
        shutil.rmtree(path / "objects")
    if path.exists():
        shutil.rmtree(path)
        sync_directory(path.parent)
