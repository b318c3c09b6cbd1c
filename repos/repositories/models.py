import uuid
from datetime import datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from forge.accounts.models import Owner, Team, User
from forge.db.prepared import first, prepared_models
from forge.errors import NotFound
from repos.git.names import MAX_NAME_BYTES
from repos.git.process import Git

MAX_NAME_LENGTH = 100
MAX_DESCRIPTION_LENGTH = 350
MAX_HOMEPAGE_LENGTH = 255
MAX_TOPIC_LENGTH = 50
RESTORABLE_FOR = timedelta(days=30)


def storage_root() -> Path:
    return settings.FORGE_DATA_DIR / "repositories"


class Role(models.IntegerChoices):
    """Each role can do all that the lower ones can."""

    NONE = 0
    READ = 10
    TRIAGE = 15
    WRITE = 20
    MAINTAIN = 25
    ADMIN = 30


class SquashTitle(models.TextChoices):
    PR_TITLE = "PR_TITLE", "The pull request's title"
    COMMIT_OR_PR_TITLE = "COMMIT_OR_PR_TITLE", "The commit's title, if there is only one"


class SquashMessage(models.TextChoices):
    COMMIT_MESSAGES = "COMMIT_MESSAGES", "The commits' messages"
    PR_BODY = "PR_BODY", "The pull request's description"
    BLANK = "BLANK", "None"


class MergeTitle(models.TextChoices):
    MERGE_MESSAGE = "MERGE_MESSAGE", "Merge pull request #1 from owner/branch"
    PR_TITLE = "PR_TITLE", "The pull request's title"


class MergeMessage(models.TextChoices):
    PR_TITLE = "PR_TITLE", "The pull request's title"
    PR_BODY = "PR_BODY", "The pull request's description"
    BLANK = "BLANK", "None"


def _switch(*, default: bool) -> "models.BooleanField[bool, bool]":
    return models.BooleanField(default=default, db_default=default)


def _choice(default: models.TextChoices) -> "models.CharField[str, str]":
    return models.CharField(
        max_length=20, choices=type(default), default=default.value, db_default=default.value
    )


class Repository(models.Model):
    owner = models.ForeignKey(Owner, models.PROTECT, related_name="repositories")
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    description = models.CharField(max_length=MAX_DESCRIPTION_LENGTH, blank=True)
    homepage = models.CharField(
        max_length=MAX_HOMEPAGE_LENGTH, blank=True, default="", db_default=""
    )
    is_private = models.BooleanField("private", default=True)
    is_template = _switch(default=False)
    has_issues = _switch(default=True)
    allow_forking = _switch(default=True)
    allow_merge_commit = _switch(default=True)
    allow_squash_merge = _switch(default=True)
    allow_rebase_merge = _switch(default=True)
    allow_auto_merge = _switch(default=True)
    allow_update_branch = _switch(default=True)
    delete_branch_on_merge = _switch(default=False)
    squash_merge_commit_title = _choice(SquashTitle.PR_TITLE)
    squash_merge_commit_message = _choice(SquashMessage.COMMIT_MESSAGES)
    merge_commit_title = _choice(MergeTitle.MERGE_MESSAGE)
    merge_commit_message = _choice(MergeMessage.PR_TITLE)
    default_branch = models.CharField(max_length=MAX_NAME_BYTES, default="main", editable=False)
    # Random, so that a new or a restored database can never adopt another repository's files.
    storage_id = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    # Part of every cache's key. It changes when an id may no longer mean what it did.
    cache_epoch = models.BigIntegerField(default=0, db_default=0, editable=False)
    # Counts the transactions that have moved refs.
    ref_version = models.BigIntegerField(default=0, editable=False)
    # The ref_version at which a tag last moved. Packs that carry tags are cached by it.
    tag_version = models.BigIntegerField(default=0, editable=False)
    open_issue_count = models.IntegerField(default=0, editable=False)
    open_pull_count = models.IntegerField(default=0, editable=False)
    star_count = models.IntegerField(default=0, db_default=0, editable=False)
    # What the default branch held at `summarized_commit`. A worker keeps these up to date.
    languages = models.JSONField(default=dict, db_default={}, editable=False)
    language = models.CharField(max_length=64, default="", db_default="", editable=False)
    license = models.CharField(max_length=40, default="", db_default="", editable=False)
    summarized_commit = models.CharField(max_length=40, default="", db_default="", editable=False)
    last_milestone_number = models.IntegerField(default=0, editable=False)
    size_bytes = models.BigIntegerField(default=0, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    updated_at = models.DateTimeField(default=timezone.now, editable=False)
    pushed_at = models.DateTimeField(null=True, editable=False)
    pruned_at = models.DateTimeField(null=True, editable=False)
    archived_at = models.DateTimeField(null=True, editable=False)
    deleted_at = models.DateTimeField(null=True, editable=False)
    # Once this is set, rows and files may be gone, and there is no way back.
    is_purging = models.BooleanField(
        "being purged", db_default=False, default=False, editable=False
    )
    # Its name is taken, but it is in no list, and nobody can read or change it yet.
    is_importing = models.BooleanField(
        "being imported", db_default=False, default=False, editable=False
    )
    # Of a pull mirror's source. Only that mirror then changes its code.
    mirror_url = models.CharField(max_length=1000, default="", db_default="", editable=False)
    has_failing_mirror = models.BooleanField(db_default=False, default=False, editable=False)
    parent = models.ForeignKey(
        "self", models.SET_NULL, null=True, editable=False, related_name="forks"
    )
    # The one that it was made from.
    template = models.ForeignKey(
        "self", models.SET_NULL, null=True, editable=False, related_name="generated"
    )

    class Meta:
        verbose_name_plural = "repositories"
        constraints = [
            models.UniqueConstraint(
                "owner",
                Lower("name"),
                condition=models.Q(deleted_at=None),
                name="repository_name_unique",
            )
        ]

    def __str__(self) -> str:
        return self.full_name

    def get_absolute_url(self) -> str:
        return f"/{self.full_name}"

    @property
    def full_name(self) -> str:
        return f"{self.owner.login}/{self.name}"

    @property
    def clone_url(self) -> str:
        return f"{settings.FORGE_URL}/{self.full_name}.git"

    @property
    def ssh_url(self) -> str:
        """It is empty if the site has no SSH."""
        if not (host := settings.FORGE_SSH_HOST):
            return ""
        if host.rpartition(":")[2].isdigit():
            return f"ssh://git@{host}/{self.full_name}.git"
        return f"git@{host}:{self.full_name}.git"

    @property
    def visibility(self) -> str:
        return "private" if self.is_private else "public"

    @property
    def restorable_until(self) -> datetime | None:
        return self.deleted_at and self.deleted_at + RESTORABLE_FOR

    @property
    def cache_key(self) -> str:
        return f"{self.storage_id.hex}.{self.cache_epoch}"

    @property
    def git(self) -> Git:
        name = self.storage_id.hex
        return Git(storage_root() / name[:2] / f"{name}.git", settings.FORGE_GIT_MEMORY)


class FormerName(models.Model):
    """Where a repository was before a rename or a transfer, until another takes that name."""

    owner = models.ForeignKey(Owner, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=MAX_NAME_LENGTH, help_text="In lower case.")
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="former_names")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "name"], name="former_name_unique")]

    def __str__(self) -> str:
        return f"{self.owner}/{self.name}"


