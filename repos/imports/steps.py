"""What a step of an import is, and what it has to work with."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from django.db import transaction
from django.utils import timezone

from forge.accounts.callers import Caller
from forge.db.connections import release_connection
from forge.errors import Forbidden, NotFound
from repos.imports.credentials import Credentials
from repos.imports.models import Cause, Import, State
from repos.repositories.access import require_unarchived, role_of
from repos.repositories.models import Repository, Role, lock_repository

REPORT_SECONDS = 0.5
MAX_WAIT_SECONDS = 3700  # GitHub's rate limits last an hour.
MAX_NOTES = 200
MAX_TEXT_LENGTH = 1000
ARCHIVING = "archiving"  # The one step that may find the repository archived.


@dataclass(frozen=True)
class Step:
    """`work` yields wherever it may be set aside, and is later called afresh to go on from its
    cursor. It may also be killed anywhere, and may be called again after it has finished."""

    name: str  # It is stored, and must never change.
    label: str
    work: Callable[["Run"], Iterator[None]]


class Failure(Exception):
    """The import stops until a person retries it. The text names the cause and the remedy."""

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause = cause


class Trouble(Failure):
    """It may pass, so the step is tried a few more times first. So is a step that lets an
    `outbound.CallFailed` through, unless the address, TLS or the size was at fault."""


class Wait(Exception):
    """Give up the thread, and go on from the cursor at that time. This is no failure."""

    def __init__(self, until: datetime, reason: str) -> None:
        super().__init__(reason)
        self.until = until


class Superseded(Exception):
    """The import has been abandoned, or another worker has taken it over."""


class Run:
    """One turn of a worker at an import."""

    def __init__(self, job: Import) -> None:
        self.job = job
        self.repository = job.repository
        self.actor = job.creator
        self.credentials = Credentials()
        self._reported_at = 0.0

    @cached_property
    def caller(self) -> Caller:
        return Caller.restore(self.job.caller)

    @contextmanager
    def checkpoint(self, **cursor: Any) -> Iterator[Repository]:
        """A transaction for a step's writes, which yields the locked repository.

        With them it stores these changes to `job.cursor`, and `job.learnt` and the notes.
        """
        job = self.job
        with transaction.atomic():
            try:
                repository = lock_repository(self.repository)
            except NotFound:
                raise Superseded from None
            self.store()
            if role_of(self.caller.renewed(), repository) < Role.WRITE:
                raise Forbidden(f"{self.actor} may no longer write to {repository}.")
            if job.step != ARCHIVING:
                require_unarchived(repository)
            yield repository
            if job.cursor | cursor != job.cursor:
                job.cursor, job.failures = job.cursor | cursor, 0
            if not job.failures:
                job.cause = job.error = ""
            self.store("step", "cursor", "learnt", "notes", "failures", "cause", "error")
            self.store("activity", "done", "total")
        self.repository.refresh_from_db()
        release_connection()

    def report(self, activity: str, done: int = 0, total: int = 0) -> None:
        """Say how the step is going. This is cheap enough to call for every chunk."""
        self.job.activity, self.job.done, self.job.total = self.storable(activity), done, total
        if self.is_due_to_report:
            self._reported_at = time.monotonic()
            self.store("activity", "done", "total")
            release_connection()

    @property
    def is_due_to_report(self) -> bool:
        return time.monotonic() - self._reported_at >= REPORT_SECONDS

    def note(self, text: str) -> None:
        """Tell of something that is left out. The next checkpoint stores it."""
        notes = self.job.notes
        text = self.storable(text) if len(notes) < MAX_NOTES else "More was left out than is shown."
        if text not in notes:
            notes.append(text)

    def store(self, *fields: str) -> None:
        job = self.job
        ours = Import.objects.filter(pk=job.pk, turn=job.turn, state=State.RUNNING)
        values = {field: getattr(job, field) for field in fields}
        if not ours.update(updated_at=timezone.now(), **values):
            raise Superseded

    def storable(self, text: str) -> str:
        text = self.credentials.struck_from(text)[:MAX_TEXT_LENGTH]
        return "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)
