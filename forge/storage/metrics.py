from collections.abc import Iterator

from prometheus_client.metrics_core import GaugeMetricFamily, Metric

from forge.runtime.metrics import collector
from forge.storage.room import glance


@collector
def disk_metrics() -> Iterator[Metric]:
    if now := glance():
        yield GaugeMetricFamily("forge_disk_free_bytes", "Free on the data's disk", now.free)
        yield GaugeMetricFamily(
            "forge_disk_reserve_bytes", "With less free, uploads are refused", now.reserve
        )
