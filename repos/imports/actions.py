"""Starting an import, retrying it, catching up with its source and abandoning it."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.utils import timezone

from forge.accounts import audit
from forge.accounts.callers import Caller
from forge.accounts.models import Owner, User
from forge.accounts.names import answers_to
from forge.errors import Conflict, Invalid, NotFound
from forge.storage.room import require_room
from repos.imports.addresses import clean_url, name_in
from repos.imports.announcing import announce_moves
from repos.imports.consumers import queue_turn
from repos.imports.credentials import Credentials
from repos.imports.github.remapping import credit_to
from repos.imports.github.users import check_users
from repos.imports.models import Import, Kind, State
from repos.imports.plans import PLANS, can_correct_url, can_skip
from repos.imports.report import PARTS
from repos.imports.steps import ARCHIVING
from repos.repositories.access import lock_for, require_can_create, require_role, require_unarchived
from repos.repositories.actions import NAME_IS_TAKEN, clean_name, new_directory, save_under_name
from repos.repositories.grants import let_creator_administer
from repos.repositories.models import Repository, Role

MAX_RUNNING_FOR_ONE = 5


def start_import(
    caller: Caller,
    owner: Owner,
    name: str,
    *,
    url: str,
    is_private: bool,
    description: str = "",
    kind: str = Kind.GIT,
    username: str = "",
    token: str = "",
    options: Mapping[str, Any] | None = None,
) -> Import:
    """With no name, the source's is taken. Credentials given apart win over those in the URL."""
    actor = caller.require()
    url, pasted = clean_url(url)
    given = Credentials.clean(username, token)
    credentials = Credentials(given.username or pasted.username, given.token or pasted.token)
    repository = Repository(
        owner=owner,
        name=clean_name(name.strip() or name_in(url)),
        is_private=is_private,
        description=description,
        is_importing=True,
    )
    require_room()
    with new_directory(repository), transaction.atomic():
        require_can_create(caller.renewed(), owner)
        _require_under_limit(caller)
        save_under_name(repository, NAME_IS_TAKEN)
        let_creator_administer(caller, repository)
        job = Import.objects.create(
            repository=repository,
            creator=actor,
            caller=caller.stored(),
            kind=kind,
            url=url,
            encrypted_credentials=credentials.encrypted,
            options=dict(options or {}),
            can_catch_up=True,
        )
        audit.record("repository.import", repository, actor=actor, source=url)
        queue_turn(repository.pk)
    return job


@transaction.atomic
def retry_import(
    caller: Caller,
    job: Import,
    *,
    username: str = "",
    token: str = "",
    url: str = "",
    skip: bool = False,
) -> Import:
    """Go on from where it failed, or after that step. Its old credentials were erased then."""
    job = _lock_import(caller, job)
    if job.state != State.FAILED:
        raise Conflict(f"Only a failed import can be retried, and this one is {job.state}.")
    url, pasted = clean_url(url) if url.strip() else (job.url, Credentials())
    if skip:
        _skip_step(job)
    if url != job.url:
        if not can_correct_url(job):
            raise Invalid("url", f"Data has come from {job.url}. Import another URL afresh.")
        job.url, job.step, job.cursor, job.learnt, job.notes = url, "", {}, {}, []
        job.tallies.all().delete()
        job.left_behind.all().delete()
        audit.record("repository.import", job.repository, actor=caller.require(), source=url)
    return _run(caller, job, username or pasted.username, token or pasted.token)


@transaction.atomic
def catch_up(
    caller: Caller, job: Import, *, username: str = "", token: str = "", full: bool = False
) -> Import:
    """Bring what the source has changed. `full` also reads what it does not list as changed."""
    job = _lock_import(caller, job)
    if job.state != State.DONE:
        raise Conflict(f"Only a finished import can catch up, and this one is {job.state}.")
    if not job.can_catch_up:
        raise Conflict(
            "An earlier version of Forge made this import, and kept no record of what came. "
            "Import the source again under another name."
        )
    require_room()
    job.round, job.step, job.cursor = job.round + 1, "", {}
    if full:
        job.learnt.pop("since", None)
    job.left_behind.filter(kind=PARTS).delete()
    audit.record("repository.import", job.repository, actor=caller.require(), source=job.url)
    return _run(caller, job, username, token)


