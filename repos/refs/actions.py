"""The one function that moves refs. Only `repos.refs.writing` calls it."""

from collections.abc import Sequence

from django.db import connection, transaction
from django.utils import timezone

from forge.accounts.callers import Caller
from forge.db.prepared import update
from forge.errors import Forbidden
from forge.outbox.events import publish
from repos.git.names import TAGS
from repos.refs.events import AFTER_PULL_MOVES, Move, RefsMoved
from repos.refs.files import sync_files
from repos.refs.models import RefLogEntry, Via
from repos.refs.protection.contents import Inspector
from repos.refs.protection.insights import note_passed
from repos.refs.rules import default_after, judge
from repos.refs.updates import MayWrite, Update, Verdicts
from repos.repositories.access import lock_for_writing, require_unarchived
from repos.repositories.models import Repository, lock_repository

# Plain SQL, as a push may move 100,000 refs while every other writer waits for it.
CREATE = "INSERT INTO refs_ref (repository_id, name, sha, version) VALUES (%s, %s, %s, 1)"
EXPECTED = "WHERE repository_id = %s AND name = %s AND sha = %s"
MOVE = f"UPDATE refs_ref SET sha = %s, version = version + 1 {EXPECTED}"
DELETE = f"DELETE FROM refs_ref {EXPECTED}"


@transaction.atomic
def move_refs(
    caller: Caller,
    repository: Repository,
    updates: Sequence[Update],
    *,
    via: Via,
    inspector: Inspector,
    atomic: bool = False,
    may_write: MayWrite | None = None,
    added_bytes: int = 0,
) -> Verdicts:
    """Move each ref that is still where its update expects, and return a verdict for each name.

    The commit of the transaction is the commit point, and other writes may be put in it.
    """
    repository = _lock_for_writing(caller, repository, may_write)
    actor = caller.require()
    verdicts, changes = judge(
        caller, repository, updates, atomic=atomic, via=via, inspector=inspector
    )
    repository.size_bytes += added_bytes
    if not changes:
        update(repository, "size_bytes")
        return verdicts

    _swap(repository, changes)
    note_passed(repository, changes, actor=actor, via=via)
    repository.ref_version += 1
    now, is_news = timezone.now(), via is not Via.PULL
    if is_news:
        repository.pushed_at = now
    repository.default_branch = default_after(repository, changes)
    if any(change.name.startswith(TAGS) for change in changes):
        repository.tag_version = repository.ref_version
    update(repository, "ref_version", "tag_version", "pushed_at", "default_branch", "size_bytes")
    scopes = caller.stored()["scopes"]
    RefLogEntry.objects.bulk_create(
        (
            RefLogEntry(
                repository_id=repository.pk,
                ref_version=repository.ref_version,
                name=change.name,
                old_sha=change.old,
                new_sha=change.new,
                forced=change.forced,
                actor_id=actor.pk,
                via=via,
                is_limited=caller.only_repository is not None,
                scopes=scopes,
                created_at=now,
            )
            for change in changes
        ),
        batch_size=1000,
    )
    if not is_news:
        for follow in AFTER_PULL_MOVES:
            follow(repository)
    elif via is not Via.IMPORT:  # Catching up publishes its moves when it ends.
        moves = [Move(name=c.name, old=c.old, new=c.new, forced=c.forced) for c in changes]
        publish(
            RefsMoved(
                repository.pk,
                actor.pk,
                via,
                repository.ref_version,
                repository.default_branch,
                moves,
            )
        )
    # The refs have moved even if this fails: the next reader of the files syncs them.
    transaction.on_commit(lambda: sync_files(repository), robust=True)
    return verdicts


def _lock_for_writing(
    caller: Caller, repository: Repository, may_write: MayWrite | None
) -> Repository:
    if caller.is_system:  # A secret is also purged from an archived or deleted repository.
        return lock_repository(repository, even_deleted=True)
    if may_write is None:
        return lock_for_writing(caller, repository)
    repository = lock_repository(repository)
    if not may_write(caller.renewed()):
        raise Forbidden(f"{caller.user} may no longer change this branch of {repository}.")
    require_unarchived(repository)
    return repository


def _swap(repository: Repository, changes: Sequence[Update]) -> None:
    key = repository.pk
    statements: dict[str, list[tuple[int | str, ...]]] = {
        DELETE: [(key, c.name, c.old) for c in changes if c.deletes],
        CREATE: [(key, c.name, c.new) for c in changes if c.creates],
        MOVE: [(c.new, key, c.name, c.old) for c in changes if not (c.creates or c.deletes)],
    }
    with connection.cursor() as cursor:
        for statement, rows in statements.items():
            if rows:
                cursor.executemany(statement, rows)
                if cursor.rowcount != len(rows):
                    raise RuntimeError("a ref moved while its repository was locked")
