"""Sources for the GitHub importer, on loopback: a small GitHub, and a relay to another Forge."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
from yarl import URL

from tests.support.clones import run_git
from tests.support.github_schemas import Mismatch, check_body, operation_at

PER_PAGE = 2


class Source:
    """`answer` takes a URL, headers and a body, and returns a status, headers and a body."""

    def __init__(self):
        self.calls = []
        source = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                source.calls.append((url := URL(self.path), self.headers, time.time()))
                status, headers, content = source.answer(url, self.headers, body)
                if not isinstance(content, bytes):
                    content = json.dumps(content).encode()
                with suppress(ConnectionError):
                    self.send_response(status)
                    for name, value in {**headers, "Content-Length": len(content)}.items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(content)

            do_POST = do_GET

            def log_message(self, *args):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def times_of(self, ending):
        return [moment for url, _, moment in self.calls if url.path.endswith(ending)]


class Relay(Source):
    """Makes a Forge's pages small, and holds the first call that `holds` picks until told."""

    def __init__(self, target, holds=lambda url: False, per_page=PER_PAGE):
        super().__init__()
        self.target, self.holds, self.per_page = target, holds, per_page
        self.is_holding, self.go_on = threading.Event(), threading.Event()

    def answer(self, url, headers, body):
        if self.holds(url) and not self.is_holding.is_set():
            self.is_holding.set()
            self.go_on.wait(60)
        if "per_page" in url.query and self.per_page:
            url = url.update_query(per_page=self.per_page)
        sent = {name: value for name, value in headers.items() if name.lower() != "host"}
        with httpx.Client(trust_env=False, verify=False, timeout=60) as client:
            method = "POST" if body else "GET"
            got = client.request(method, self.target + str(url), headers=sent, content=body)
        names = ("Link", "Content-Type", "Content-Disposition")
        kept = {name: got.headers[name] for name in names if name in got.headers}
        if got.is_redirect:
            kept["Location"] = got.headers["Location"].replace(self.target, self.url)
        return got.status_code, kept, got.content


class StandIn(Relay):
    """A Forge that behaves as GitHub is reported to. Each REST answer must fit GitHub's schemas.

    `upset` takes a URL, a body and a function that asks the Forge. It may return an answer.
    """

    def __init__(self, target):
        super().__init__(target, per_page=None)
        self.upset, self.mismatches = lambda url, body, ask: None, []

    def answer(self, url, headers, body):
        def ask(url=url, body=body):
            sent = {name: value for name, value in headers.items() if name != "Content-Length"}
            status, kept, content = Relay.answer(self, url, sent, body)
            is_json = kept.get("Content-Type", "").startswith("application/json")
            return status, kept, json.loads(content) if is_json else content

        is_rest = url.path.startswith("/api/v3/")
        operation = is_rest and operation_at("GET", url.path.removeprefix("/api/v3"))
        status, kept, content = self.upset(url, body, ask) or ask()
        if operation and not isinstance(content, bytes):  # Forge has some routes of its own.
            try:
                check_body(operation, status, content)
            except Mismatch as error:
                self.mismatches.append(error)
        return status, kept, content


class GitHub(Source):
    """Every repository has the git data of one clone. `api` holds what each path answers.

    `once` holds answers that come before those, by path and page.
    """

    def __init__(self, clone, links_lead_to):
        super().__init__()
        self.clone, self.links_lead_to = clone, links_lead_to
        self.api, self.once = {}, {}

    def answer(self, url, headers, body):
        if url.path == "/api/graphql":  # It counts nothing, and knows of nothing hidden.
            return 200, {}, {"data": {"repository": {"issues": {"totalCount": 0}}}}
        if not url.path.startswith("/api/v3/"):
            return self._git(url, body)
        path, page = url.path.removeprefix("/api/v3/"), int(url.query.get("page", 1))
        if queued := self.once.get((path, page)):
            early = queued.pop(0)
            return early() if callable(early) else early
        found = self.api.get(path, [] if "per_page" in url.query else None)
        if found is None:
            return 404, {}, {"message": "Not Found"}
        if not isinstance(found, list):
            return found if isinstance(found, tuple) else (200, {}, found)
        found = [row for row in found if row.get("created_at", "") >= url.query.get("since", "")]
        following = f"{self.links_lead_to}{url.update_query(page=page + 1)}"
        links = {"Link": f'<{following}>; rel="next"'} if len(found) > page * PER_PAGE else {}
        return 200, links, found[(page - 1) * PER_PAGE : page * PER_PAGE]

    def _git(self, url, body):
        command = ("upload-pack", "--stateless-rpc", self.clone.path)
        if url.path.endswith("/info/refs"):
            refs = run_git(*command, "--advertise-refs").stdout
            kind = {"Content-Type": "application/x-git-upload-pack-advertisement"}
            return 200, kind, b"001e# service=git-upload-pack\n0000" + refs
        kind = {"Content-Type": "application/x-git-upload-pack-result"}
        return 200, kind, run_git(*command, stdin=body).stdout


class Store(Source):
    """Another host, such as the one to which GitHub sends a download."""

    def answer(self, url, headers, body):
        return 200, {}, b"the asset"
