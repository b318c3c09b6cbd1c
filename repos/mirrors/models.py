from django.db import models
from django.utils import timezone

from forge.accounts.models import User
from repos.imports.models import MAX_URL_LENGTH
from repos.repositories.models import Repository

USUAL_INTERVAL_MINUTES = 60
MIN_INTERVAL_MINUTES = 5
MAX_INTERVAL_MINUTES = 7 * 24 * 60


class Direction(models.TextChoices):
    PULL = "pull"
    PUSH = "push"


class Mirror(models.Model):
    """Keeps a repository the same as one elsewhere, or one elsewhere the same as it."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="mirrors")
    direction = models.CharField(max_length=4, choices=Direction)
    url = models.CharField("URL", max_length=MAX_URL_LENGTH, help_text="It holds no credentials.")
    encrypted_credentials = models.BinaryField(default=b"")
    creator = models.ForeignKey(User, models.PROTECT, related_name="+")
    # The repository as it was when the credentials were given, which was leave to sync it so.
    owner_key = models.BigIntegerField(default=0)
    was_private = models.BooleanField(default=False)
    interval_minutes = models.IntegerField(default=USUAL_INTERVAL_MINUTES)

    # A sync is owed while more have been asked for than were answered, so a crash loses none.
    asked = models.BigIntegerField(default=0)
    answered = models.BigIntegerField(default=0)
    next_at = models.DateTimeField("next sync", null=True, db_index=True)
    ref_version = models.BigIntegerField(default=0, help_text="The repository's, at the last sync.")
    # Each of these three maps the names of refs to their ids in the copy.
    written = models.JSONField(default=dict, help_text="Where both sides last agreed.")
    kept = models.JSONField(default=dict, help_text="Changed in the copy, and so left alone.")
    to_overwrite = models.JSONField(default=dict, help_text="Those that someone has given up.")
    unsent = models.JSONField(default=list, help_text="LFS pointers whose objects were not here.")

    synced_at = models.DateTimeField("last success", null=True)
    failures = models.IntegerField(default=0, help_text="Since the last success.")
    has_told = models.BooleanField("reported as failing", default=False)
    error = models.TextField(blank=True)
    notes = models.JSONField(default=list, help_text="What the last sync left out, and why.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "url"], name="mirror_once")]

    def __str__(self) -> str:
        return f"{self.repository} {'from' if self.is_pull else 'to'} {self.url}"

    def get_absolute_url(self) -> str:
        return f"{self.repository.get_absolute_url()}/settings/mirrors/{self.pk}"

    @property
    def is_pull(self) -> bool:
        return self.direction == Direction.PULL

    @property
    def status(self) -> str:
        if self.is_pull and self.repository.archived_at:
            return "paused"
        if self.asked > self.answered:
            return "syncing"
        return "failing" if self.failures else "synced"
