"""Publishes the moves of refs that catching up has made, once it has ended.

Any sooner, the source's pull requests would be closed here before the import had said how.
"""

from itertools import groupby

from forge.outbox.events import publish
from repos.imports.models import Import
from repos.refs.events import Move, RefsMoved
from repos.refs.models import Via
from repos.repositories.models import Repository

SINCE = "unannounced_since"


def announce_later(job: Import, locked: Repository) -> None:
    """Call this in the checkpoint that moves refs, before it does."""
    if not locked.is_importing:
        job.learnt.setdefault(SINCE, locked.ref_version)


def announce_moves(job: Import, locked: Repository) -> None:
    """The caller stores `job.learnt`."""
    if (since := job.learnt.pop(SINCE, None)) is None:
        return
    log = locked.ref_log.filter(via=Via.IMPORT, ref_version__gt=since).order_by("ref_version", "pk")
    for (version, actor_id), entries in groupby(log, lambda e: (e.ref_version, e.actor_id)):
        moves = [Move(name=e.name, old=e.old_sha, new=e.new_sha, forced=e.forced) for e in entries]
        publish(RefsMoved(locked.pk, actor_id, Via.IMPORT, version, locked.default_branch, moves))
