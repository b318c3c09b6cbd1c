"""Deletes the attachments that no text links to.

A link works from anywhere on the site, so every text is searched, whatever its repository. One
sweep marks an attachment as unused, and a sweep some days later deletes it if it still is.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeVar
from uuid import UUID

import structlog
from django.apps import apps
from django.db import models
from django.db.models.functions import Cast
from django.utils import timezone

from forge.accounts.callers import Caller
from forge.db.connections import release_connection
from forge.errors import NotFound, Unavailable
from repos.git.process import GitError, GitKilled
from repos.issues.attachments import delete_attachment
from repos.issues.models import ATTACHMENT_FOLDER, UNUSED_ATTACHMENTS_STAY, Attachment, Issue
from repos.repositories.models import Repository
from repos.repositories.uploads import sweep_strays

log = structlog.get_logger(__name__)

T = TypeVar("T")

# Python and git both read this pattern.
LINK = "attachments/([0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12})"
LINK_LENGTH = len("attachments/") + 36
APPS_WITH_TEXTS = ("repos.", "forge.accounts")
# From the field by which a row belongs somewhere, the way to its repository.
WAYS_TO_REPOSITORY = {
    "issue": "issue__repository",
    "repository": "repository",
    "pull": "pull__issue__repository",
    "thread": "thread__pull__issue__repository",
}
BATCH_SIZE = 500
GIT_DEADLINE_SECONDS = 600


def sweep_attachments() -> Iterator[None]:
    yield from _sweep_unused()
    yield from sweep_strays(
        ATTACHMENT_FOLDER, lambda home: (key.hex for key in _keys(home.attachments.all()))
    )


def _sweep_unused() -> Iterator[None]:
    homes = Repository.objects.filter(
        is_purging=False, pk__in=Attachment.objects.values("repository")
    )
    if not homes.exists():
        return
    began, linked = timezone.now(), set[UUID]()
    for texts in _text_columns():
        for text in texts.iterator(BATCH_SIZE):
            linked |= linked_from(text)
        yield
    for repository in homes.select_related("owner"):
        rows = repository.attachments.filter(created_at__lte=began, is_kept=False)
        if unused := _keys(rows) - linked:
            try:
                unused -= _linked_from_git(repository)
            except (GitError, GitKilled, Unavailable) as error:
                log.warning("attachments not swept", repository=repository.pk, error=str(error))
                continue
        marked = _keys(rows.exclude(unused_since=None))
        for keys, since in ((marked - unused, None), (unused - marked, began)):
            for batch in _batches(list(keys)):
                rows.filter(pk__in=batch).update(unused_since=since)
                yield
        for attachment in rows.filter(unused_since__lte=began - UNUSED_ATTACHMENTS_STAY):
            with suppress(NotFound):  # Someone else has just deleted it.
                delete_attachment(Caller.system(), attachment)
            yield


def linked_beside(issue: Issue) -> set[UUID]:
    """From the other texts of its repository, and from the files that code search has indexed."""
    linked = set[UUID]()
    for texts in _text_columns():
        relations = {field.name for field in texts.model._meta.fields if field.is_relation}
        if field := next((name for name in WAYS_TO_REPOSITORY if name in relations), None):
            texts = texts.filter(**{WAYS_TO_REPOSITORY[field]: issue.repository_id})
            if field == "issue" or texts.model is Issue:
                texts = texts.exclude(**{"pk" if texts.model is Issue else "issue": issue.pk})
            linked.update(*map(linked_from, texts.iterator(BATCH_SIZE)))
    return linked


def _text_columns() -> Iterator[models.QuerySet[Any, str]]:
    """Found from the models, so that a new kind of text cannot be forgotten."""
    for model in apps.get_models():
        if not model._meta.app_config.name.startswith(APPS_WITH_TEXTS):
            continue
        for field in model._meta.local_concrete_fields:
            is_text = isinstance(field, models.CharField | models.TextField | models.JSONField)
            if is_text and (field.max_length or LINK_LENGTH) >= LINK_LENGTH:
                rows = model._base_manager.annotate(as_text=Cast(field.name, models.TextField()))
                holding = rows.filter(as_text__contains="attachments/").order_by()
                yield holding.values_list("as_text", flat=True)


def _linked_from_git(repository: Repository) -> set[UUID]:
    """From any file or message of its history. The search index covers other repositories."""
    tips = "".join(
        f"{tip}\n" for tip in set(repository.refs.values_list("sha", flat=True))
    ).encode()
    release_connection()
    in_messages = (f"--grep={LINK}", "-E", "--format=%B")
    in_files = (f"-G{LINK}", "--patch", "--unified=0", "--diff-merges=first-parent", "--format=")
    found = b"".join(
        repository.git.run("log", *options, "--stdin", stdin=tips, deadline=GIT_DEADLINE_SECONDS)
        for options in (in_messages, in_files)
        if tips
    )
    return linked_from(found.decode(errors="replace"))


def linked_from(text: str) -> set[UUID]:
    return set(map(UUID, re.findall(LINK, text)))


def _keys(attachments: models.QuerySet[Attachment]) -> set[UUID]:
    return set(attachments.values_list("pk", flat=True))


def _batches(items: list[T]) -> Iterator[list[T]]:
    return (items[start : start + BATCH_SIZE] for start in range(0, len(items), BATCH_SIZE))
