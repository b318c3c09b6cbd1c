"""Measures how soon a webhook follows its push, beside the Gitea on PATH, and what waiting costs.

    python bench/webhooks.py

It fails if a figure is past its bound or an event is dropped.
"""

import os
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from gitea import gitea_site
from receiver import Receiver
from sites import LOOPBACK_HOOKS, Site, forge_site, git
from targets import Score, Target, scoring

PUSHES = 30
TAGS = 2000
IDLE_SECONDS = 30
ROWS = 1_000_000
MAX_DELAY_MS, IDLE_PERCENT = 250, Target(0.3, 1)

# Finished rows of every kind, on the very lines and hook that the next pushes use.
FILL = f"""
CREATE TEMP TABLE n AS WITH RECURSIVE c(i) AS
    (SELECT {ROWS} + 1 UNION ALL SELECT i + 1 FROM c LIMIT {ROWS}) SELECT i FROM c;
INSERT INTO outbox_event (id, event_id, kind, aggregate, payload, created_at)
    SELECT i, printf('%032x', i), 'refs.moved', 'repository:1', '{{}}', datetime() FROM n;
INSERT INTO outbox_delivery
    (id, line_id, event_id, state, failures, refusals, unfinished_attempts, last_error,
    queued_at, finished_at)
    SELECT i, iif(i % 2, line_id, 'webhooks repository:1'), i, 'done', 0, 0, 0, '', datetime(),
    datetime() FROM n, webhooks_hook;
INSERT INTO webhooks_message
    (id, hook_id, delivery_id, guid, event, action, compressed_payload, created_at)
    SELECT i, 1, i, printf('%032x', i), 'push', '', x'', datetime() FROM n;
INSERT INTO webhooks_attempt (message_id, hook_id, is_redelivery, encrypted_url, request_headers,
    status_code, outcome, seconds, made_at)
    SELECT i, 1, 0, x'', '{{}}', 200, 'OK', 0, datetime() FROM n;
"""

receiver = Receiver()


def set_up(site: Site) -> None:
    site.api("POST", "/user/repos", name="hooks", private=True)
    receiver.watch(site, "hooks")


def delays_ms(site: Site, work: Path) -> tuple[float, float]:
    """Return the median times to the webhook: from git's exit, and from its start."""
    from_ok, from_start = [], []
    for _ in range(PUSHES):
        (work / "file").write_bytes(os.urandom(16))
        git("-C", work, "add", "file")
        git("-C", work, "commit", "--quiet", "-m", "Change")
        head, start = git("-C", work, "rev-parse", "HEAD").strip(), time.monotonic()
        git("-C", work, "push", "--quiet", site.git_url("hooks"), "main")
        ok = time.monotonic()
        arrival = receiver.arrival_of(head)
        from_ok.append(arrival - ok)
        from_start.append(arrival - start)
    return statistics.median(from_ok) * 1000, statistics.median(from_start) * 1000


def idle_percent(site: Site) -> float:
    time.sleep(3)  # For the housekeeping that the pushes began.
    before = site.cpu_seconds()
    time.sleep(IDLE_SECONDS)
    return (site.cpu_seconds() - before) / IDLE_SECONDS * 100


def push_tags(site: Site, work: Path) -> None:
    names = [f"v{number}" for number in range(TAGS)]
    git(
        "-C",
        work,
        "update-ref",
        "--stdin",
        stdin="".join(f"create refs/tags/{n} HEAD\n" for n in names),
    )
    missing = {("create", name) for name in names} | {
        ("push", f"refs/tags/{name}") for name in names
    }
    start = time.monotonic()
    git("-C", work, "push", "--quiet", "--tags", site.git_url("hooks"))
    print(f"\nA push of {TAGS} tags took {time.monotonic() - start:.2f} s.")
    while missing:
        _, event, payload = receiver.arrivals.get(timeout=60)
        missing.remove((event, payload["ref"]))
    print(
        f"Its {2 * TAGS} webhooks had arrived, once each, after {time.monotonic() - start:.0f} s."
    )


def main(scratch: Path, score: Score) -> None:
    work = scratch / "work"
    git("init", "--quiet", "-b", "main", work)

    def measure(label: str, site: Site, score: Score) -> None:
        (from_ok, from_start), idle = delays_ms(site, work), idle_percent(site)
        print(f"| {label} | {from_ok:.0f} ms | {from_start:.0f} ms | {idle:.2f} % |", flush=True)
        if from_ok > MAX_DELAY_MS:
            score.failed.append(f"{label}: a webhook takes over {MAX_DELAY_MS} ms")
        score.judge(f"{label}: the percentage of a core at idle", idle, IDLE_PERCENT)

    print("| | from the push's end | from its start | of a core at idle |\n|---|---|---|---|")
    with gitea_site(scratch / "gitea") as site:
        set_up(site)
        measure("Gitea", site, Score())
    with forge_site(scratch / "forge", **LOOPBACK_HOOKS) as site:
        set_up(site)
        measure("Forge", site, score)
    with closing(sqlite3.connect(scratch / "forge/data/forge.sqlite3")) as database:
        database.executescript(FILL)
    os.sync()
    with forge_site(scratch / "forge", **LOOPBACK_HOOKS) as site:
        measure("Forge, with a million finished rows in each table", site, score)
        push_tags(site, work)


if __name__ == "__main__":
    with scoring() as score, tempfile.TemporaryDirectory(prefix="forge-bench-") as name:
        main(Path(name), score)
