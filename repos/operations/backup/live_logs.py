"""The logs that no upload's row names yet: their jobs run, or have ended and await the sealing."""

from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from django.conf import settings
from django.utils import timezone

from repos.workflows.models import Job, RunFile


class LiveLog(NamedTuple):
    """Its names are from its repository's directory. Its first `size` bytes never change."""

    name: str
    sealed_name: str
    size: int


def live_logs() -> Iterator[tuple[int, LiveLog]]:
    """Yield each with its repository's id. An old job has no row for its log since that expired."""
    long_ago = timezone.now() - timedelta(days=settings.FORGE_WORKFLOW_DAYS)
    jobs = Job.objects.filter(log=None, log_bytes__gt=0, repository__is_purging=False)
    for job in jobs.exclude(completed_at__lt=long_ago).select_related("repository").iterator():
        paths = job.live_log, RunFile(repository=job.repository, file_key=job.log_key).path
        name, sealed_name = (str(path.relative_to(job.repository.git.path)) for path in paths)
        yield job.repository_id, LiveLog(name, sealed_name, job.log_bytes)
