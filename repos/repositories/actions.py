"""Making and changing repositories."""

import re
import shutil

from django.db import IntegrityError, transaction
from django.utils import timezone

from forge.accounts.models import Owner, User
from forge.errors import Invalid
from forge.outbox.events import publish
from repos.git import layout
from repos.repositories.events import RepositoryCreated, RepositoryEdited, VisibilityChanged
from repos.repositories.models import MAX_NAME_LENGTH, Repository, lock

NAME_PATTERN = r"[A-Za-z0-9._-]+"


def create_repository(
    owner: Owner, name: str, *, actor: User, is_private: bool, description: str = ""
) -> Repository:
    repository = Repository(
        owner=owner, name=clean_name(name), is_private=is_private, description=description
    )
    # The directory comes first. A crash then leaves an empty one, and never a row without one.
    layout.initialize(repository.git.path)
    try:
        with transaction.atomic():
            repository.save()
            publish(RepositoryCreated(repository.pk, actor.pk))
    except IntegrityError:
        shutil.rmtree(repository.git.path)
        raise Invalid("name", "name already exists on this account", "custom") from None
    return repository


@transaction.atomic
def edit_repository(
    repository: Repository, *, actor: User, description: str, is_private: bool
) -> None:
    before = lock(repository)
    Repository.objects.filter(pk=before.pk).update(
        description=description, is_private=is_private, updated_at=timezone.now()
    )
    if description != before.description:
        publish(RepositoryEdited(before.pk, actor.pk, "description", before.description))
    if is_private != before.is_private:
        publish(VisibilityChanged(before.pk, actor.pk, is_private))


def clean_name(name: str) -> str:
    name = re.sub(r"(?i)\.git\Z", "", name.strip())
    if not re.fullmatch(NAME_PATTERN, name):
        raise Invalid("name", "A name holds only letters, digits, dots, hyphens and underscores.")
    if len(name) > MAX_NAME_LENGTH:
        raise Invalid("name", f"A name holds at most {MAX_NAME_LENGTH} characters.")
    if name in (".", "..") or name.lower().endswith(".git"):
        raise Invalid("name", f"A repository cannot be named {name}.")
    return name
