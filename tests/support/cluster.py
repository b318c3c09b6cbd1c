"""Two nodes as production runs them, on one PostgreSQL, one Redis and one data directory.

    cluster = Cluster(FORGE_DATABASE_URL=…, FORGE_REDIS_URL=…, FORGE_DATA_DIR=…, FORGE_BIND=…)
    cluster.run()                   # starts whatever does not run, and waits until all is ready
    cluster.kill("a.git", "b")      # one process, and a whole node
    cluster.start("a.git", "b")     # waits for nothing
    cluster.stop()

A setting that is not given is the environment's. The database must be migrated. `cluster.url`, at
FORGE_BIND, spreads plain requests over the nodes; `node.url` is one node's own port, with TLS.
"""

import json
import os
import shutil
import ssl
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx
import trustme

from tests.support.forked import Forked
from tests.support.nginx import Balancer, Nginx
from tests.support.programs import kill_tree, wait_until

ROOT = Path(__file__).resolve().parents[2]
POOLS = ("web", "git")
WORKERS = ("core", "outbound", "bulk")


class Service:
    """One `forge` command of a node. Its connections to the database carry its name."""

    def __init__(self, name, arguments, environment, log):
        self.arguments, self.log = arguments, log
        self.environment = environment | {"PGAPPNAME": name}
        self.process, self.settings, self.will_recur = None, {}, False
        log.touch()

    def start(self, **settings):
        self.settings = settings
        environment = self.environment | {name: str(value) for name, value in settings.items()}
        command = [str(ROOT / "manage.py"), *self.arguments]
        self.process = Forked(
            command, environment, ROOT, self.log, self.log, will_recur=self.will_recur
        )

    @property
    def is_running(self):
        return self.process is not None and self.process.poll() is None

    def kill(self):
        if self.is_running:
            kill_tree(self.process.pid)
            self.process.wait()


class Node:
    def __init__(self, name, home, environment, authority):
        self.name, self.directory = name, home / name
        self.directory.mkdir()
        self.nginx = Nginx(home / f"{name}.nginx", self.directory, authority)
        self.url = self.nginx.url
        self.tls = ssl.create_default_context(cafile=self.nginx.authority)
        self.http = httpx.Client(base_url=self.url, verify=self.tls, timeout=60, trust_env=False)
        environment = environment | {"FORGE_NODE_DIR": str(self.directory)}
        self.services = {
            each: Service(
                f"{name}.{each}",
                ["pool" if each in POOLS else "worker", each],
                environment,
                home / f"{name}.{each}.log",
            )
            for each in (*POOLS, *WORKERS)
        }

    def is_ready(self):
        with suppress(httpx.TransportError):
            return self.http.get("/readyz").status_code == 200
        return False


class Cluster:
    def __init__(self, **settings):
        environment = os.environ | {name: str(value) for name, value in settings.items()}
        # Not pytest's, since a socket's path holds only about 100 bytes.
        self.home = Path(tempfile.mkdtemp(prefix="forge-cluster-"))
        authority = trustme.CA()
        self.nodes = [Node(name, self.home, environment, authority) for name in "ab"]
        self.authority = self.nodes[0].nginx.authority  # For git's GIT_SSL_CAINFO.
        self.url = f"http://{environment['FORGE_BIND']}"
        port, fronts = int(self.url.rpartition(":")[2]), [node.nginx for node in self.nodes]
        self.balancer = Balancer(self.home / "balancer", port, fronts)
        self.parts = {
            f"{node.name}.{name}": part
            for node in self.nodes
            for name, part in {"nginx": node.nginx, **node.services}.items()
        }

    def run(self, **settings):
        """Have everything run, the pools with these further settings."""
        for pool in [node.services[name] for node in self.nodes for name in POOLS]:
            if pool.settings != settings or not pool.is_running:
                pool.kill()
                pool.start(**settings)
        self.start(*self.parts)
        if not self.balancer.is_running:
            self.balancer.start()
        self.wait_until_ready()

    def start(self, *names):
        for part in self._named(names):
            if not part.is_running:
                part.start()

    def kill(self, *names):
        """With SIGKILL, and together with all that each has started."""
        for part in self._named(names):
            part.kill()

    def wait_until_ready(self):
        def is_ready():
            assert all(part.is_running for part in self.parts.values()), self.output
            return all(node.is_ready() for node in self.nodes)

        wait_until(is_ready, "the nodes")

    @property
    def output(self):
        return "".join(log.read_text() for log in sorted(self.home.glob("*.log")))

    def records(self, event=None):
        lines = [line for line in self.output.split("\n")[:-1] if line.startswith("{")]
        return [record for record in map(json.loads, lines) if event in (None, record["event"])]

    def stop(self):
        self.balancer.kill()
        self.kill(*self.parts)
        for node in self.nodes:
            node.http.close()
            for link in node.directory.glob("*.metrics"):
                shutil.rmtree(link.readlink(), ignore_errors=True)
        shutil.rmtree(self.home)

    def _named(self, names):
        found = [
            part for key, part in self.parts.items() if {key, key.partition(".")[0]} & {*names}
        ]
        assert found, f"nothing is called {names}"
        return found
