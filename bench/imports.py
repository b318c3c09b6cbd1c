"""Imports 10,000 issues with 50,000 comments from another Forge, beside a tenth of them.

Then it makes ten changes, and counts the calls that catching up takes. An argument sets the size.
"""

import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple

import httpx
from sites import LOGIN, LOOPBACK_HOOKS, Site, forge_site

COMMENTS_EACH = 5
MAX_CALLS = 50
MAX_CPU_GROWTH = 12  # Ten times, and the machine's noise.
MAX_MEMORY_GROWTH = 1.25
# Straight into the tables, with dates that are long past.
FILL = """
import random
from datetime import UTC, datetime, timedelta
from repos.issues.models import Comment, Issue
from repos.repositories.models import Repository
repository, chance = Repository.objects.get(name="r{size}"), random.Random(1)
def post(minutes):
    moment = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(minutes=minutes)
    body = " ".join(f"word{{chance.randrange(5000)}}" for _ in range(40))
    return dict(author_id=repository.owner_id, body=body, created_at=moment, updated_at=moment)
issues = Issue.objects.bulk_create(
    (Issue(repository=repository, number=n, title=f"Issue {{n}}", comment_count={each},
           **post(n * 10)) for n in range(1, {size} + 1)), 500)
Repository.objects.filter(pk=repository.pk).update(open_issue_count={size})
Comment.objects.bulk_create(
    (Comment(issue=issue, **post(issue.number * 10 + n)) for issue in issues
     for n in range({each})), 500)
"""


@contextmanager
def counting(target: str) -> Iterator[tuple[str, list[str]]]:
    """Yield the URL of a relay to a site, and the calls that pass it."""
    calls: list[str] = []

    class Relay(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            calls.append(self.path)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            sent = {name: value for name, value in self.headers.items() if name != "Host"}
            got = client.request(self.command, self.path, headers=sent, content=body)
            self.send_response(got.status_code)
            for name in {"link", "content-type"} & set(got.headers):
                self.send_header(name, got.headers[name])
            self.send_header("Content-Length", str(len(got.content)))
            self.end_headers()
            self.wfile.write(got.content)

        do_POST = do_GET

        def log_message(self, *args: Any) -> None:
            pass

    with (
        httpx.Client(base_url=target, timeout=120) as client,
        ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", calls
        finally:
            server.shutdown()


class Result(NamedTuple):
    """Of the site that imports."""

    counts: dict[str, int]
    cpu_seconds: float
    memory: int


def measure(title: str, site: Site, calls: list[str], path: str, **body: object) -> Result:
    site.come_to_rest()
    calls.clear()
    began, cpu = time.monotonic(), site.cpu_seconds()
    with site.memory_samples(0.5) as memory:
        job = site.api("POST", path, **body).json()
        while job["status"] == "importing":
            time.sleep(1)
            job = site.http.get(job["url"]).raise_for_status().json()
    if job["status"] != "complete" or any(row["source"] != row["forge"] for row in job["counts"]):
        sys.exit(f"{title}: {job}")
    cpu = site.cpu_seconds() - cpu
    print(
        f"{title:28} {time.monotonic() - began:7.1f} s {cpu:7.1f} s of CPU "
        f"{max(memory) >> 20:5} MiB at most {len(calls):6,} calls",
        flush=True,
    )
    return Result({row["kind"]: row["forge"] for row in job["counts"]}, cpu, max(memory))


def change(source: Site, issues: str) -> None:
    for number in (1, 2, 3):
        source.api("POST", issues, title="New")
        source.api("POST", f"{issues}/{number}/comments", body="New")
        source.api("PATCH", f"{issues}/{number + 3}", state="closed")
    source.api("PATCH", f"{issues}/7", title="Renamed")


def main(largest: int) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        forge_site(Path(folder, "source"), FORGE_RATE_USER="off") as source,
        forge_site(Path(folder, "site"), FORGE_RATE_USER="off", **LOOPBACK_HOOKS) as site,
        counting(source.url) as (url, calls),
    ):
        token, results = {"vcs_password": source.token}, []
        for size in (largest // 10, largest):
            path = f"{LOGIN}/r{size}"
            source.api("POST", "/user/repos", name=f"r{size}", private=True, auto_init=True)
            source.command("shell", "-c", FILL.format(size=size, each=COMMENTS_EACH))
            new = {"vcs_url": f"{url}/{path}", "kind": "github", "users": {LOGIN: LOGIN}, **token}
            results.append(measure(f"{size:,} issues", site, calls, "/user/imports", **new))
            counts = results[-1].counts
            assert (counts["issues"], counts["comments"]) == (size, size * COMMENTS_EACH), counts
            change(source, f"/repos/{path}/issues")
            counts = measure(
                "  ten changes", site, calls, f"/repos/{path}/import/catch_up", **token
            ).counts
            assert counts["issues"] == size + 3, counts
            if len(calls) >= MAX_CALLS:
                sys.exit("Catching up took too many calls:\n" + "\n".join(calls))
    tenth, whole = results
    cpu, memory = whole.cpu_seconds / tenth.cpu_seconds, whole.memory / tenth.memory
    print(f"Ten times the size takes {cpu:.1f} times the CPU, and {memory:.2f} times the memory.")
    if cpu > MAX_CPU_GROWTH or memory > MAX_MEMORY_GROWTH:
        sys.exit("That is too much.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
