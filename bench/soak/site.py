"""The tests' two nodes behind nginx, as a site of their own with commands, clients and a log."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

import psutil
from prometheus_client.parser import text_string_to_metric_families

from bench.soak.client import Client
from tests.support.cluster import ROOT, WORKERS, Cluster
from tests.support.programs import PostgreSQL, Redis, free_port, wait_until

COMMAND_SECONDS = 300
START_SECONDS = 180
SETTLE_SECONDS = 180


class Site:
    def __init__(self, directory: Path, cleanup: ExitStack) -> None:
        directory.mkdir()
        self.directory, self._cleanup = directory, cleanup
        self.postgresql = PostgreSQL()
        cleanup.callback(self.postgresql.stop)
        self.redis = Redis()
        cleanup.callback(self.redis.stop)
        self.settings = {
            "FORGE_DATA_DIR": str(directory / "data"),
            "FORGE_BIND": f"127.0.0.1:{free_port()}",
            "FORGE_DATABASE_URL": self.postgresql.new_database(),
            "FORGE_REDIS_URL": self.redis.url,
            "FORGE_OUTBOUND_ALLOW": "127.0.0.1/32",
        }

    @cached_property
    def cluster(self) -> Cluster:
        cluster = Cluster(**self.settings)
        self._cleanup.callback(cluster.stop)
        self._cleanup.callback(lambda: (self.directory / "forge.log").write_text(cluster.output))
        return cluster

    def start(self, token: str) -> list[Client]:
        """Return a signed-in client of each node."""
        self.cluster.start(*self.cluster.parts)
        self.cluster.balancer.start()  # The site's own address, which its links name.
        self.wait_until_ready()
        clients = [Client(node.url, token, self.cluster.authority) for node in self.cluster.nodes]
        for client in clients:
            client.sign_in()
        return clients

    def run(self, *args: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [sys.executable, ROOT / "manage.py", *args],
            env=os.environ | self.settings,
            capture_output=True,
            text=True,
            timeout=COMMAND_SECONDS,
        )

    def wait_until_ready(self) -> None:
        wait_until(self._is_ready, "every node and worker", START_SECONDS)

    def settle(self, client: Client) -> float:
        """Wait for the outbox to empty. Return how much is left in it."""
        deadline = time.monotonic() + SETTLE_SECONDS
        while True:
            text = client.http.get("/metrics").raise_for_status().text
            families = {each.name: each for each in text_string_to_metric_families(text)}
            left = sum(sample.value for sample in families["forge_outbox_backlog"].samples)
            if not left or time.monotonic() > deadline:
                return left
            time.sleep(1)

    def _is_ready(self) -> bool:
        if ended := [name for name, part in self.cluster.parts.items() if not part.is_running]:
            raise ChildProcessError(f"{' and '.join(ended)} ended without being killed")
        workers = [node.services[name].process for node in self.cluster.nodes for name in WORKERS]
        have_begun = all(psutil.Process(worker.pid).num_threads() > 2 for worker in workers)
        return have_begun and all(node.is_ready() for node in self.cluster.nodes)
