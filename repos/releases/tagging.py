"""A release's tag. Git is read before the transaction, and the tag is created within it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC

from forge.accounts.callers import Caller
from forge.db.connections import release_connection
from forge.errors import Conflict, Invalid, NotFound
from repos.git.names import TAGS, ZERO_ID
from repos.git.objects import Commit, reading
from repos.refs.errors import RefMoved
from repos.refs.models import Via
from repos.refs.queries import current_id
from repos.refs.sources import find_source
from repos.refs.updates import Update
from repos.refs.writing import RefWriter, writing_refs
from repos.releases.models import Release
from repos.repositories.models import Repository, lock_repository


@dataclass(frozen=True)
class Tagging:
    name: str
    target: str
    seen: str  # The tag's id, or ZERO_ID if it is yet to be made.
    commit: Commit
    writer: RefWriter


def commit_for(repository: Repository, tag: str, target: str) -> Commit:
    """The tag's commit. The target counts only while there is no such tag."""
    is_there = current_id(repository, TAGS + tag) != ZERO_ID
    try:
        source = find_source(repository, TAGS + tag if is_there else target)
    except NotFound as error:
        raise Invalid("tag_name" if is_there else "target_commitish", error.message) from None
    release_connection()
    with reading(repository.git) as reader:
        return reader.commit(source.commit_id)


@contextmanager
def tagging_for(caller: Caller, release: Release, via: Via) -> Iterator[Tagging]:
    """The transaction that calls `put_tag` belongs within this block, which holds off pruning."""
    repository = release.repository
    with writing_refs(caller, repository, via) as writer:
        seen = current_id(repository, release.ref_name)
        commit = commit_for(repository, release.tag_name, release.target)
        if seen == ZERO_ID:
            try:
                writer.require_whole(commit.id)
                writer.check_commits(Update(release.ref_name, ZERO_ID, commit.id))
            except Invalid as error:
                raise Invalid("target_commitish", error.message) from None
        yield Tagging(release.ref_name, release.target, seen, commit, writer)


def put_tag(release: Release, tagging: Tagging | None) -> None:
    """Call this with the repository locked. It never moves a tag that exists."""
    if tagging is None or (tagging.name, tagging.target) != (release.ref_name, release.target):
        raise Conflict("This release has changed meanwhile. Look again, then retry.")
    repository, now = release.repository, current_id(release.repository, tagging.name)
    if now == tagging.seen == ZERO_ID:
        update = Update(tagging.name, ZERO_ID, tagging.commit.id)
        verdict = tagging.writer.try_to_move([update])[tagging.name]
        if not verdict.ok:
            raise Invalid("tag_name", f"The tag is refused: {verdict.refusal}.")
    elif now not in (tagging.seen, tagging.commit.id):
        raise RefMoved(tagging.name)
    release.ref_version = lock_repository(repository).ref_version
    # Git accepts time zones that PostgreSQL refuses.
    release.created_at = tagging.commit.committer.date.astimezone(UTC)
