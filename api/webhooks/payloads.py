"""From Forge's events to GitHub's payloads. A feature adds its own here."""

from collections.abc import Iterator

from api.representations.common import JSON
from api.representations.hooks import hook_body
from api.representations.owners import simple_organization, simple_owner
from api.representations.repositories import full_repository
from api.webhooks.models import Hook, Target
from api.webhooks.push_payloads import RefPayloads
from forge.accounts.models import Owner, User
from repos.refs.events import RefsMoved
from repos.repositories.events import (
    RepositoryCreated,
    RepositoryEdited,
    RepositoryEvent,
    VisibilityChanged,
)
from repos.repositories.models import Repository

EVENTS = {
    "push": "a ref has moved",
    "create": "a branch or a tag is made",
    "delete": "a branch or a tag is deleted",
    "repository": "a repository is made or edited, or its visibility changes",
}
SOURCES = (RefsMoved, RepositoryCreated, RepositoryEdited, VisibilityChanged)


def payloads_for(
    event: RepositoryEvent, repository: Repository, *, with_commits: bool
) -> Iterator[tuple[str, str, JSON]]:
    """Yield a name, a key that is unique within the event, and a body."""
    actor = User.objects.get(pk=event.actor_id)
    common = _common(repository, actor)
    match event:
        case RefsMoved():
            builder = RefPayloads(event, repository, actor, common)
            yield from builder.build(with_commits=with_commits)
        case RepositoryCreated():
            yield "repository", "", {"action": "created", **common}
        case RepositoryEdited():
            changes = {event.field: {"from": event.before or None}}
            yield "repository", "", {"action": "edited", "changes": changes, **common}
        case VisibilityChanged():
            repository.is_private = event.is_private  # It may have changed back since.
            action = "privatized" if event.is_private else "publicized"
            yield "repository", "", {"action": action, **_common(repository, actor)}


def ping_payload(hook: Hook, actor: User) -> JSON:
    return {
        "zen": "Written down first, then delivered.",
        "hook_id": hook.pk,
        "hook": hook_body(hook),
        **_common(hook.target, actor),
    }


def _common(target: Target, actor: User) -> JSON:
    common = {"sender": simple_owner(actor)}
    owner = target.owner if isinstance(target, Repository) else target
    if isinstance(target, Repository):
        common["repository"] = full_repository(target)
    if owner.kind == Owner.Kind.ORGANIZATION:
        common["organization"] = simple_organization(owner)
    return common
