"""The shipped configuration by itself, before pools that only say what reached them."""

import http.client
import json
import ssl
import subprocess
import tempfile
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingUnixStreamServer
from urllib.parse import unquote

import httpx
import pytest

from forge.admission.lane import Busy
from forge.http.refusals import refuse_path
from forge.runtime.gateway import route_of
from forge.runtime.sendfile import HEADER, PREFIX
from tests.support.nginx import Nginx
from tests.support.programs import wait_until

pytestmark = pytest.mark.needs("nginx")

PATHS = [
    *("/", "/login", "/static/forge.css", "/admin/", "/o/r", "/o/r/blob/main/raw/x", "/o/raw/x"),
    *("/healthz", "/readyz", "/metrics", "/metrics/", "/metrics%0A", "/%68ealthz", "//healthz"),
    *("/o/r.git/info/refs?service=git-upload-pack", "/O/R/info/refs", "/o/r/info/refs/"),
    *("/o/r.git/git-upload-pack", "/o/r.git/git-receive-pack", "/o/r.git/git-receive-pack%0A"),
    *("/o/r/info%2Frefs", "/o/r/INFO/refs", "/o//r/info/refs", "//r/info/refs", "/o/r/x/info/refs"),
    *("/o/r/raw/main/a%20b", "/o/r/raw/main/a%0Ab", "/o/r/raw/", "/o/r/raw", "/o/r/raw/m/caf%E9"),
    *("/o/r/raw/fix%2F%2342/a%3Fb", "/o/r/archive/v1.tar.gz", "/o/r/%72aw/main/x", "/o?/r/raw/x"),
    *("/attachments/1/a.png", "/attachments/", "/attachments", "/attachments/1/a%0A"),
    *("/o/r/compare/a...b", "/o/r/blob/main/.../.a", "/o/r/blob/main/x?path=/../"),
    *("/api", "/api/v3/user", "/api/v3/raw/x", "/api/v3/info/refs", "/%61pi/v3/git-upload-pack"),
    *("/api/v3/repos/o/r/tarball/main", "/apiary/r/info/refs"),
    *("/o/r/releases/latest/download/a", "/o/r/releases/latest", "/o/r/releases/tag/download/a"),
    *("/api/uploads", "/api/uploads/%0A", "/api/v3/releases/download/a"),
    *("/o/r.git/info/lfs/objects/batch", "/o/r/releases/download/v1/a.zip"),
    *("/api/uploads/repos/o/r/releases/1/assets", "/api/v3/repos/o/r/releases/assets/1"),
]


