"""Git, the API and the pages, as the soak's one user reaches them through a node."""

import ssl
import subprocess
from pathlib import Path
from typing import Any

import httpx

from bench.sites import GIT_ENVIRONMENT, LOGIN, PASSWORD

PATIENCE_SECONDS = 60


class Client:
    def __init__(self, url: str, token: str, authority: Path) -> None:
        self.url, self.token, self.authority = url, token, authority
        self.http = httpx.Client(
            base_url=url,
            verify=ssl.create_default_context(cafile=authority),
            timeout=PATIENCE_SECONDS,
            trust_env=False,
            headers={"Authorization": f"token {token}", "Origin": url},
        )

    def sign_in(self) -> None:
        """Attachments are uploaded and read through the pages."""
        self.http.get("/login")
        answer = self._submit("/login", {"login": LOGIN, "password": PASSWORD})
        assert answer.is_redirect, f"signing in gave {answer.status_code}"

    def attach(self, repository: str, content: bytes) -> httpx.Response:
        path = f"/{LOGIN}/{repository}/issues/attach"
        return self._submit(path, {}, files={"files": ("file.bin", content)})

    def api(self, method: str, repository: str, path: str, **body: object) -> httpx.Response:
        url = f"/api/v3/repos/{LOGIN}/{repository}/{path}"
        return self.http.request(method, url, json=body or None)

    def every(self, repository: str, path: str, **query: str) -> list[dict[str, Any]]:
        url = f"/api/v3/repos/{LOGIN}/{repository}/{path}"
        page = self.http.get(url, params={"per_page": 100, **query}).raise_for_status()
        rows = page.json()
        while link := page.links.get("next"):
            # A link names the site's public URL, which may be another node's.
            page = self.http.get(httpx.URL(link["url"]).raw_path.decode()).raise_for_status()
            rows += page.json()
        return rows

    def remote(self, repository: str) -> str:
        return f"{self.url.replace('://', f'://{LOGIN}:{self.token}@')}/{LOGIN}/{repository}.git"

    def git(self, directory: Path, *args: str | Path, stdin: str = "") -> str:
        """Raise CalledProcessError if it fails."""
        return subprocess.run(
            ["git", "-C", directory, "-c", "gc.auto=0", "-c", "maintenance.auto=false", *args],
            env=GIT_ENVIRONMENT | {"GIT_SSL_CAINFO": str(self.authority)},
            input=stdin,
            capture_output=True,
            text=True,
            timeout=2 * PATIENCE_SECONDS,
            check=True,
        ).stdout.strip()

    def _submit(self, path: str, form: dict[str, str], **options: Any) -> httpx.Response:
        token = self.http.cookies["csrftoken"]
        return self.http.post(path, data={"csrfmiddlewaretoken": token, **form}, **options)
