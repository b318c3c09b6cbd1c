"""Each table holds one row, through which the nodes agree."""

from django.db import models
from django.utils import timezone

ONLY_ROW = 1


class Shortage(models.Model):
    """The latest time that free space was below the reserve."""

    began_at = models.DateTimeField(default=timezone.now)
    eased_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"the shortage of {self.began_at:%Y-%m-%d %H:%M}"


class Survey(models.Model):
    """The latest of the measurements that are too slow to take for a page."""

    findings = models.JSONField(default=dict)
    started_at = models.DateTimeField(null=True, help_text="Empty if a new one is wanted.")
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"the survey of {self.finished_at}"

    @property
    def is_under_way(self) -> bool:
        return not (self.started_at and self.finished_at) or self.started_at > self.finished_at
