"""The admin panel's live view of this node."""

from django.conf import settings
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from forge.admission.lanes import lane
from forge.outbox.models import Queue
from forge.runtime.metrics import SiteMetrics

OUTBOX_COLUMNS = ("backlog", "oldest_seconds", "failing_lines", "parked")


def status(request: HttpRequest) -> HttpResponse:
    samples = [sample for metric in SiteMetrics().collect() for sample in metric.samples]

    def total(name: str, **labels: str) -> float:
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    def figures(name: str) -> dict[str, object]:
        admitted = total("forge_lane_waited_seconds_count", lane=name)
        return {
            "lane": lane(name),
            "running": total("forge_lane_running", lane=name),
            "queued": total("forge_lane_queued", lane=name),
            "admitted": admitted,
            "mean_wait": total("forge_lane_waited_seconds_sum", lane=name) / max(admitted, 1),
            "refused": total("forge_lane_refused_total", lane=name),
        }

    context = {
        "title": "Status",
        "lanes": [figures(name) for name in settings.LANES],
        "queues": {
            queue: [total(f"forge_outbox_{name}", queue=queue) for name in OUTBOX_COLUMNS]
            for queue in Queue.values
        },
        "figures": {
            label: total(name, **labels) for label, name, labels in settings.STATUS_FIGURES
        },
    }
    return render(request, "admin/status.html", admin.site.each_context(request) | context)
