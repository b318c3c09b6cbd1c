"""The steps that every change of an issue shares: locking, checking rights, and its event."""

from typing import Any

from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from forge.accounts.callers import Caller
from forge.accounts.models import User
from forge.db.prepared import prepared_models
from forge.errors import NotFound
from forge.outbox.events import publish
from forge.outbox.models import Event
from repos.issues.access import Rights
from repos.issues.events import IssueChanged, snapshot
from repos.issues.models import Issue
from repos.repositories.access import require_unarchived
from repos.repositories.models import Repository, lock_repository

ACROSS_REPOSITORIES_LOCK = int.from_bytes(b"issues")  # Any key that no other advisory lock has.


def lock_rights(caller: Caller, repository: Repository) -> Rights:
    """Begin a write: lock the repository, and return the caller's rights as they now stand.

    The lock also keeps a label or a milestone from being deleted while an issue is given it.
    """
    return Rights.now(caller, lock_repository(repository))


def lock_issue_for(caller: Caller, issue: Issue) -> Rights:
    """As `lock_rights`, and lock the issue too."""
    rights = lock_rights(caller, issue.repository)
    _lock_and_refresh(issue)
    return rights.over(issue)


def lock_issue(issue: Issue) -> None:
    """Lock an issue that is not archived, without checking anyone's rights."""
    require_unarchived(lock_repository(issue.repository))
    _lock_and_refresh(issue)


def lock_across_repositories() -> None:
    """Begin a change that may reach several repositories: a transfer, a deletion, a sub-issue.

    The order of locks is this one, then `lock_repositories`, then issues. It is one for the whole
    site, since a tree of issues spans owners once one of its repositories has been transferred.
    SQLite has only one writer anyway.
    """
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [ACROSS_REPOSITORIES_LOCK])


def lock_repositories(*ids: int | None) -> dict[int, Repository]:
    """In the order of their ids, so that two transactions never wait for each other."""
    return {row.pk: row for row in _locked([each for each in ids if each])}


@prepared_models(locks=True)
def _locked(ids: list[int]) -> QuerySet[Repository]:
    return Repository.objects.filter(pk__in=ids).order_by("pk").select_for_update(no_key=True)


def _lock_and_refresh(issue: Issue) -> None:
    repository = issue.repository
    still_there = Issue.objects.select_for_update(no_key=True).filter(repository=repository)
    try:
        issue.refresh_from_db(from_queryset=still_there)
    except Issue.DoesNotExist:
        raise NotFound("This issue has just been transferred or deleted.") from None
    issue.repository = repository


def touch(issue: Issue) -> None:
    issue.updated_at = timezone.now()
    issue.save()


def announce(
    issue: Issue, action: str, actor: User, mentioned: list[int] | None = None, **details: Any
) -> Event:
    return publish(
        IssueChanged(
            issue.repository_id,
            actor.pk,
            issue.pk,
            action,
            snapshot(issue),
            mentioned or [],
            details,
        )
    )