class Handler(BaseHTTPRequestHandler):
    """The request's X-Do header says how to answer."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.seen.append(self)
        with suppress(OSError):
            getattr(self, self.headers.get("X-Do", "report"))()

    do_POST = do_PUT = do_GET

    def answer(self, **headers):
        self.send_response(self.server.status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def report(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while "Transfer-Encoding" in self.headers and self.rfile.readline().strip():
            pass
        self.answer(Content_Length=0, X_Pool=self.server.name, X_Path=self.requestline.split()[1])

    def hold(self):
        self.server.released.wait()

    def die(self):
        pass

    def send_file(self):
        sent = {HEADER: PREFIX + self.headers["X-File"], "Content-Type": "application/x-pack"}
        self.answer(Content_Length=0, X_Request_Id="abc", Cache_Control="no-store", **sent)

    def converse(self):
        """Each way, one piece must get through before there is a next. Then it breaks off."""
        self.rfile.readline()
        piece = self.rfile.read(5)
        self.answer(Transfer_Encoding="chunked")
        self.wfile.write(b"5\r\n%s\r\n" % piece)
        self.server.released.wait()

    def log_message(self, *_):
        pass


class Pool(ThreadingUnixStreamServer):
    daemon_threads, request_queue_size = True, 256

    def __init__(self, directory, name):
        super().__init__(str(directory / f"{name}.sock"), Handler)
        self.name, self.seen, self.status, self.released = name, [], 200, threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def stop(self):
        self.released.set()
        self.shutdown()
        self.server_close()


class Front:
    def __init__(self, directory, changes):
        self.directory = directory
        self.web, self.git = Pool(directory, "web"), Pool(directory, "git")
        self.nginx = Nginx(directory / "nginx", directory, changes=changes)
        self.nginx.start()
        self.tls = ssl.create_default_context(cafile=self.nginx.authority)

    def connect(self):
        return http.client.HTTPSConnection(
            "localhost", self.nginx.port, timeout=30, context=self.tls
        )

    def ask(self, path, body=None, over=None, **headers):
        """The path goes exactly as it is written."""
        connection = over or self.connect()
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request("GET" if body is None else "POST", path, body, headers)
        answer = connection.getresponse()
        answer.content = answer.read()
        return answer


@pytest.fixture
def front(request):
    with tempfile.TemporaryDirectory() as directory:
        front = Front(Path(directory), getattr(request, "param", {}))
        yield front
        front.nginx.kill()
        front.web.stop()
        front.git.stop()


def test_nginx_accepts_the_configuration_and_sends_plain_http_to_tls(front):
    checked = subprocess.run([*front.nginx.command, "-t"], capture_output=True, text=True)
    assert checked.returncode == 0, checked.stderr
    plain = httpx.get(f"http://127.0.0.1:{front.nginx.plain_port}/o/r?a=b", trust_env=False)
    assert (plain.status_code, plain.headers["Location"]) == (308, "https://127.0.0.1/o/r?a=b")


def test_it_routes_counts_and_refuses_as_the_built_in_gateway_does(front):
    asker = front.connect()

    def cases():
        for path in PATHS:
            for body, has_body in ((None, False), (b"", False), (b"x", True), ([b"x"], True)):
                decoded = unquote(path.partition("?")[0])
                answer = front.ask(path, body, over=asker)
                yield path, decoded, route_of(decoded, has_body=has_body), answer

    for path, _, route, answer in cases():
        assert (answer.headers["X-Pool"], answer.headers["X-Path"]) == (route.pool, path)

    front.ask("/healthz", over=asker)  # By now the request before it has given its slot back.
    held = [front.connect() for _ in range(100)]
    front.web.seen.clear()
    for connection in held:
        connection.request("GET", "/", headers={"X-Do": "hold"})
    wait_until(lambda: len(front.web.seen) == 100, "the lane to fill")
    held[0].close()  # Its thread works on, so its slot stays taken.

    for path, decoded, route, answer in cases():
        assert answer.status == (503 if route.needs_web_slot else 200), path
        if route.needs_web_slot:
            ours = refuse_path(decoded, Busy("web"))
            for name in ("Content-Type", "Retry-After"):
                assert answer.headers.get_all(name) == [ours[name]], path
            is_page = "html" in ours["Content-Type"]
            assert (Busy("web").message.encode() if is_page else ours.content) in answer.content


def test_a_path_that_nginx_and_forge_would_read_differently_is_refused(front):
    for path in ("/o/r/archive/../../../login", "/o/r/x/%2E%2e%2fraw/x", "/o/./r", "/healthz#/x/y"):
        assert front.ask(path).status == 400, path
    assert json.loads(front.ask("/api/v3/./user").content)["status"] == "400"
    assert front.web.seen == front.git.seen == []


def test_a_flood_without_credentials_gets_429_and_its_neighbours_do_not(front):
    connection = front.connect()
    flood = (front.ask("/healthz/", over=connection) for _ in range(5000))
    passed, refused = next((n, answer) for n, answer in enumerate(flood) if answer.status != 200)
    assert passed > 2 * (600 + 10)  # The most that Forge's own limits pass at once.
    assert (refused.status, refused.headers["Retry-After"]) == (429, "5")
    assert b"<h1>Too Many Requests</h1>" in refused.content

    def statuses(path, **headers):
        return {front.ask(path, over=connection, **headers).status for _ in range(20)}

    calls = (front.ask("/api/v3/meta", over=connection) for _ in range(100))
    call = next(answer for answer in calls if answer.status == 429)
    assert json.loads(call.content)["message"].startswith("Rate limit exceeded")
    assert 429 in statuses("/login", X_Forwarded_For="192.0.2.1")
    assert statuses("/api/v3/user", Authorization="token x") == {200}
    assert statuses("/o/r", Cookie="a=b; sessionid=x") == {200}
    for path in ("/o/r.git/info/refs", "/o/r/archive/x?token=y", "/static/forge.css", "/readyz"):
        assert statuses(path) == {200}, path
    assert not any("token=y" in str(request) for request in front.nginx.requests())


def test_a_named_file_is_sent_whole_and_only_when_a_pool_names_it(front):
    (front.directory / "pack").write_bytes(b"0123456789")
    (front.directory / "pack.gz").write_bytes(b"a surprise")
    tricks = {"Range": "bytes=2-3", "Accept_Encoding": "gzip", "X_Do": "send_file"}

    answer = front.ask("/o/r/git-upload-pack", b"0000", X_File="pack", **tricks)

    assert (answer.status, answer.content) == (200, b"0123456789")
    assert [answer.headers[name] for name in ("Content-Type", "Cache-Control", "X-Request-Id")] == [
        *("application/x-pack", "no-store", "abc")
    ]
    assert not {"ETag", "Last-Modified", "Accept-Ranges", HEADER} & set(answer.headers)
    wait_until(lambda: [r["method"] for r in front.nginx.requests()] == ["POST"], "the log")
    gone = front.ask("/o/r/git-upload-pack", b"0000", X_File="gone", **tricks)
    assert (gone.status, gone.headers["Retry-After"]) == (503, "1")
    assert gone.headers["Content-Type"].startswith("text/plain")
    assert front.ask(f"{PREFIX}pack").status == front.ask("/_ready/git").status == 404


def test_gits_bodies_stream_both_ways_and_half_an_answer_never_passes_for_whole(front):
    connection = front.connect()
    connection.putrequest("POST", "/o/r.git/git-receive-pack")
    connection.putheader("Transfer-Encoding", "chunked")
    connection.putheader("X-Do", "converse")
    connection.endheaders(b"5\r\nhello\r\n")

    answer = connection.getresponse()
    assert answer.read(5) == b"hello"
    front.git.released.set()
    with pytest.raises((http.client.IncompleteRead, ConnectionError)):
        answer.read()


def test_a_pool_hears_the_peer_last_and_no_request_twice(front):
    forged = {"X-Forwarded-For": "192.0.2.1", "X-Forwarded-Proto": "http", "X_Forwarded_For": "x"}
    (connection := front.connect()).request("GET", "/api/v3/user", None, forged | {"X-Do": "die"})
    answer = connection.getresponse()

    assert (answer.status, answer.headers["Retry-After"]) == (503, "1")
    assert json.load(answer)["message"] == "Forge is restarting. Try again shortly."
    [seen] = front.web.seen
    assert [seen.headers[name] for name in forged] == ["192.0.2.1, 127.0.0.1", "https", None]
    assert seen.headers["Host"] == f"localhost:{front.nginx.port}"


def test_no_log_holds_the_query_of_a_request_that_failed(front):
    front.git.stop()
    assert front.ask("/api/v3/user?token=7f3a-secret", X_Do="die").status == 503
    assert front.ask("/o/r/raw/main/x?token=7f3a-secret").status == 503
    wait_until(lambda: len(front.nginx.requests()) == 2, "the log")
    assert not [log for log in front.nginx.home.glob("*.log") if "7f3a-secret" in log.read_text()]


def test_it_is_ready_only_while_both_pools_are(front):
    assert front.ask("/readyz").status == 200
    for pool in (front.git, front.web):
        pool.status = 503
        assert front.ask("/readyz").status == 503
        pool.status = 200
    front.git.stop()
    assert (front.ask("/readyz").status, front.ask("/healthz").status) == (503, 200)


@pytest.mark.parametrize("front", [{" 60s;": " 300ms;"}], indirect=True, ids=["hurried"])
def test_a_silent_client_is_cut_off(front):
    with (front.directory / "pack").open("wb") as file:
        file.truncate(1 << 30)
    reader, sender, greeter = front.connect(), front.connect(), front.connect()
    reader.request("GET", "/o/r/archive/x", headers={"X-Do": "send_file", "X-File": "pack"})
    sender.request("POST", "/login", b"a", {"Content-Length": "9", "X-Do": "hold"})
    greeter.send(b"GET / HTTP/1.1\r\nHost: never fini")

    for connection in (sender, greeter):
        with suppress(ConnectionError):
            assert connection.sock.recv(1) == b""
    wait_until(lambda: "/o/r/archive/x" in str(front.nginx.requests()), "the reader's turn")
