"""The steps round `move_refs`, which every writer of refs takes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from django.db import connection, transaction

from forge.accounts.callers import Caller
from forge.db.connections import release_connection
from forge.disk import sync_directory
from repos.git import graph
from repos.git.layout import objects_kept
from repos.git.names import ZERO_ID
from repos.git.process import GitError
from repos.refs.actions import move_refs
from repos.refs.errors import MissingObjects, Protected, RefMoved, RefRefused
from repos.refs.files import sync_if_ahead
from repos.refs.models import Via
from repos.refs.protection.contents import Inspector
from repos.refs.protection.direct_writes import guard
from repos.refs.queries import current_ids, likely_bases
from repos.refs.updates import ATOMIC_FAILURE, MayWrite, Update, Verdicts
from repos.repositories.models import Repository, lock_repository

# The apps above this one add theirs. Given the moves, each may raise Invalid.
CommitCheck = Callable[[Caller, Repository, Sequence[Update]], None]
COMMIT_CHECKS: list[CommitCheck] = []
# A push has checks of its own, and so has a merge. The other ways bring nobody's new work.
CHECKED = (Via.WEB, Via.API)


@dataclass(frozen=True)
class RefWriter:
    """Moves refs. A move is a transaction, or a part of one that the caller has begun.

    `added_bytes` is the size of the objects that were stored for the move, durably.
    """

    caller: Caller
    repository: Repository
    via: Via
    may_write: MayWrite | None = None

    @cached_property
    def inspector(self) -> Inspector:
        return Inspector(self.repository.git)

    def move(self, *updates: Update, added_bytes: int = 0) -> None:
        """Move all the refs or none, and raise RefMoved or RefRefused for the first that fails.

        Unlike a push, this minds a ref that someone else has already put where it was to go.
        """
        if not connection.in_atomic_block:  # What the rules ask of git is asked before the lock.
            guard(self.caller, self.repository, updates, via=self.via, inspector=self.inspector)
            self.check_commits(*updates)
        self._move(updates, added_bytes)

    def check_commits(self, *updates: Update) -> None:
        """Call this before a transaction that will point a ref at a commit that may be new."""
        if self.via in CHECKED:
            for check in COMMIT_CHECKS:
                check(self.caller, self.repository, updates)

    @transaction.atomic
    def _move(self, updates: Sequence[Update], added_bytes: int) -> None:
        locked = lock_repository(self.repository, even_deleted=self.caller.is_system)
        current = current_ids(locked, [update.name for update in updates])
        for update in updates:
            if current.get(update.name, ZERO_ID) != update.old:
                raise RefMoved(update.name)
        verdicts = self.try_to_move(updates, atomic=True, added_bytes=added_bytes)
        for name, verdict in verdicts.items():
            if verdict.refusal and verdict != ATOMIC_FAILURE:
                raise (Protected if verdict.is_protected else RefRefused)(name, verdict.refusal)

    def try_to_move(
        self, updates: Sequence[Update], *, atomic: bool = False, added_bytes: int = 0
    ) -> Verdicts:
        """Move those that may move, and return a verdict for each name."""
        return move_refs(
            self.caller,
            self.repository,
            updates,
            via=self.via,
            inspector=self.inspector,
            atomic=atomic,
            may_write=self.may_write,
            added_bytes=added_bytes,
        )

    def require_whole(self, *object_ids: str) -> None:
        """Call this before a ref is pointed at an object that no ref may reach now."""
        known = likely_bases(self.repository)
        release_connection()
        try:  # Pruning may have taken some of what no ref reaches.
            graph.check_connected(self.repository.git, object_ids, known=known)
        except GitError:
            raise MissingObjects(*object_ids) from None
        # The objects may be those of a push that died just before it synced them.
        sync_directory(self.repository.git.path / "objects" / "pack")


@contextmanager
def writing_refs(
    caller: Caller, repository: Repository, via: Via, *, may_write: MayWrite | None = None
) -> Iterator[RefWriter]:
    """Enter this outside any transaction. It holds off pruning, so make the objects within it."""
    sync_if_ahead(repository)
    release_connection()
    with objects_kept(repository.git):
        yield RefWriter(caller, repository, via, may_write)
