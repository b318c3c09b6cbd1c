"""Gathers the Prometheus metrics of all of a node's processes."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil
from django.conf import settings
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, generate_latest, multiprocess, values
from prometheus_client.metrics_core import Metric

from forge.accounts.callers import caller_of
from forge.admission.lanes import lane
from forge.errors import Forbidden
from forge.outbox.health import outbox_metrics

DIRECTORY_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
MEMORY_FILE_SYSTEM = "/dev/shm"


def share_metrics(node: Path) -> None:
    """Make the processes forked from now on write their metrics where each can read them all.

    The files are mapped, and writing to one on a full disk would kill the process, so they live in
    memory. A link remembers them, for the start that follows a kill.
    """
    forget_metrics(node)
    parent = MEMORY_FILE_SYSTEM if os.access(MEMORY_FILE_SYSTEM, os.W_OK) else node
    os.environ[DIRECTORY_VARIABLE] = tempfile.mkdtemp(prefix="forge-metrics-", dir=parent)
    _link(node).symlink_to(os.environ[DIRECTORY_VARIABLE])
    values.ValueClass = values.MultiProcessValue()  # type: ignore[no-untyped-call]


def forget_metrics(node: Path) -> None:
    if _link(node).is_symlink():
        shutil.rmtree(_link(node).readlink(), ignore_errors=True)
        _link(node).unlink()


class SiteMetrics:
    def collect(self) -> Iterator[Metric]:
        for name in settings.LANES:
            lane(name)  # So that one that has never been used shows its zeros.
        with suppress(OperationalError):  # The rest is wanted most when the database is down.
            yield from outbox_metrics()
        directory = os.environ.get(DIRECTORY_VARIABLE)
        if directory is None:
            yield from REGISTRY.collect()
            return
        for file in Path(directory).glob("gauge_live*.db"):
            if not psutil.pid_exists(int(file.stem.rpartition("_")[2])):
                file.unlink(missing_ok=True)
        yield from multiprocess.MultiProcessCollector(None).collect()  # type: ignore[no-untyped-call]


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    if not caller_of(request).require().is_admin:
        raise Forbidden("The metrics are for an administrator's token.")
    return HttpResponse(generate_latest(SiteMetrics()), CONTENT_TYPE_LATEST)


def _link(node: Path) -> Path:
    return node.with_suffix(".metrics")
