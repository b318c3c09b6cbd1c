"""Starts the Gitea on PATH for comparison: its defaults, but offline and on SQLite with WAL."""

import os
import re
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sites import LOGIN, PASSWORD, Site, free_port, output_of, running

SETTINGS = """\
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true

[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = {is_without_ssh}
START_SSH_SERVER = true
SSH_DOMAIN = 127.0.0.1
SSH_LISTEN_HOST = 127.0.0.1
SSH_PORT = {ssh_port}

[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL

[security]
INSTALL_LOCK = true

[webhook]
ALLOWED_HOST_LIST = loopback

[cron.update_checker]
ENABLED = false
"""


class StillChecking(Exception):
    """Gitea tries a merge in the background first. That wait is not counted."""


class Gitea(Site):
    name = "Gitea"
    sign_in_form = ("/user/login", "user_name", "_csrf", "_csrf")
    routes = Site.routes | {
        "history": "/commits/branch/{branch}",
        "folder": "/src/branch/{branch}/{it}",
        "file": "/src/branch/{branch}/{it}",
        "blame": "/blame/branch/{branch}/{it}",
    }

    def import_repository(self, name: str, source: Path) -> None:
        """Gitea takes a repository for empty until a queue has seen its first push."""
        super().import_repository(name, source)
        deadline = time.monotonic() + 120
        while self.api("GET", f"/repos/{LOGIN}/{name}").json()["empty"]:
            if time.monotonic() > deadline:
                sys.exit(f"Gitea still calls {name} empty")
            self.come_to_rest()
        self.come_to_rest()

    def new_accounts(self, logins: list[str]) -> list[str]:
        for login in logins:
            account = {"username": login, "email": f"{login}@example.com", "password": PASSWORD}
            self.api("POST", "/admin/users", **account, must_change_password=False)
        return [_new_token(self.command, login) for login in logins]

    def merge(self, path: str) -> None:
        answer = self.http.post(self.api_url + path, json={"Do": "merge"})
        if "try again later" in answer.text:
            raise StillChecking
        answer.raise_for_status()


def _new_token(gitea: Callable[..., str], login: str) -> str:
    details = ("--username", login, "--token-name", uuid.uuid4().hex, "--scopes", "all", "--raw")
    said = gitea("admin", "user", "generate-access-token", *details)
    return re.findall("(?m)^[0-9a-f]{40}$", said)[0]  # Its log may come before or after.


@contextmanager
def gitea_site(directory: Path, ssh_port: int = 0) -> Iterator[Site]:
    """Start Gitea. A directory that it has used before keeps its user and its repositories."""
    port, settings = free_port(), directory / "app.ini"
    url = f"http://127.0.0.1:{port}"
    command = ["gitea", "--work-path", str(directory), "--config", str(settings)]
    environment = {"PATH": os.environ["PATH"], "HOME": str(directory)}

    def gitea(*args: str) -> str:
        return output_of(*command, *args, env=environment, cwd=directory)

    directory.mkdir(exist_ok=True)
    settings.write_text(SETTINGS.format(port=port, ssh_port=ssh_port, is_without_ssh=not ssh_port))
    if not (directory / "data").exists():
        gitea("migrate")
        account = ("--email", "bench@example.com", "--password", PASSWORD, "--admin")
        gitea("admin", "user", "create", "--username", LOGIN, *account)
    token = _new_token(gitea, LOGIN)
    with running([*command, "web"], environment, directory, f"{url}/api/healthz") as process:
        yield Gitea(url, f"{url}/api/v1", token, process, gitea)
