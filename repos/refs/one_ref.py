"""Moving a single ref for a page or the API, where a refusal is an error and not a verdict."""

from django.db import transaction

from forge.accounts.models import User
from forge.database import release_connection
from forge.disk import sync_directory
from forge.errors import Conflict, Invalid
from repos.git import graph
from repos.git.layout import objects_kept
from repos.git.names import BRANCHES, TAGS, ZERO_ID
from repos.git.process import GitError
from repos.refs.actions import move_refs
from repos.refs.files import sync_files
from repos.refs.models import Via
from repos.refs.queries import current_ids, likely_bases
from repos.refs.updates import Update
from repos.repositories.models import Repository, count_bytes, lock


class RefMoved(Conflict):
    def __init__(self, name: str) -> None:
        super().__init__(f"{short_name(name)} has changed meanwhile. Look again, then retry.")


class MissingObjects(Invalid):
    def __init__(self, object_id: str) -> None:
        super().__init__("sha", f"The repository lacks {object_id}, or some of its history.")


class Protected(Invalid):
    """A protection rule refuses the change."""


class NotFastForward(Conflict):
    default_message = "Update is not a fast forward"


def short_name(name: str) -> str:
    return name.removeprefix(BRANCHES if name.startswith(BRANCHES) else TAGS)


def current_id(repository: Repository, name: str) -> str:
    return current_ids(repository, [name]).get(name, ZERO_ID)


def point_ref(
    repository: Repository, name: str, *, old: str, new: str, actor: User, via: Via, force: bool
) -> None:
    """Make or move a ref to an object that the repository should already have."""
    release_connection()
    with objects_kept(repository.git):
        require_whole(repository, new)
        kind = graph.object_types(repository.git, [new])[new]
        if name.startswith(BRANCHES) and kind != "commit":
            raise Invalid("sha", f"A branch must point at a commit, not a {kind}.")
        # As in a push, only a branch that moves to a descendant is not forced.
        forced = old not in (ZERO_ID, new) and not (
            name.startswith(BRANCHES) and graph.fast_forwards(repository.git, [(old, new)])
        )
        if forced and not force:
            raise NotFastForward
        # The objects may be those of a push that died just before it synced them.
        sync_directory(repository.git.path / "objects" / "pack")
        swap_ref(repository, Update(name, old, new, forced), actor=actor, via=via)


def require_whole(repository: Repository, object_id: str) -> None:
    """Pruning may have taken some of what no ref reaches. The caller holds `objects_kept`."""
    known = likely_bases(repository)
    release_connection()
    try:
        graph.check_connected(repository.git, [object_id], known=known)
    except GitError:
        raise MissingObjects(object_id) from None


def swap_ref(
    repository: Repository, update: Update, *, actor: User, via: Via, added_bytes: int = 0
) -> None:
    """Unlike a push, this minds a ref that someone else has already put where it was to go."""
    # If the database has gone back in time, raising its version must not hide that.
    sync_files(repository)
    with transaction.atomic():
        if current_id(lock(repository), update.name) != update.old:
            raise RefMoved(update.name)
        verdict = move_refs(repository, [update], actor=actor, via=via)[update.name]
        if not verdict.ok:
            name = short_name(update.name).encode(errors="replace").decode()
            if verdict.is_protected:
                raise Protected("ref", f"{name[:100]} is a {verdict.refusal}.")
            raise Invalid("ref", f"{name[:100]} is refused: {verdict.refusal}.")
        if added_bytes:
            count_bytes(repository, added_bytes)
