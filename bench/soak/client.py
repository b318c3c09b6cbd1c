"""Git, the APIs and the pages, as the soak's one user reaches them through a node."""

import shlex
import ssl
import subprocess
import time
from pathlib import Path
from typing import Any

import httpx

from bench.sites import GIT_ENVIRONMENT, LOGIN, PASSWORD

PATIENCE_SECONDS = 60
HTTPS, SSH, REST, GRAPHQL = "HTTPS", "SSH", "REST", "GraphQL"


class GraphQLError(Exception):
    def __init__(self, mutation: str, error: dict[str, Any]) -> None:
        super().__init__(error["message"])
        self.mutation, self.type = mutation, error.get("type")


class Keys:
    """The user's SSH key, and the site's. OpenSSH reads nothing else of this machine's."""

    def __init__(self, folder: Path) -> None:
        self._own, self._known = folder / "key", folder / "known_hosts"
        options = {
            "IdentityFile": self._own,
            "IdentityAgent": "none",
            "UserKnownHostsFile": self._known,
            "GlobalKnownHostsFile": "none",
            "HostKeyAlias": "forge",
            "StrictHostKeyChecking": "yes",
            "BatchMode": "yes",
        }
        self.command = shlex.join(["ssh", "-Fnone", *(f"-o{k}={v}" for k, v in options.items())])

    def exchange(self, client: "Client") -> None:
        subprocess.run(["ssh-keygen", "-q", "-ted25519", "-N", "", "-f", self._own], check=True)
        own = {"title": "soak", "key": self._own.with_suffix(".pub").read_text()}
        client.http.post("/api/v3/user/keys", json=own).raise_for_status()
        [theirs] = client.get("/api/v3/meta").raise_for_status().json()["ssh_keys"]
        self._known.write_text(f"forge {theirs}\n")


class Client:
    def __init__(self, url: str, token: str, authority: Path, ssh_address: str, keys: Keys) -> None:
        self.url, self.token, self.authority = url, token, authority
        self.ssh_address, self.keys = ssh_address, keys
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

    def mutate(self, name: str, selection: str, fields: dict[str, object]) -> dict[str, Any]:
        kind = f"{name[0].upper()}{name[1:]}Input"
        query = f"mutation($input: {kind}!) {{ {name}(input: $input) {{ {selection} }} }}"
        request = {"query": query, "variables": {"input": fields}}
        answer = self.http.post("/api/graphql", json=request).raise_for_status().json()
        if "errors" in answer:
            raise GraphQLError(name, answer["errors"][0])
        return answer["data"][name]

    def get(self, url: str) -> httpx.Response:
        """A link names the site's public URL, which may be another node's.

        A long run's check can read faster than the account's rate allows.
        """
        path = httpx.URL(url).raw_path.decode()
        if (answer := self.http.get(path)).status_code == 429:
            time.sleep(int(answer.headers["Retry-After"]) + 1)
            return self.http.get(path)
        return answer

    def every(
        self, repository: str, path: str, member: str = "", **query: str
    ) -> list[dict[str, Any]]:
        """Some lists are a `member` of an object."""
        url = f"/api/v3/repos/{LOGIN}/{repository}/{path}"
        link, rows = {"url": str(httpx.URL(url, params={"per_page": 100, **query}))}, []
        while link:
            page = self.get(link["url"]).raise_for_status()
            rows += page.json()[member] if member else page.json()
            link = page.links.get("next")
        return rows

    def log_of(self, repository: str, job: int) -> str:
        link = self.get(f"/api/v3/repos/{LOGIN}/{repository}/actions/jobs/{job}/logs")
        return self.get(link.headers["Location"]).raise_for_status().text

    def remote(self, repository: str, door: str = HTTPS) -> str:
        if door == SSH:
            return f"ssh://git@{self.ssh_address}/{LOGIN}/{repository}.git"
        return f"{self.url.replace('://', f'://{LOGIN}:{self.token}@')}/{LOGIN}/{repository}.git"

    def git(self, directory: Path, *args: str | Path, stdin: str = "") -> str:
        """Raise CalledProcessError if it fails."""
        return subprocess.run(
            ["git", "-C", directory, "-c", "gc.autoDetach=false", *args],
            env=GIT_ENVIRONMENT
            | {"GIT_SSL_CAINFO": str(self.authority), "GIT_SSH_COMMAND": self.keys.command},
            input=stdin,
            capture_output=True,
            text=True,
            timeout=2 * PATIENCE_SECONDS,
            check=True,
        ).stdout.strip()

    def _submit(self, path: str, form: dict[str, str], **options: Any) -> httpx.Response:
        token = self.http.cookies["csrftoken"]
        return self.http.post(path, data={"csrfmiddlewaretoken": token, **form}, **options)
