"""The tests' two nodes behind nginx, as a site of their own with SSH, runners and clients."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import psutil
from prometheus_client.parser import text_string_to_metric_families

from bench.soak.ci import QUEUED, Journal, Runner
from bench.soak.client import Client, Keys
from tests.support.cluster import ROOT, WORKERS, Cluster, Node, Service
from tests.support.programs import PostgreSQL, Redis, free_port, is_listening, wait_until

COMMAND_SECONDS = 3600
START_SECONDS = 600
SETTLE_SECONDS = 180
RUNNERS = 2


class Site:
    def __init__(self, directory: Path, cleanup: ExitStack) -> None:
        directory.mkdir()
        self.directory, self._cleanup = directory, cleanup
        self.runners: list[Runner] = []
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
            "FORGE_PACK_CACHE_SIZE": str(128 << 20),  # Each clone would stay, up to 5 GiB a node.
        }

    @cached_property
    def cluster(self) -> Cluster:
        cluster = Cluster(**self.settings)
        for node in cluster.nodes:
            name, own = f"{node.name}.ssh", {"FORGE_SSH_BIND": f"127.0.0.1:{free_port()}"}
            environment, log = node.services["git"].environment | own, cluster.home / f"{name}.log"
            cluster.parts[name] = node.services["ssh"] = Service(name, ["ssh"], environment, log)
            for service in node.services.values():
                service.will_recur = True  # Or most of the run would go on imports.
        self._cleanup.callback(cluster.stop)
        self._cleanup.callback(lambda: (self.directory / "forge.log").write_text(cluster.output))
        return cluster

    def start(self, token: str, keys: Keys) -> list[Client]:
        """Return a signed-in client of each node."""
        self.cluster.start(*self.cluster.parts)
        self.cluster.balancer.start()  # The site's own address, which its links name.
        self.wait_until_ready()
        clients = [
            Client(node.url, token, self.cluster.authority, _ssh_address(node), keys)
            for node in self.cluster.nodes
        ]
        for client in clients:
            client.sign_in()
        return clients

    def start_runners(self, client: Client, journal: Journal) -> None:
        answer = client.api("POST", QUEUED, "actions/runners/registration-token")
        for number in range(1, RUNNERS + 1):
            name = f"{self.directory.name}-{number}"
            self.runners.append(runner := Runner(name, self.cluster.url, self.directory, journal))
            self._cleanup.callback(runner.kill)
            runner.start(answer.raise_for_status().json()["token"])
        self.wait_until_ready()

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

    def settle(self, client: Client, *, with_jobs: bool = True) -> int:
        """Wait for as long as the work shrinks. Return how much is left in the outbox."""
        least, deadline = float("inf"), 0.0
        while True:
            left = self._backlog(client)
            if with_jobs:  # An event can make a job, and a job an event.
                left += _unfinished(client) + self._backlog(client)
            if left < least:
                least, deadline = left, time.monotonic() + SETTLE_SECONDS
            if not left or time.monotonic() > deadline:
                return left and self._backlog(client)
            time.sleep(0.5)

    def requests(self) -> Iterator[dict[str, Any]]:
        """The pools' records of them, one at a time."""
        for log in self.cluster.home.glob("*.log"):
            with log.open(errors="replace") as lines:
                for line in lines:
                    with suppress(ValueError):  # A kill can cut a line short.
                        if line.startswith("{") and (r := json.loads(line))["event"] == "request":
                            yield r

    def _backlog(self, client: Client) -> int:
        text = client.get("/metrics").raise_for_status().text
        families = {each.name: each for each in text_string_to_metric_families(text)}
        return int(sum(sample.value for sample in families["forge_outbox_backlog"].samples))

    def _is_ready(self) -> bool:
        parts = self.cluster.parts | {runner.name: runner.service for runner in self.runners}
        if ended := [name for name, part in parts.items() if not part.is_running]:
            raise ChildProcessError(f"{' and '.join(ended)} ended without being killed")
        nodes = self.cluster.nodes
        workers = [node.services[name].process for node in nodes for name in WORKERS]
        return (
            all(psutil.Process(worker.pid).num_threads() > 2 for worker in workers)
            and all(is_listening(int(_ssh_address(node).partition(":")[2])) for node in nodes)
            and all(node.is_ready() for node in nodes)
        )


def _ssh_address(node: Node) -> str:
    return node.services["ssh"].environment["FORGE_SSH_BIND"]


def _unfinished(client: Client) -> int:
    runs = (
        client.every(QUEUED, "actions/runs", "workflow_runs", status=status)
        for status in ("queued", "in_progress")
    )
    return sum(map(len, runs)) + len(client.every(QUEUED, "merge-queue/main"))
