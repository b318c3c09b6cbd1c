"""Publishes the moves of refs that catching up has made, once it has ended.

Any sooner, the source's pull requests would be closed here before the import had said how.
"""

from collections.abc import Iterator
from datetime import timedelta
from itertools import groupby

from django.db import transaction

from forge.outbox.events import publish
from forge.outbox.registry import routine
from repos.imports.models import Import, State
from repos.refs.events import Move, RefsMoved
from repos.refs.models import Via
from repos.repositories.models import Repository, lock_repository

SINCE = "unannounced_since"


def announce_later(job: Import, locked: Repository) -> None:
    """Call this in the checkpoint that moves refs, before it does."""
    if not locked.is_importing:
        job.learnt.setdefault(SINCE, locked.ref_version)


@routine(every=timedelta(seconds=5))
def announce_moves() -> Iterator[None]:
    ended = Import.objects.filter(
        state=State.DONE, round__gt=1, learnt__has_key=SINCE, repository__is_purging=False
    )
    for repository in list(Repository.objects.filter(pk__in=ended.values("repository"))):
        with transaction.atomic():
            locked = lock_repository(repository, even_deleted=True)
            if job := ended.filter(repository=locked).first():
                _publish(locked, job.learnt.pop(SINCE))
                job.save(update_fields=["learnt"])
        yield


def _publish(locked: Repository, since: int) -> None:
    log = locked.ref_log.filter(via=Via.IMPORT, ref_version__gt=since).order_by("ref_version", "pk")
    for (version, actor_id), entries in groupby(log, lambda e: (e.ref_version, e.actor_id)):
        moves = [Move(name=e.name, old=e.old_sha, new=e.new_sha, forced=e.forced) for e in entries]
        publish(RefsMoved(locked.pk, actor_id, Via.IMPORT, version, locked.default_branch, moves))
