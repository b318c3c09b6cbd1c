import uuid

from django.db import models
from django.utils import timezone


class Event(models.Model):
    """Something that happened, written in the transaction that made it happen."""

    event_id = models.UUIDField(default=uuid.uuid4, unique=True)
    kind = models.CharField(max_length=64)
    aggregate = models.CharField(max_length=64, help_text="What it happened to.")
    payload = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"{self.kind} on {self.aggregate}"
