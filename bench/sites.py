"""Starts the sites that the benchmarks measure, on loopback, each with one user."""

import html
import os
import re
import socket
import ssl
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import httpx
import psutil

CHECKOUT = Path(__file__).resolve().parents[1]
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
LOOPBACK_HOOKS = {"FORGE_OUTBOUND_ALLOW": "127.0.0.1/32"}
QUIET_SECONDS = 0.2
NEW_ACCOUNTS = """
from django.core.management import call_command
from forge.accounts.models import User
for login in {logins}:
    User.objects.create(login=login, email=login + "@example.com")
    call_command("token", "create", login)
"""


def output_of(*command: str | Path, **options: Any) -> str:
    """What a program remarks on while all goes well is not shown."""
    ended = subprocess.run(command, text=True, capture_output=True, **options)
    if ended.returncode:
        sys.stderr.write(ended.stderr)
    ended.check_returncode()
    return str(ended.stdout)


def git(*args: str | Path, stdin: str = "") -> str:
    return output_of("git", *args, env=GIT_ENVIRONMENT, input=stdin)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Person(NamedTuple):
    login: str
    token: str


@dataclass
class Site:
    """Forge. `gitea.Gitea` has what differs in the peer."""

    url: str
    api_url: str
    token: str
    process: psutil.Process
    command: Callable[..., str]
    ready_seconds: float = 0

    name = "Forge"
    sign_in_form: ClassVar = ("/login", "login", "csrfmiddlewaretoken", "csrftoken")
    routes: ClassVar = {
        "home": "",
        "history": "/commits/{branch}",
        "commit": "/commit/{it}",
        "folder": "/tree/{branch}/{it}",
        "file": "/blob/{branch}/{it}",
        "blame": "/blame/{branch}/{it}",
    }

    def git_url(self, name: str, person: Person | None = None) -> str:
        credentials = ":".join(person or (LOGIN, self.token))
        return f"{self.url.replace('://', f'://{credentials}@')}/{LOGIN}/{name}.git"

    @cached_property
    def http(self) -> httpx.Client:
        return httpx.Client(headers={"Authorization": f"token {self.token}"}, timeout=120)

    def api(self, method: str, path: str, **body: object) -> httpx.Response:
        return self.http.request(method, self.api_url + path, json=body or None).raise_for_status()

    @cached_property
    def browser(self) -> httpx.Client:
        path, login_field, csrf_field, csrf_cookie = self.sign_in_form
        client = httpx.Client(base_url=self.url, timeout=120)
        client.get(path)
        form = {login_field: LOGIN, "password": PASSWORD, csrf_field: client.cookies[csrf_cookie]}
        if not client.post(path, data=form).is_redirect:
            sys.exit(f"{self.name} did not let {LOGIN} sign in")
        return client

    @cached_property
    def visitor(self) -> httpx.Client:
        return httpx.Client(base_url=self.url, timeout=120)

    def view(self, path: str, client: httpx.Client | None = None) -> int:
        """Load a page, by default signed in, and its fragments. Return their size."""
        client = client or self.browser
        page = client.get(path).raise_for_status().text
        size = len(page)
        headers = {
            "HX-Request": "true",
            "X-Csrf-Token": client.cookies.get(self.sign_in_form[3]) or "",
        }
        for at in re.finditer('hx-trigger="load', page):
            tag = page[page.rfind("<", 0, at.start()) : page.find(">", at.end())]
            [(method, url)] = re.findall('hx-(get|post)="([^"]*)"', tag)
            fragment = client.request(method, html.unescape(url), headers=headers)
            size += len(fragment.raise_for_status().content)
        return size

    def import_repository(self, name: str, source: Path) -> None:
        """Push a history to a new private repository, and wait for the work that follows."""
        branch = git("-C", source, "symbolic-ref", "--short", "HEAD").strip()
        self.api("POST", "/user/repos", name=name, private=True, default_branch=branch)
        refspecs = ("refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*")
        git("-C", source, "push", "--quiet", self.git_url(name), *refspecs)
        self.come_to_rest(QUIET_SECONDS * 5)

    def add_people(self, count: int, name: str) -> list[Person]:
        """Each may write to that repository."""
        logins = [f"person-{number}" for number in range(count)]
        people = list(map(Person, logins, self.new_accounts(logins)))
        for login in logins:
            self.api("PUT", f"/repos/{LOGIN}/{name}/collaborators/{login}", permission="write")
        return people

    def new_accounts(self, logins: list[str]) -> list[str]:
        return self.command("shell", "-v0", "-c", NEW_ACCOUNTS.format(logins=logins)).split()

    def merge(self, path: str) -> None:
        self.api("PUT", path)

    def come_to_rest(self, seconds: float = QUIET_SECONDS) -> None:
        """Wait until a stretch passes in which it uses under a tenth of a core."""
        deadline = time.monotonic() + 600
        while time.monotonic() < deadline:
            before = self.cpu_seconds()
            time.sleep(seconds)
            if self.cpu_seconds() - before < seconds / 10:
                return
        sys.exit(f"{self.name} is still busy after ten minutes")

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
    environment.setdefault("PYTHONPATH", str(CHECKOUT))

    def forge(*args: str) -> str:
        return output_of(command, *args, env=environment, cwd=directory)

    directory.mkdir(exist_ok=True)
    if not (directory / "data").exists():
        account = ("--email", "bench@example.com", "--password", PASSWORD, "--admin")
        forge("user", "create", LOGIN, *account)
    token = forge("token", "create", LOGIN).strip()
    start = time.monotonic()
    with running([command, "serve"], environment, directory, f"{url}/readyz") as process:
        yield Site(url, f"{url}/api/v3", token, process, forge, time.monotonic() - start)
