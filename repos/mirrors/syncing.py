"""One sync of a mirror, in either direction, and what is recorded of it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta

import structlog
from django.conf import settings
from django.db import OperationalError, transaction
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.utils import timezone

from forge.accounts.callers import Caller
from forge.accounts.placeholders import is_placeholder
from forge.db.connections import release_connection
from forge.errors import NotFound
from forge.mail.sending import send_mail
from forge.storage.failures import as_no_room
from repos.git.names import QUEUE_BRANCHES, ZERO_ID
from repos.imports.credentials import Credentials
from repos.imports.history import FOLDERS
from repos.imports.models import Cause
from repos.imports.packs import transferring
from repos.imports.runner import as_failure
from repos.imports.steps import MAX_NOTES, MAX_TEXT_LENGTH, Failure, Superseded, Trouble, Wait
from repos.mirrors.models import Direction, Mirror
from repos.repositories.access import role_holders
from repos.repositories.models import Repository, Role, lock_repository

log = structlog.get_logger(__name__)

RETRY_AFTER_SECONDS = (10, 60, 300, 900, 3600)
TROUBLES_TO_TELL = 3
STOPPED = (
    "The repository has been {}, so this mirror has stopped. "
    "If it should go on, replace its credentials, with none if it needs none."
)


def is_mirrored(name: str) -> bool:
    """Pull requests' refs, the merge queue's branches and Forge's own refs never travel."""
    return name.startswith(FOLDERS) and not name.startswith(QUEUE_BRANCHES)


def active_mirrors() -> QuerySet[Mirror]:
    mirrors = Mirror.objects.filter(repository__deleted_at=None)
    return mirrors.exclude(direction=Direction.PULL, repository__archived_at__isnull=False)


class Sync:
    """A mirror belongs to its repository, as a hook does, and outlasts its creator's access."""

    is_due_to_report = False

    def __init__(self, mirror: Mirror) -> None:
        self.job, self.repository = mirror, mirror.repository
        self.caller = Caller.system(mirror.creator)
        self.credentials = Credentials()
        self.notes: list[str] = []
        self.ref_version = self.repository.ref_version

    def report(self, activity: str, done: int = 0, total: int = 0) -> None:
        """A mirror shows no progress."""

    def note(self, text: str) -> None:
        if len(self.notes) < MAX_NOTES:
            self.notes.append(self.storable(text))

    def storable(self, text: str) -> str:
        text = self.credentials.struck_from(text)[:MAX_TEXT_LENGTH]
        return "".join(each if each.isprintable() else " " for each in text)

    def tips(self) -> dict[str, str]:
        refs = dict(self.repository.refs.values_list("name", "sha"))
        release_connection()
        return {name: sha for name, sha in refs.items() if is_mirrored(name)}

    def may_overwrite(self, name: str, sha: str) -> bool:
        """Whether a ref of the copy is where this mirror put it, or has been given up."""
        return sha in (self.job.written.get(name, ZERO_ID), self.job.to_overwrite.get(name))

    def settle(self, original: Mapping[str, str], copy: Mapping[str, str]) -> None:
        """Remember where the two sides agree. Call this within `recording`."""
        mirror, kept = self.job, {}
        for name in {*original, *copy, *mirror.written}:
            if (sha := copy.get(name, ZERO_ID)) != original.get(name, ZERO_ID):
                if not self.may_overwrite(name, sha):
                    kept[name] = sha
            elif sha == ZERO_ID:
                mirror.written.pop(name, None)
            else:
                mirror.written[name] = sha
        mirror.kept = kept
        mirror.save(update_fields=["written", "kept"])

    def require_wanted(self) -> None:
        """A mirror that was given for one owner, or for public code, is not given for any other."""
        mirror = self.job
        active = active_mirrors().filter(pk=mirror.pk)
        now = active.values_list("repository__owner", "repository__is_private").first()
        release_connection()
        if now is None:
            raise Superseded
        owner_id, is_private = now
        if owner_id != mirror.owner_key:
            raise Failure(Cause.ACCESS, STOPPED.format("transferred"))
        if is_private and not (mirror.was_private or mirror.is_pull):
            raise Failure(Cause.ACCESS, STOPPED.format("made private"))

    @contextmanager
    def recording(self) -> Iterator[Repository]:
        """A transaction, with the repository locked. It raises if the mirror has gone."""
        with transaction.atomic():
            try:
                repository = lock_repository(self.repository)
            except NotFound:
                raise Superseded from None
            if not active_mirrors().filter(pk=self.job.pk).exists():
                raise Superseded
            yield repository
        release_connection()


def sync(mirror: Mirror, work: Callable[[Sync], None]) -> None:
    run = Sync(mirror)
    try:
        try:
            run.require_wanted()
            run.credentials = Credentials.decrypted(mirror.encrypted_credentials)
            with transferring(run.require_wanted):
                work(run)
        except Superseded:
            raise
        except Exception as error:
            if isinstance(error, OperationalError) and not as_no_room(error):
                raise  # The outbox tries again until the database is back.
            _record(run, error if isinstance(error, Wait) else as_failure(error))
        else:
            _record(run, None)
    except Superseded:  # If it is only paused or its repository deleted, it goes on afterwards.
        Mirror.objects.filter(pk=mirror.pk).update(next_at=timezone.now())


def show_failures(locked: Repository) -> None:
    is_failing = locked.mirrors.filter(has_told=True).exists()
    Repository.objects.filter(pk=locked.pk).update(has_failing_mirror=is_failing)


def _record(run: Sync, failure: Exception | None) -> None:
    now, began_with = timezone.now(), run.job
    with run.recording() as repository:
        mirror = repository.mirrors.defer("written").get(pk=began_with.pk)
        mirror.answered, mirror.notes = began_with.asked, run.notes
        mirror.ref_version = run.ref_version
        mirror.next_at = now + timedelta(minutes=mirror.interval_minutes)
        # Leave to overwrite a ref lasts until that is done, or the ref has moved.
        mirror.to_overwrite = {
            name: sha
            for name, sha in mirror.to_overwrite.items()
            if name not in began_with.to_overwrite or isinstance(failure, Trouble | Wait)
        }
        if failure is None:
            mirror.synced_at = now
            mirror.failures, mirror.error, mirror.has_told = 0, "", False
        else:
            mirror.failures, mirror.error = mirror.failures + 1, run.storable(str(failure))
            if not mirror.is_pull:  # An import's words are for a host that is read from.
                mirror.error = mirror.error.replace("he source", "he target")
            if isinstance(failure, Wait):
                mirror.next_at = failure.until
            elif isinstance(failure, Trouble):
                with suppress(IndexError):
                    retry = now + timedelta(seconds=RETRY_AFTER_SECONDS[mirror.failures - 1])
                    mirror.next_at = min(mirror.next_at, retry)
            may_pass = isinstance(failure, Trouble | Wait) and mirror.failures < TROUBLES_TO_TELL
            if not (may_pass or mirror.has_told):
                mirror.has_told = True
                _tell(mirror)
            log.warning("a mirror failed", mirror=mirror.pk, error=mirror.error)
        mirror.save()
        show_failures(repository)


def _tell(mirror: Mirror) -> None:
    """Once, until it has worked again."""
    context = {"mirror": mirror, "url": settings.FORGE_URL + mirror.get_absolute_url()}
    body = render_to_string("mirrors/failing.txt", context)
    admins = role_holders(mirror.repository, Role.ADMIN).filter(is_active=True)
    for address in admins.order_by("email").values_list("email", flat=True):
        if not is_placeholder(address):
            send_mail(address, f"A mirror of {mirror.repository} is failing", body)
