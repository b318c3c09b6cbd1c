"""A real `forge serve`, and the other commands."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from tests.support.programs import wait_until

ROOT = Path(__file__).resolve().parents[2]
FORGE = (sys.executable, str(ROOT / "manage.py"))


def forge(*args, **environment):
    return subprocess.run(
        [*FORGE, *args], env=os.environ | environment, capture_output=True, text=True, timeout=120
    )


def faulty(fault):
    """The `forge` command with one of `tests.support.faults` planted in it."""
    return (sys.executable, "-m", "tests.support.faults", fault)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Server:
    def __init__(self, log, command=FORGE, verify=False, **environment):
        self.environment = os.environ | {name: str(value) for name, value in environment.items()}
        scheme = "https" if "FORGE_TLS_CERT" in environment else "http"
        self.url = f"{scheme}://{self.environment['FORGE_BIND']}"
        self.port = int(self.url.rpartition(":")[2])
        self.http = httpx.Client(base_url=self.url, verify=verify, timeout=60, trust_env=False)
        self.log = log
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                [*command, "serve"], env=self.environment, cwd=ROOT, stdout=output, stderr=output
            )
        try:
            wait_until(self.is_ready, "the server")
        except BaseException:
            self.kill()
            raise

    def is_ready(self):
        assert self.is_running, self.output
        with suppress(httpx.TransportError):
            return self.http.get("/readyz").status_code == 200
        return False

    @property
    def is_running(self):
        return self.process.poll() is None

    @property
    def output(self):
        return self.log.read_text()

    def records(self, event=None):
        lines = self.output.split("\n")[:-1]
        records = [json.loads(line) for line in lines if line.startswith("{")]
        return [record for record in records if event in (None, record["event"])]

    def service(self, name):
        started = [
            record for record in self.records("service started") if record["service"] == name
        ]
        return psutil.Process(started[-1]["pid"])

    def descendants(self):
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(self.process.pid).children(recursive=True)
        return []

    def kill(self):
        """Kill the supervisor alone, and see all the rest go with it."""
        rest = self.descendants() if self.is_running else []
        self.process.kill()
        self.process.wait()
        wait_until(lambda: not any(map(is_alive, rest)), "the server's children to end")
        self.http.close()