@transaction.atomic
def map_authors(caller: Caller, job: Import, users: Mapping[str, User]) -> Import:
    """Add to the mapping. What those names have written so far becomes their accounts'."""
    job = _lock_import(caller, job)
    if job.state == State.RUNNING:
        raise Conflict("Authors can be added once the import has stopped running.")
    mapped = job.options.get("users", {})
    for name in users.keys() & mapped.keys():
        if not answers_to(users[name], mapped[name]):
            raise Invalid("users", f"{name} is mapped to {mapped[name]}, which cannot be changed.")
    new = {name: user for name, user in users.items() if name not in mapped}
    if logins := check_users(caller, new):
        job.options["users"] = mapped | logins
        job.save(update_fields=["options"])
        credit_to(job, new)
        pairs = ", ".join(f"{name}={login}" for name, login in logins.items())
        audit.record("repository.map_authors", job.repository, actor=caller.require(), names=pairs)
    return job


def _skip_step(job: Import) -> None:
    if not can_skip(job):
        raise Invalid("skip", "An import cannot finish without the step that failed.")
    plan = PLANS[job.kind]
    at = [step.name for step in plan].index(job.step)
    why = f"It was skipped after this error, and catching up tries it again. {job.error}"
    job.left_behind.update_or_create(kind=PARTS, what=plan[at].label, defaults={"why": why})
    job.step, job.cursor = plan[at + 1].name, {}


def _run(caller: Caller, job: Import, username: str, token: str) -> Import:
    _require_under_limit(caller)
    if job.step != ARCHIVING:
        require_unarchived(job.repository)
    job.creator, job.caller = caller.require(), caller.stored()
    job.encrypted_credentials = Credentials.clean(username, token).encrypted
    job.state, job.failures, job.cause, job.error = State.RUNNING, 0, "", ""
    job.updated_at = timezone.now()
    job.save()
    queue_turn(job.repository_id)
    return job


@transaction.atomic
def abandon_import(caller: Caller, job: Import) -> None:
    """The name is free at once, and all that has come so far is purged. Catching up only stops."""
    actor = caller.require()
    job = _lock_import(caller, job)
    if job.state == State.DONE:
        raise Conflict("This import has finished. Delete the repository in its settings instead.")
    if job.is_catching_up:
        why = "It was stopped before its end, so the counts may be out of date. Catch up again."
        job.left_behind.update_or_create(kind=PARTS, what="Catching up", defaults={"why": why})
        job.state, job.encrypted_credentials, job.not_before = State.DONE, b"", None
        job.turn, job.activity, job.cause, job.error = job.turn + 1, "", "", ""
        job.done = job.total = 0
        announce_moves(job, job.repository)
        job.save()
        return
    rows = Repository.objects.filter(pk=job.repository_id)
    rows.update(deleted_at=timezone.now(), is_purging=True)
    audit.record("repository.abandon_import", job.repository, actor=actor)
    job.delete()


def _lock_import(caller: Caller, job: Import) -> Import:
    """It is for the repository's administrators, with any token that may write there."""
    repository = lock_for(caller, job.repository, Role.WRITE)
    require_role(caller.with_every_scope(), repository, Role.ADMIN)
    if found := Import.objects.select_for_update(no_key=True).filter(pk=job.pk).first():
        return found
    raise NotFound


def _require_under_limit(caller: Caller) -> None:
    """An administrator of the site may queue a whole organisation."""
    if caller.is_admin:
        return
    actor = caller.require()
    User.objects.select_for_update(no_key=True).get(pk=actor.pk)
    if Import.objects.filter(creator=actor, state=State.RUNNING).count() >= MAX_RUNNING_FOR_ONE:
        raise Conflict(
            f"You have {MAX_RUNNING_FOR_ONE} imports running, which is the limit. "
            "Wait for one to end, or abandon one."
        )
