"""What Forge has acknowledged, and what its webhooks have told. The checker trusts only these."""

import hashlib
import json
import threading
import time
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

# A finding's kind, and its words.
Fault = tuple[str, str]


@dataclass(frozen=True)
class Write:
    """`key` is a commit's id, a number, an id or a path, by its `kind`."""

    kind: str
    repository: str
    key: str | int
    began_at: float
    door: str
    details: dict[str, Any]
    acknowledged_at: float = field(default_factory=time.monotonic)

    def __str__(self) -> str:
        return f"{self.kind} {self.key}"


@dataclass(frozen=True)
class Finding:
    kind: str
    where: str
    what: str

    def __str__(self) -> str:
        return f"{self.kind} in {self.where}: {self.what}"


@dataclass
class Ledger:
    writes: list[Write] = field(default_factory=list)
    # What a client saw go wrong at the time, which the site's last state may no longer show.
    findings: list[Finding] = field(default_factory=list)
    # The name of each outcome that leaves nothing to look for later, once for each time.
    outcomes: list[str] = field(default_factory=list)
    node_ids: dict[str, str] = field(default_factory=dict)  # Of the repositories.
    in_hand: dict[Path, str] = field(default_factory=dict)  # Each user's latest topic.
    _alike: dict[tuple[str, str], list[Write]] = field(default_factory=lambda: defaultdict(list))

    def note(
        self, kind: str, repository: str, key: str | int, began: float, door: str, **details: Any
    ) -> None:
        self.writes.append(write := Write(kind, repository, key, began, door, details))
        self.of(repository, kind).append(write)

    def of(self, repository: str, kind: str) -> list[Write]:
        return self._alike[repository, kind]


@dataclass(frozen=True)
class Call:
    repository: str
    guid: str
    event: str
    packed: bytes  # Parsed, a long run's payloads would take gigabytes.

    @property
    def payload(self) -> dict[str, Any]:
        return json.loads(zlib.decompress(self.packed))


class Receiver:
    """Accepts every webhook, and keeps them in the order of their arrival."""

    def __init__(self) -> None:
        self.calls: list[Call] = []
        calls = self.calls

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                length = int(self.headers.get("Content-Length", -1))
                if length > 0 and len(body := self.rfile.read(length)) == length:
                    guid, event = self.headers["X-GitHub-Delivery"], self.headers["X-GitHub-Event"]
                    calls.append(Call(self.path.strip("/"), guid, event, zlib.compress(body)))
                    self.send_response(204)
                    self.end_headers()

            def log_message(self, *args: object) -> None:
                pass

        class Server(ThreadingHTTPServer):
            def handle_error(self, *args: object) -> None:
                """A worker that is killed breaks its call off."""

        self._server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
