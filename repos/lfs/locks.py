"""Locks, by which people tell each other that they are changing a file that cannot be merged."""

import hashlib
import posixpath
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import partial

from django.db import transaction
from django.db.models import QuerySet

from forge.accounts import audit
from forge.accounts.callers import Caller
from forge.db.connections import release_connection
from forge.db.prepared import prepared
from forge.errors import Conflict, Forbidden, Invalid, NotFound, Refusal
from repos.git.additions import touched_paths
from repos.git.changed_paths import changed_paths
from repos.git.names import BRANCHES
from repos.git.process import Git
from repos.git.quarantine import Quarantine
from repos.lfs.models import LfsLock
from repos.refs.queries import current_ids
from repos.refs.updates import Update
from repos.repositories.access import lock_for, lock_for_writing, role_of
from repos.repositories.models import Repository, Role

MAX_PATH_LENGTH = 4096
MAX_LOCKS = 10_000


def locks_of(repository: Repository, path: str | None = None) -> QuerySet[LfsLock]:
    rows = repository.lfs_locks.select_related("owner").order_by("pk")
    return rows if path is None else rows.filter(digest=_digest(_normal(path)))


@transaction.atomic
def take_lock(caller: Caller, repository: Repository, path: str) -> tuple[LfsLock, bool]:
    """Return the path's lock, and whether it is new."""
    lock_for_writing(caller, repository)
    if not (path := _normal(path)) or len(path) > MAX_PATH_LENGTH or not path.isprintable():
        raise Invalid(
            "path", f"A lock needs a file's path, of at most {MAX_PATH_LENGTH} characters."
        )
    if held := locks_of(repository, path).first():
        return held, False
    if repository.lfs_locks.count() >= MAX_LOCKS:
        raise Conflict(f"A repository has at most {MAX_LOCKS:,} locks. Release some.")
    fields = {"path": path, "digest": _digest(path), "owner": caller.require()}
    return repository.lfs_locks.create(**fields), True


@transaction.atomic
def release_lock(caller: Caller, lock: LfsLock, *, by_force: bool = True) -> None:
    repository = lock_for(caller, lock.repository, Role.WRITE)
    if is_anothers := lock.owner != caller.user:
        if not by_force:
            raise Forbidden(f"{lock.owner} holds this lock. An admin can break it with --force.")
        if role_of(caller, repository) < Role.ADMIN:
            raise Forbidden(f"Only an admin of {repository} may break the lock of {lock.owner}.")
    if not repository.lfs_locks.filter(pk=lock.pk).delete()[0]:
        raise NotFound("There is no such lock.")
    if is_anothers:
        audit.record("lfs.break_lock", repository, actor=caller.user, path=lock, owner=lock.owner)


def refuse_locked_files(
    caller: Caller, repository: Repository, quarantine: Quarantine, updates: Sequence[Update]
) -> None:
    """A push may not change a file that someone else has locked."""
    if locked := _locked_in(updates, caller, repository, quarantine.git):
        raise Refusal(
            f"this push changes {locked}.\nAsk them to unlock it. `git lfs locks` lists every lock."
        )


def refuse_locked_commits(
    caller: Caller, repository: Repository, updates: Sequence[Update]
) -> None:
    """Nor may a page or the API."""
    if locked := _locked_in(updates, caller, repository, repository.git):
        raise Invalid("path", f"This changes {locked}. Ask them to unlock it.")


def lock_against_merge(
    repository: Repository, old: str, new: str, *, spared: Container[int | None]
) -> str | None:
    """Its commits may be older than a lock, or a fork's. The locks of `spared` users let it by."""
    paths = partial(changed_paths, repository.git, old, new)
    locked = _first_locked(repository, paths, spared)
    return locked and f"It changes {locked}. Ask them to unlock it."


def _locked_in(
    updates: Sequence[Update], caller: Caller, repository: Repository, git: Git
) -> str | None:
    if not (moves := [update for update in updates if not update.deletes]):
        return None
    paths = partial(_paths_changed_by, moves, repository, git)
    return _first_locked(repository, paths, {caller.user.pk} if caller.user else ())


def _paths_changed_by(moves: Sequence[Update], repository: Repository, git: Git) -> Iterator[bytes]:
    """Older commits count only on the default branch, so others can take the holder's changes."""
    default = BRANCHES + repository.default_branch
    tip = current_ids(repository, [default]).get(default)
    release_connection()
    yield from touched_paths(git, {move.new for move in moves}, with_deleted=True)
    for move in moves:
        if (move.name, move.old) == (default, tip):
            yield from changed_paths(git, move.old, move.new)


def _first_locked(
    repository: Repository, paths: Callable[[], Iterable[bytes]], spared: Container[int | None]
) -> str | None:
    """Git is asked only if someone else holds a lock."""
    held = _held(repository.pk)
    holders = {path.encode(): login for path, key, login in held if key not in spared}
    release_connection()
    for path in paths() if holders else ():
        if path in holders:
            return f"{path.decode()}, which {holders[path]} has locked"
    return None


@prepared
def _held(repository_id: int) -> QuerySet[LfsLock, tuple[str, int, str]]:
    return LfsLock.objects.filter(repository=repository_id).values_list(
        "path", "owner", "owner__login"
    )


def _normal(path: str) -> str:
    return posixpath.normpath(f"/{path}").strip("/")


def _digest(path: str) -> str:
    return hashlib.sha256(path.encode(errors="replace")).hexdigest()
