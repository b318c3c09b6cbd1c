from functools import cached_property
from typing import Any

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.utils import timezone

from forge.accounts.models import User
from repos.git.names import BRANCHES, MAX_NAME_BYTES, TAGS
from repos.refs.globs import Glob, parts_of
from repos.repositories.models import Repository


class RefNameField(models.CharField[str, str]):
    """Compares and sorts byte by byte, as git does, on both databases."""

    def db_parameters(self, connection: BaseDatabaseWrapper) -> dict[str, Any]:
        parameters = super().db_parameters(connection)
        return {**parameters, "collation": "C" if connection.vendor == "postgresql" else None}


def under(folder: str) -> models.Q:
    """Match the names in a folder, such as refs/heads/. `startswith` ignores case on SQLite."""
    return models.Q(name__gte=folder, name__lt=folder.removesuffix("/") + "0")


class Ref(models.Model):
    """The truth about a ref. Only `move_refs` writes it, and git's files are a copy."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="refs", db_index=False)
    name = RefNameField(max_length=MAX_NAME_BYTES)
    sha = models.CharField(max_length=40)
    version = models.BigIntegerField(default=1)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "name"], name="ref_unique")]

    def __str__(self) -> str:
        return self.name

    @property
    def short_name(self) -> str:
        return self.name.removeprefix(BRANCHES if self.name.startswith(BRANCHES) else TAGS)


class Via(models.TextChoices):
    PUSH = "push"
    WEB = "web"
    API = "api", "API"
    RESTORE = "restore"
    FORK = "fork"
    IMPORT = "import"
    MERGE = "merge"
    PULL = "pull", "Pull request"  # Its own ref, under refs/pull/.
    PURGE = "purge"  # Of a leaked secret, by the site's operator.


class RefLogEntry(models.Model):
    repository = models.ForeignKey(
        Repository, models.CASCADE, related_name="ref_log", db_index=False
    )
    ref_version = models.BigIntegerField(help_text="The repository's, after this change.")
    name = RefNameField(max_length=MAX_NAME_BYTES)
    old_sha = models.CharField(max_length=40)
    new_sha = models.CharField(max_length=40)
    forced = models.BooleanField()
    actor = models.ForeignKey(User, models.PROTECT, related_name="+")
    via = models.CharField(max_length=16, choices=Via)
    is_limited = models.BooleanField("by a limited token", default=False, db_default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "ref log"
        indexes = [models.Index(fields=["repository", "ref_version"], name="ref_log_by_version")]

    def __str__(self) -> str:
        return f"{self.name}: {self.old_sha[:7]} to {self.new_sha[:7]}"


class Target(models.TextChoices):
    BRANCH = "branch", "Branches"
    TAG = "tag", "Tags"


class ProtectionRule(models.Model):
    """What may be done to the branches or tags that match a pattern."""

    repository = models.ForeignKey(
        Repository, models.CASCADE, related_name="protection_rules", db_index=False
    )
    target = models.CharField(max_length=6, choices=Target, default=Target.BRANCH.value)
    pattern = RefNameField(max_length=MAX_NAME_BYTES)
    blocks_force_push = models.BooleanField(default=True)
    blocks_deletion = models.BooleanField(default=True)
    requires_pull = models.BooleanField("requires a pull request", default=False)
    required_approvals = models.IntegerField(default=0)
    dismisses_stale_approvals = models.BooleanField(default=False)
    requires_code_owners = models.BooleanField(default=False)
    required_checks = models.JSONField(default=list, blank=True)
    requires_up_to_date = models.BooleanField(default=False)
    allows_bypass = models.BooleanField("administrators may bypass", default=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["repository", "target", "pattern"], name="protection_rule_unique"
            )
        ]

    def __str__(self) -> str:
        return f"{self.target} {self.pattern}"

    def get_absolute_url(self) -> str:
        return f"{self.repository.get_absolute_url()}/settings/branches/{self.pk}"

    @property
    def folder(self) -> str:
        return TAGS if self.target == Target.TAG else BRANCHES

    @property
    def demands(self) -> list[str]:
        count = self.required_approvals
        words = {
            "no force push": self.blocks_force_push,
            "no deletion": self.blocks_deletion,
            "a pull request": self.requires_pull,
            f"{count} approval{'s' * (count > 1)}": count,
            "stale approvals dismissed": self.dismisses_stale_approvals,
            "code owners' review": self.requires_code_owners,
            f"checks: {', '.join(self.required_checks)}": self.required_checks,
            "up to date": self.requires_up_to_date,
        }
        return [demand for demand, holds in words.items() if holds]

    def covers(self, ref_name: str) -> bool:
        folder = self.folder
        return ref_name.startswith(folder) and self._glob.matches(ref_name[len(folder) :])

    @cached_property
    def _glob(self) -> Glob:
        return Glob(parts_of(self.pattern), has_ranges=True)
