"""A fork is a copy. Its row appears only when its objects are durable, and with all its refs."""

from django.db import transaction

from forge.accounts.models import Owner, User
from forge.admission.lane import Claimant
from forge.admission.lanes import admit
from forge.database import release_connection
from forge.errors import Invalid
from forge.outbox.events import publish
from repos.git import copies, layout
from repos.git.names import BRANCHES, TAGS, ZERO_ID
from repos.git.process import OPEN_GATE, gated
from repos.refs.actions import move_refs
from repos.refs.models import Via, under
from repos.refs.queries import default_ref
from repos.refs.updates import Update
from repos.repositories.actions import NAME_IS_TAKEN, add_repository, clean_name, new_directory
from repos.repositories.events import RepositoryForked
from repos.repositories.models import Repository, lock


def fork_repository(
    parent: Repository,
    owner: Owner,
    name: str = "",
    *,
    actor: User,
    description: str | None = None,
    default_branch_only: bool = False,
) -> Repository:
    fork = Repository(
        owner=owner,
        name=clean_name(name or parent.name),
        description=parent.description if description is None else description,
        default_branch=parent.default_branch,
        parent=parent,
    )
    # The constraint decides in the end. This spares a copy that would be thrown away.
    if owner.repositories.filter(name__lower=fork.name.lower(), deleted_at=None).exists():
        raise Invalid("name", NAME_IS_TAKEN, "custom")
    with admit("fork", Claimant(actor.login)), layout.objects_kept(parent.git) as source:
        refs = _refs(parent, default_branch_only)
        release_connection()
        with (
            gated(OPEN_GATE),
            copies.packed(source, set(refs.values())) as files,
            new_directory(fork),
        ):
            copies.move_in(files, fork.git)
            fork.size_bytes = layout.size_in_bytes(fork.git)
            _add(fork, parent, refs, actor)
    fork.refresh_from_db()
    return fork


def _refs(parent: Repository, default_branch_only: bool) -> dict[str, str]:
    refs = parent.refs.filter(under(BRANCHES) | under(TAGS)).order_by("name")
    if default_branch_only:
        refs = refs.filter(name=default_ref(parent))
    return dict(refs.values_list("name", "sha"))


@transaction.atomic
def _add(fork: Repository, parent: Repository, refs: dict[str, str], actor: User) -> None:
    fork.is_private = lock(parent).is_private
    add_repository(fork, actor=actor)
    updates = [Update(name, ZERO_ID, sha) for name, sha in refs.items()]
    move_refs(fork, updates, actor=actor, via=Via.FORK)
    publish(RepositoryForked(parent.pk, actor.pk, fork.pk))
