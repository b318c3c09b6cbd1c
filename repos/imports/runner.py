"""Works through an import's steps, a turn at a time."""

import time
from contextlib import suppress
from copy import deepcopy
from datetime import timedelta

import structlog
from cryptography.fernet import InvalidToken
from django.db import OperationalError, transaction
from django.utils import timezone

from forge import outbound
from forge.db.connections import release_connection
from forge.errors import Forbidden, Refusal, TooLarge, TryLater, Unauthenticated
from forge.outbox.events import publish
from forge.storage.failures import as_no_room
from repos.imports.announcing import announce_moves
from repos.imports.credentials import Credentials
from repos.imports.models import Cause, Import, State
from repos.imports.plans import PLANS
from repos.imports.report import explain_differences
from repos.imports.steps import Failure, Run, Superseded, Trouble, Wait
from repos.repositories.events import RepositoryCreated
from repos.search.consumers import index_later

log = structlog.get_logger(__name__)

TURN_SECONDS = 10
RETRY_AFTER_SECONDS = (1, 5, 15, 60, 180, 600)
LASTING_CAUSES: dict[type[Exception], Cause] = {
    outbound.Blocked: Cause.ADDRESS,
    outbound.Untrusted: Cause.TLS,
    outbound.ReplyTooLarge: Cause.TOO_LARGE,
    TooLarge: Cause.TOO_LARGE,
}


def take_turn(repository_id: int) -> bool:
    """Return whether there is more to do at once."""
    if (job := _claim(repository_id)) is None:
        return False
    run = Run(job)
    with suppress(Superseded):
        try:
            return _work(run)
        except Superseded:
            # If only its repository was deleted, the import is still ours to end.
            _set_back(run, Failure(Cause.SERVER, "The repository was deleted during its import."))
        except Wait as wait:
            job.not_before, job.activity = wait.until, run.storable(str(wait))
            run.store("not_before", "activity")
        except Exception as error:
            if isinstance(error, OperationalError) and not as_no_room(error):
                raise  # The outbox tries again until the database is back.
            _set_back(run, as_failure(error))
    return False


@transaction.atomic
def _claim(repository_id: int) -> Import | None:
    due = Import.objects.filter(repository=repository_id, state=State.RUNNING, not_before=None)
    if job := due.select_for_update(no_key=True).first():
        job.turn += 1
        job.save(update_fields=["turn"])
    return job


def _work(run: Run) -> bool:
    job, ends_at = run.job, time.monotonic() + TURN_SECONDS
    run.credentials = Credentials.decrypted(job.encrypted_credentials)
    plan = PLANS[job.kind]
    for step in plan[[each.name for each in plan].index(job.step) if job.step else 0 :]:
        is_new = job.step != step.name
        with run.checkpoint():
            if is_new:
                job.step, job.cursor, job.failures = step.name, {}, 0
                job.activity, job.done, job.total = "", 0, 0
        if is_new and time.monotonic() > ends_at:
            return True
        before = deepcopy(job.cursor)
        for _ in step.work(run):
            release_connection()
            # A step that has stored nothing new would only do the same again.
            if time.monotonic() > ends_at and job.cursor != before:
                with run.checkpoint():
                    return True
    _finish(run)
    return False


@transaction.atomic
def _finish(run: Run) -> None:
    job = run.job
    with run.checkpoint() as repository:
        job.activity, job.done, job.total, job.failures = "", 0, 0, 0
        explain_differences(job)
        if repository.is_importing:
            repository.is_importing = False
            repository.save(update_fields=["is_importing"])
            publish(RepositoryCreated(repository.pk, run.actor.pk))
        announce_moves(job, repository)
        index_later(repository)
    job.state, job.encrypted_credentials = State.DONE, b""
    run.store("state", "encrypted_credentials")


def _set_back(run: Run, failure: Failure) -> None:
    job = run.job
    job.cause, job.error = failure.cause, run.storable(str(failure))
    if isinstance(failure, Trouble) and job.failures < len(RETRY_AFTER_SECONDS):
        job.not_before = timezone.now() + timedelta(seconds=RETRY_AFTER_SECONDS[job.failures])
        outcome = ["not_before"]
    else:
        job.state, job.encrypted_credentials = State.FAILED, b""
        outcome = ["state", "encrypted_credentials"]
    job.failures += 1
    run.store("failures", "cause", "error", *outcome)
    log.warning("an import failed", cause=job.cause, error=job.error, state=job.state)


def as_failure(error: Exception) -> Failure:
    if isinstance(error, Failure):
        return error
    if no_room := as_no_room(error):
        return Failure(Cause.DISK, no_room.message)
    for kind, cause in LASTING_CAUSES.items():
        if isinstance(error, kind):
            return Failure(cause, str(error))
    match error:
        case outbound.TimedOut():
            return Trouble(Cause.TIMEOUT, str(error))
        case outbound.CallFailed():
            return Trouble(Cause.UNREACHABLE, str(error).replace("receiver", "source"))
        case TryLater():
            return Trouble(Cause.SERVER, error.message)
        case Unauthenticated() | Forbidden():
            return Failure(Cause.ACCESS, f"{error.message} Someone with access can retry it.")
        case Refusal():
            return Failure(Cause.SERVER, error.message)
        case InvalidToken():
            return Failure(Cause.CREDENTIALS, "The site's key has changed. Give them again.")
    log.error("an import met an unforeseen error", exc_info=error)
    return Trouble(Cause.SERVER, "Forge could not go on. The cause is in the server's log.")
