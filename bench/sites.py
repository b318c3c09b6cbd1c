"""Starts the sites that the benchmarks measure, on loopback, each with one user."""

import os
import socket
import ssl
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

LOGIN = "bench"
PASSWORD = "only for benchmarks"
GIT_ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_TERMINAL_PROMPT": "0",
    **{f"GIT_{role}_NAME": LOGIN for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "bench@example.com" for role in ("AUTHOR", "COMMITTER")},
}


def git(*args: str | Path, stdin: str = "") -> str:
    return subprocess.check_output(["git", *args], env=GIT_ENVIRONMENT, input=stdin, text=True)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@dataclass
class Site:
    url: str
    api_url: str
    token: str
    process: psutil.Process

    def git_url(self, name: str) -> str:
        return f"{self.url.replace('://', f'://{LOGIN}:{self.token}@')}/{LOGIN}/{name}.git"

    def api(self, method: str, path: str, **body: object) -> httpx.Response:
        headers = {"Authorization": f"token {self.token}"}
        answer = httpx.request(method, self.api_url + path, json=body or None, headers=headers)
        return answer.raise_for_status()

    def processes(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def cpu_seconds(self) -> float:
        """Count every process of the site, and the children that they have waited for."""
        total = 0.0
        for process in self.processes():
            with suppress(psutil.Error):
                total += sum(process.cpu_times()[:4])
        return total

    def memory_bytes(self, *, with_git: bool = True) -> int:
        """Sum the proportional set sizes, which count a shared page once."""
        total = 0
        for process in self.processes():
            with suppress(psutil.Error):
                if with_git or not process.name().startswith("git"):
                    total += process.memory_full_info().pss
        return total

    @contextmanager
    def memory_samples(self, every: float, *, with_git: bool = True) -> Iterator[list[int]]:
        """Sample less often when there are so many processes that it takes a tenth of a core."""
        samples, done = [self.memory_bytes(with_git=with_git)], threading.Event()

        def sample() -> None:
            cost = 0.0
            while not done.wait(max(every, 9 * cost)):
                start = time.thread_time()
                samples.append(self.memory_bytes(with_git=with_git))
                cost = time.thread_time() - start

        sampler = threading.Thread(target=sample)
        sampler.start()
        try:
            yield samples
        finally:
            done.set()
            sampler.join()


@contextmanager
def running(
    command: list[str], environment: dict[str, str], directory: Path, ready_url: str
) -> Iterator[psutil.Process]:
    authority = GIT_ENVIRONMENT.get("GIT_SSL_CAINFO")
    trust = ssl.create_default_context(cafile=authority)
    with (directory / "server.log").open("ab") as log:
        server = subprocess.Popen(command, env=environment, cwd=directory, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 60
        while True:
            with suppress(httpx.TransportError):
                if httpx.get(ready_url, verify=trust).is_success:
                    break
            if server.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"{command[0]} did not start:\n{(directory / 'server.log').read_text()}")
            time.sleep(0.05)
        yield psutil.Process(server.pid)
    finally:
        server.terminate()
        server.wait()


@contextmanager
def forge_site(directory: Path, command: str | None = None, **settings: str) -> Iterator[Site]:
    """Start Forge. A directory that it has used before keeps its user and its repositories."""
    command = command or str(Path(sys.executable).with_name("forge"))
    bind = f"127.0.0.1:{free_port()}"
    url = f"{'https' if 'FORGE_TLS_CERT' in settings else 'http'}://{bind}"
    environment = {"PATH": os.environ["PATH"], "FORGE_BIND": bind, **settings}

    def forge(*args: str) -> str:
        return subprocess.check_output([command, *args], env=environment, cwd=directory, text=True)

    directory.mkdir(exist_ok=True)
    if not (directory / "data").exists():
        account = ("--email", "bench@example.com", "--password", PASSWORD, "--admin")
        forge("user", "create", LOGIN, *account)
    token = forge("token", "create", LOGIN).strip()
    with running([command, "serve"], environment, directory, f"{url}/readyz") as process:
        yield Site(url, f"{url}/api/v3", token, process)
