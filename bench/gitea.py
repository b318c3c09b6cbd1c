"""Starts the Gitea on PATH for comparison: its defaults, but offline and on SQLite with WAL."""

import os
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sites import LOGIN, PASSWORD, Site, free_port, running

SETTINGS = """\
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true

[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true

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


@contextmanager
def gitea_site(directory: Path) -> Iterator[Site]:
    """Start Gitea. A directory that it has used before keeps its user and its repositories."""
    port, settings = free_port(), directory / "app.ini"
    url = f"http://127.0.0.1:{port}"
    command = ["gitea", "--work-path", str(directory), "--config", str(settings)]
    environment = {"PATH": os.environ["PATH"], "HOME": str(directory)}

    def gitea(*args: str) -> str:
        return subprocess.check_output([*command, *args], env=environment, cwd=directory, text=True)

    directory.mkdir(exist_ok=True)
    settings.write_text(SETTINGS.format(port=port))
    if not (directory / "data").exists():
        gitea("migrate")
        account = ("--email", "bench@example.com", "--password", PASSWORD, "--admin")
        gitea("admin", "user", "create", "--username", LOGIN, *account)
    details = ("--username", LOGIN, "--token-name", uuid.uuid4().hex, "--scopes", "all", "--raw")
    token = gitea("admin", "user", "generate-access-token", *details).split()[-1]
    with running([*command, "web"], environment, directory, f"{url}/api/healthz") as process:
        yield Site(url, f"{url}/api/v1", token, process)
