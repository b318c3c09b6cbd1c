"""refs/pull/N/merge: a test merge of the head into the base, for CI to check out.

It is made when the pull request changes or is asked about, and never by a push to its base.
"""

from contextlib import suppress
from copy import copy
from datetime import UTC
from functools import partial

from django.db import transaction

from forge.accounts.callers import Caller
from forge.db.connections import release_connection
from forge.errors import Conflict, NoRoom, NotFound, Unavailable
from forge.storage.failures import as_no_room
from forge.storage.room import disk
from repos.git.layout import objects_kept
from repos.git.names import ZERO_ID
from repos.git.objects import Commit, Identity
from repos.git.scratch import SCAFFOLDER, scratch_area
from repos.git.writing import NewObjects
from repos.pulls.models import PullRequest
from repos.pulls.queries import pulls, tip_of
from repos.pulls.readiness import Readiness, readiness_of
from repos.refs.models import Via
from repos.refs.queries import current_id
from repos.refs.updates import Update
from repos.refs.writing import writing_refs
from repos.repositories.models import count_bytes, lock_repository

ATTEMPTS = 3


def merge_ref_of(
    pull: PullRequest, readiness: Readiness | None = None, *, may_wait: bool = False
) -> str | None:
    """Call this, outside any transaction, when one pull request is asked about.

    Return the commit of its merge ref, brought up to date, or None if there is none. It is
    None too while the ref cannot be written: on a full disk, or unless `may_wait`, during pruning.
    """
    if not pull.is_open:
        return None
    try:
        with suppress(Conflict, NotFound, Unavailable):
            follow = partial(_follow, pull, readiness or readiness_of(pull), may_wait=may_wait)
            with suppress(Conflict):
                return follow()
            return follow()  # A worker, or another reader, may have moved the ref meanwhile.
    except Exception as error:
        if as_no_room(error) is None:
            raise
    return None


def merge_commit_for(pull: PullRequest, base_branch: str, head: str) -> str | None:
    """A test merge of a head that it has had. Only that of its present state gets the ref."""
    is_current = (pull.base_branch, pull.head_sha) == (base_branch, head)
    if is_current and (commit_id := merge_ref_of(pull, may_wait=True)):
        return commit_id
    (then := copy(pull)).base_branch, then.head_sha = base_branch, head
    if (commit := _commit_for(then, readiness := readiness_of(then))) is None:
        return None
    with objects_kept(pull.repository.git):
        count_bytes(pull.repository, _store(then, readiness, commit))
    return commit.id


def stored_tree(pull: PullRequest, readiness: Readiness) -> str | None:
    """The tree that a merge gives, if the head or the merge ref has it. This starts no git."""
    if readiness.comparison.start or (commit := _commit_for(pull, readiness)) is None:
        return None
    is_heads = commit.tree == readiness.comparison.head.tree
    is_stored = is_heads or current_id(pull.repository, pull.merge_ref_name) == commit.id
    return commit.tree if is_stored else None


def update_merge_ref(key: int) -> None:
    """For a worker. It waits for pruning, and raises what calls for a retry."""
    for _ in range(ATTEMPTS):
        with suppress(Conflict):
            if pull := pulls().filter(pk=key, issue__repository__deleted_at=None).first():
                _follow(pull, readiness_of(pull) if pull.is_open else None, may_wait=True)
            return
    raise Conflict("The pull request keeps changing.")


def _follow(pull: PullRequest, readiness: Readiness | None, *, may_wait: bool) -> str | None:
    repository, name = pull.repository, pull.merge_ref_name
    commit = _commit_for(pull, readiness) if readiness else None
    old, new = current_id(repository, name), commit.id if commit else ZERO_ID
    if old == new:
        return commit.id if commit else None
    if repository.archived_at:
        return None
    if disk().is_full:
        raise NoRoom
    release_connection()
    with (
        objects_kept(repository.git, may_wait=may_wait),
        writing_refs(Caller.system(pull.issue.author), repository, Via.PULL) as writer,
    ):
        size = _store(pull, readiness, commit) if readiness and commit else 0
        with transaction.atomic():
            lock_repository(repository)
            update = Update(name, old, new, forced=ZERO_ID not in (old, new))
            if not (_is_current(pull) and writer.try_to_move([update], added_bytes=size)[name].ok):
                raise Conflict("The pull request has changed meanwhile.")
    return commit.id if commit else None


def _commit_for(pull: PullRequest, readiness: Readiness) -> Commit | None:
    """Its id follows from its parents, so seeing that the ref is up to date starts no git."""
    base, head = readiness.comparison.base, readiness.comparison.head
    if not (readiness.tree and readiness.comparison.ahead):
        return None
    if tip_of(pull.repository, pull.base_branch) is None:
        return None
    date = max(base.committer.date, head.committer.date, SCAFFOLDER.date).astimezone(UTC)
    who = Identity(SCAFFOLDER.name, SCAFFOLDER.email, date)
    message = f"Merge {head.id} into {base.id}"
    return NewObjects().add_commit(readiness.tree, [base.id, head.id], who, who, message)


def _store(pull: PullRequest, readiness: Readiness, commit: Commit) -> int:
    """The merge that found the tree kept nothing, so it is made again."""
    found = readiness.comparison
    release_connection()
    with scratch_area(pull.repository.git) as scratch:
        if commit.tree != found.head.tree:
            scratch.merge(found.base.id, found.head.id, start=found.start)
        scratch.commit(commit.tree, commit.parents, commit.message, commit.author)
        return scratch.keep(commit.id, beyond=commit.parents)


def _is_current(pull: PullRequest) -> bool:
    seen = {"head_sha": pull.head_sha, "base_branch": pull.base_branch}
    return PullRequest.objects.filter(pk=pull.pk, issue__state=pull.issue.state, **seen).exists()