class Topic(models.Model):
    repository = models.ForeignKey(
        Repository, models.CASCADE, related_name="topics", db_index=False
    )
    name = models.CharField(max_length=MAX_TOPIC_LENGTH, db_index=True, help_text="In lower case.")

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["repository", "name"], name="topic_unique")]

    def __str__(self) -> str:
        return self.name


class Star(models.Model):
    """It outlasts its user's access, so whatever lists stars also asks what may be read."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="stars", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="stars")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "user"], name="star_unique")]

    def __str__(self) -> str:
        return f"{self.user} on {self.repository}"


class Collaborator(models.Model):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="collaborators")
    user = models.ForeignKey(User, models.CASCADE, related_name="collaborations")
    role = models.IntegerField(choices=Role.choices[1:], default=Role.WRITE)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["repository", "user"], name="collaborator_unique")
        ]

    def __str__(self) -> str:
        return f"{self.user} on {self.repository}"


class TeamGrant(models.Model):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="team_grants")
    team = models.ForeignKey(Team, models.CASCADE, related_name="grants")
    role = models.IntegerField(choices=Role.choices[1:], default=Role.WRITE)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["repository", "team"], name="team_grant_unique")
        ]

    def __str__(self) -> str:
        return f"{self.team} on {self.repository}"


def lock_repository(repository: Repository, *, even_deleted: bool = False) -> Repository:
    """Lock the row until the transaction ends, and return it as it now stands."""
    locked = first(_for_update(repository.pk))
    if locked is None or (locked.deleted_at and not even_deleted):
        raise NotFound(f"{repository} has been deleted.")
    return locked


def count_bytes(repository: Repository, size: int) -> None:
    """Add new objects to its size, which housekeeping measures afresh."""
    Repository.objects.filter(pk=repository.pk).update(size_bytes=models.F("size_bytes") + size)


def by_key(repository_id: int, *, even_deleted: bool = False) -> Repository | None:
    found = first(_with_owner(repository_id))
    return found if found and (even_deleted or not found.deleted_at) else None


@prepared_models(locks=True)
def _for_update(key: int) -> models.QuerySet[Repository]:
    return Repository.objects.select_for_update(no_key=True).filter(pk=key)


@prepared_models("owner", "owner__user")
def _with_owner(key: int) -> models.QuerySet[Repository]:
    return Repository.objects.filter(pk=key)
