"""Adding, changing and removing a mirror, and asking for a sync."""

from collections.abc import Mapping
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from forge.accounts import audit
from forge.accounts.callers import Caller
from forge.errors import Conflict, Forbidden, Invalid
from forge.outbox.events import publish
from repos.imports.addresses import clean_url
from repos.imports.credentials import Credentials
from repos.mirrors.consumers import queue_sync
from repos.mirrors.models import (
    MAX_INTERVAL_MINUTES,
    MIN_INTERVAL_MINUTES,
    USUAL_INTERVAL_MINUTES,
    Direction,
    Mirror,
)
from repos.mirrors.queries import mirror_in
from repos.mirrors.syncing import show_failures
from repos.refs.protection.queries import rules_in_force
from repos.repositories.access import controls, lock_for, require_unarchived
from repos.repositories.actions import save_changed
from repos.repositories.events import RepositoryEdited
from repos.repositories.models import Repository, Role

MAX_MIRRORS = 5


def add_mirror(
    caller: Caller,
    repository: Repository,
    *,
    direction: str,
    url: str,
    username: str = "",
    token: str = "",
    interval_minutes: int = USUAL_INTERVAL_MINUTES,
) -> Mirror:
    """Credentials given apart win over those in the URL."""
    actor = caller.require()
    url, pasted = clean_url(url)
    given = Credentials.clean(username, token)
    credentials = Credentials(given.username or pasted.username, given.token or pasted.token)
    with transaction.atomic():
        repository = lock_for(caller, repository, Role.ADMIN)
        _require_new(repository, url)
        if direction == Direction.PULL:
            _require_may_pull(caller, repository)
            _set_source(caller, repository, url)
        mirror = repository.mirrors.create(
            direction=direction,
            url=url,
            encrypted_credentials=credentials.encrypted,
            creator=actor,
            owner_key=repository.owner_id,
            was_private=repository.is_private,
            interval_minutes=_clean_interval(interval_minutes),
        )
        _record("add_mirror", caller, mirror)
        queue_sync(mirror)
    return mirror


@transaction.atomic
def change_mirror(
    caller: Caller,
    mirror: Mirror,
    *,
    interval_minutes: int | None = None,
    username: str = "",
    token: str | None = None,
) -> Mirror:
    """An empty token erases the credentials. The URL is fixed, so they never go anywhere else."""
    mirror = _lock(caller, mirror)
    if username and token is None:
        raise Invalid("token", "Give the token again with the user name.")
    if interval_minutes is not None:
        mirror.interval_minutes = _clean_interval(interval_minutes)
        soon = timezone.now() + timedelta(minutes=interval_minutes)
        mirror.next_at = mirror.next_at and min(mirror.next_at, soon)
        mirror.save(update_fields=["interval_minutes", "next_at"])
        _record("change_mirror", caller, mirror, interval_minutes=interval_minutes)
    if token is not None:
        mirror.encrypted_credentials = Credentials.clean(username, token).encrypted
        repository = mirror.repository
        if mirror.is_pull and mirror.owner_key != repository.owner_id:
            _require_may_pass_rules(caller, repository, "token")
        mirror.owner_key, mirror.was_private = repository.owner_id, repository.is_private
        mirror.save(update_fields=["encrypted_credentials", "owner_key", "was_private"])
        _record("change_mirror", caller, mirror, credentials="replaced" if token else "erased")
        queue_sync(mirror)
    return mirror


@transaction.atomic
def sync_mirror(
    caller: Caller, mirror: Mirror, overwrite: Mapping[str, str] | None = None
) -> Mirror:
    """`overwrite` gives up kept refs, each only while it is still at the id that was seen."""
    mirror = _lock(caller, mirror)
    if mirror.is_pull:
        require_unarchived(mirror.repository)
    new = {n: id for n, id in (overwrite or {}).items() if mirror.to_overwrite.get(n) != id}
    for name, sha in new.items():
        if mirror.kept.get(name) != sha:
            raise Conflict(f"{name[:200]!r} is no longer kept at that commit. Look at it again.")
    if new:
        mirror.to_overwrite |= new
        mirror.save(update_fields=["to_overwrite"])
        _record("overwrite_mirror", caller, mirror, refs=" ".join(new)[:1000])
    queue_sync(mirror)
    return mirror


@transaction.atomic
def remove_mirror(caller: Caller, mirror: Mirror) -> None:
    """Both sides keep what they have. A pull mirror becomes an ordinary repository."""
    mirror = _lock(caller, mirror)
    _record("remove_mirror", caller, mirror)
    mirror.delete()
    if mirror.is_pull:
        _set_source(caller, mirror.repository, "")
    show_failures(mirror.repository)


def _lock(caller: Caller, mirror: Mirror) -> Mirror:
    """The repository's lock covers its mirrors."""
    return mirror_in(lock_for(caller, mirror.repository, Role.ADMIN), mirror.pk)


def _set_source(caller: Caller, locked: Repository, url: str) -> None:
    before, locked.mirror_url = locked.mirror_url, url
    save_changed(locked)
    publish(RepositoryEdited(locked.pk, caller.require().pk, "mirror_url", before))


def _require_new(repository: Repository, url: str) -> None:
    def plain(text: str) -> str:
        return text.lower().removesuffix(".git")

    others = [plain(each) for each in repository.mirrors.values_list("url", flat=True)]
    if plain(url) == plain(repository.clone_url):
        raise Invalid("url", "That is this repository itself.")
    if plain(url) in others:
        raise Invalid("url", "This repository already has a mirror with that URL.")
    if len(others) >= MAX_MIRRORS:
        raise Conflict(f"A repository has at most {MAX_MIRRORS} mirrors. Remove one first.")


def _require_may_pull(caller: Caller, repository: Repository) -> None:
    require_unarchived(repository)
    if repository.mirror_url:
        raise Invalid("direction", f"It already pulls from {repository.mirror_url}.")
    if caller.was_refused("workflow"):
        raise Forbidden("A pull mirror can change workflows, and so needs the `workflow` scope.")
    _require_may_pass_rules(caller, repository, "direction")


def _require_may_pass_rules(caller: Caller, repository: Repository, field: str) -> None:
    """What a mirror brings passes no rule, so it is for those who could lift the rules."""
    is_ruled = any(rule.organization_id for rule in rules_in_force(repository))
    if is_ruled and not controls(caller, repository.owner):
        message = f"Rulesets of {repository.owner} cover it, so only an owner can make it a mirror."
        raise Invalid(field, message)


def _clean_interval(minutes: int) -> int:
    if not MIN_INTERVAL_MINUTES <= minutes <= MAX_INTERVAL_MINUTES:
        message = f"Give from {MIN_INTERVAL_MINUTES} to {MAX_INTERVAL_MINUTES:,} minutes."
        raise Invalid("interval_minutes", message)
    return minutes


def _record(verb: str, caller: Caller, mirror: Mirror, **details: object) -> None:
    details |= {"direction": mirror.direction, "url": mirror.url}
    audit.record(f"repository.{verb}", mirror.repository, actor=caller.require(), **details)
