"""Has 30 people write to one repository without a pause, beside 3, and times the outbox after that.

    python bench/writers.py [--seconds 60] [--against CHECKOUT]

Each opens issues, comments, edits and closes them. After every few they push a branch, open a pull
request and merge it. It fails on a refusal, a merge's 202, or a time past its bound.
"""

import argparse
import shutil
import sqlite3
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import httpx
from made_up import add_commits, bare
from sites import CHECKOUT, LOGIN, Person, Site, forge_site, git
from targets import Score, Target, scoring
from timing import heading, percentile, row, shown, spread

WRITERS, ISSUES_FOR_EACH_MERGE = 30, 5
P99_SECONDS, DRAIN_SECONDS = Target(2, 3.5), Target(15, 25)
GIVE_UP_SECONDS = 600
NAME = "work"


@dataclass
class Tally:
    writes: list[float] = field(default_factory=list)
    merges: list[float] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


@dataclass
class Writer:
    site: Site
    person: Person
    client: httpx.Client
    tally: Tally

    def write_until(self, end: float, work: Path, first: str, head_start: int) -> None:
        for turn in count(head_start):
            if time.monotonic() > end:
                return
            with suppress(httpx.HTTPStatusError, subprocess.CalledProcessError):
                if turn % (ISSUES_FOR_EACH_MERGE + 1):
                    self.discuss()
                else:
                    self.merge(work, first, f"{self.person.login}-{turn}")

    def discuss(self) -> None:
        issue = f"issues/{self.send('POST', 'issues', title='A fault', body='It fails.')['number']}"
        self.send("POST", f"{issue}/comments", body="It fails here too.")
        self.send("PATCH", issue, title="A known fault")
        self.send("PATCH", issue, state="closed")

    def merge(self, work: Path, first: str, branch: str) -> None:
        [commit] = add_commits(work, branch, [{f"{branch}.txt": branch}], first)
        url, start = self.site.git_url(NAME, self.person), time.monotonic()
        try:
            git("-C", work, "push", "--quiet", url, f"{commit}:refs/heads/{branch}")
        except subprocess.CalledProcessError:
            self.tally.faults.append("a push failed")
            raise
        self.tally.writes.append(time.monotonic() - start)
        number = self.send("POST", "pulls", title=branch, head=branch, base="main")["number"]
        self.send("PUT", f"pulls/{number}/merge")

    def send(self, method: str, path: str, **body: str) -> Any:
        start = time.monotonic()
        answer = self.client.request(method, path, json=body)
        times = self.tally.merges if path.endswith("/merge") else self.tally.writes
        times.append(time.monotonic() - start)
        if answer.status_code not in (200, 201):
            self.tally.faults.append(f"a {method} answered {answer.status_code}")
        return answer.raise_for_status().json()


def deliveries(directory: Path, condition: str = "TRUE") -> int:
    with closing(sqlite3.connect(directory / "data" / "forge.sqlite3")) as database:
        query = f"SELECT COUNT(*) FROM outbox_delivery WHERE {condition}"
        return int(database.execute(query).fetchone()[0])


def measure(directory: Path, checkout: Path, writers: int, seconds: float, score: Score) -> None:
    with forge_site(directory, PYTHONPATH=str(checkout)) as site:
        work, tally = bare(directory / "work.git"), Tally()
        [first] = add_commits(work, "main", [{"README.md": "# Work"}])
        site.import_repository(NAME, work)
        people = site.add_people(writers, NAME)
        site.come_to_rest()
        before, cpu, end = deliveries(directory), site.cpu_seconds(), time.monotonic() + seconds

        def write(number: int) -> None:
            url = f"{site.api_url}/repos/{LOGIN}/{NAME}/"
            headers = {"Authorization": f"token {people[number].token}"}
            own = shutil.copytree(work, directory / f"work-{number}.git")
            with httpx.Client(base_url=url, headers=headers, timeout=120, verify=False) as client:
                Writer(site, people[number], client, tally).write_until(end, own, first, number)

        with ThreadPoolExecutor(writers) as pool:
            list(pool.map(write, range(writers)))
        stopped, left = time.monotonic(), deliveries(directory, "state = 'pending'")
        while deliveries(directory, "state = 'pending'"):
            if time.monotonic() - stopped > GIVE_UP_SECONDS:
                break
            time.sleep(0.1)
        drain, every = time.monotonic() - stopped, tally.writes + tally.merges
        row(
            f"{writers}" + ("" if checkout == CHECKOUT else ", earlier"),
            f"{len(every)}: {spread(every)}; {shown(max(every))}",
            f"{len(tally.merges)}: {spread(tally.merges)}",
            len(tally.faults),
            f"{deliveries(directory) - before}; {left}",
            shown(drain),
            shown((site.cpu_seconds() - cpu) / len(every)),
        )
    score.failed += (f"{fault} {times} times" for fault, times in Counter(tally.faults).items())
    score.judge(f"the p99 of {writers} writers, in seconds,", percentile(every, 99), P99_SECONDS)
    score.judge(f"the drain after {writers} writers, in seconds,", drain, DRAIN_SECONDS)
    if deliveries(directory, "line_id LIKE '%mail %'"):
        score.failed.append("mail was queued on a site with no mail")
    if deliveries(directory, "state != 'done' OR failures > 0"):
        score.failed.append("a delivery failed")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--against", type=Path, help="adds a row for that checkout")
    given = parser.parse_args()
    heading(
        *("writers", "writes: median; p99; slowest", "merges among them: median; p99"),
        *("refused, or 202", "deliveries; left at the end", "drained in", "CPU for each write"),
    )
    with scoring() as score, tempfile.TemporaryDirectory(prefix="forge-bench-") as name:
        for writers in (WRITERS // 10, WRITERS):
            measure(Path(name, str(writers)), CHECKOUT, writers, given.seconds, score)
        if given.against:
            measure(Path(name, "earlier"), given.against.resolve(), WRITERS, given.seconds, Score())


if __name__ == "__main__":
    main()
