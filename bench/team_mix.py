"""Holds the load of 1,000 users for five minutes, then multiples of it until one does not hold.

    python bench/team_mix.py BARE_REPOSITORY

Each second has 20 API calls, 2 pages, 2 pulls and 1 push, which start on schedule and are timed
from then. A load holds if nothing fails and the p90 of them all is under 200 ms. It also reports
the memory of the warm site and the time of a restart, and fails if any of these is past its bound.
"""

import itertools
import queue
import random
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
from everyday import MEGABYTES, send
from made_up import small_commits
from sites import LOGIN, Person, Site, forge_site, git
from targets import Score, Target, scoring
from timing import heading, percentile, row, shown

EACH_SECOND = {"API": 20, "page": 2, "pull": 2, "push": 1}
HELD_SECONDS, TRIED_SECONDS, MOST_TIMES = 300, 30, 12
MAX_P90_SECONDS, MAX_RESTART_SECONDS, TIMES = 0.2, 5, Target(4, 1)
PEOPLE, THREADS, ISSUES = 16, 64, 30
NAME = f"{LOGIN}/team"


class Team:
    def __init__(self, site: Site, source: Path, scratch: Path) -> None:
        site.import_repository("team", source)
        self.site, self.people = site, site.add_people(PEOPLE, "team")
        self.chance, self.work = random.Random(1), scratch / "work.git"
        git("clone", "--quiet", "--bare", source, base := scratch / "base.git")
        git("-C", base, "gc", "--quiet")  # As in any clone that has been in use for a while.
        git("clone", "--quiet", "--bare", "--shared", base, self.work)
        self.branch = git("-C", source, "symbolic-ref", "--short", "HEAD").strip()
        self.commits = git("-C", source, "rev-list", "--no-merges", "-200", "HEAD").split()
        self.pushers: queue.Queue[tuple[Person, Iterator[str]]] = queue.Queue()
        self.pullers: queue.Queue[tuple[Person, Path]] = queue.Queue()
        pushes = (HELD_SECONDS + TRIED_SECONDS * MOST_TIMES**2) // PEOPLE
        for person in self.people:
            commits = small_commits(self.work, person.login, pushes, self.commits[0])
            self.pushers.put((person, iter(commits)))
            git("clone", "--quiet", "--bare", "--shared", base, scratch / person.login)
            self.pullers.put((person, scratch / person.login))
        for number in range(ISSUES):
            site.api("POST", f"/repos/{NAME}/issues", title=f"Issue {number}", body="Some *text*.")

    def api(self) -> None:
        commit = self.chance.choice(self.commits)
        paths = (
            *("", "/branches", f"/branches/{self.branch}", "/issues?per_page=10", "/issues/1"),
            *("/pulls", "/labels", f"/commits/{commit}/status", "/commits?per_page=10", "/readme"),
        )
        url = f"{self.site.api_url}/repos/{NAME}{self.chance.choice(paths)}"
        headers = {"Authorization": f"token {self.chance.choice(self.people).token}"}
        self.site.http.get(url, headers=headers).raise_for_status()

    def page(self) -> None:
        commit = self.chance.choice(self.commits)
        paths = ("", f"/commits/{self.branch}", f"/commit/{commit}", "/issues", "/issues/1")
        self.site.view(f"/{NAME}{self.chance.choice(paths)}")

    def pull(self) -> None:
        """Each brings in what the others have pushed since that person last pulled."""
        with _borrowed(self.pullers) as (person, clone):
            url = self.site.git_url("team", person)
            quietly = ("--quiet", "--no-auto-maintenance")
            git("-C", clone, "fetch", *quietly, url, "refs/heads/*:refs/heads/*")

    def push(self) -> None:
        with _borrowed(self.pushers) as (person, commits):
            send(self.work, self.site.git_url("team", person), next(commits), person.login)


@contextmanager
def _borrowed(shelf: queue.Queue) -> Iterator[tuple]:
    try:
        yield (item := shelf.get())
    finally:
        shelf.put(item)


def holds(team: Team, times: int, seconds: int) -> bool:
    took, errors = defaultdict(list), []

    def timed(kind: str, work: Callable[[], None], due: float) -> None:
        try:
            work()
        except Exception as error:
            errors.append(error)
        took[kind].append(time.monotonic() - due)

    schedule = sorted(
        ((number + team.chance.random()) / (rate * times), kind)
        for kind, rate in EACH_SECOND.items()
        for number in range(rate * times * seconds)
    )
    cpu_before, start = team.site.cpu_seconds(), time.monotonic()
    with ThreadPoolExecutor(THREADS) as pool:
        for moment, kind in schedule:
            time.sleep(max(0, start + moment - time.monotonic()))
            pool.submit(timed, kind, getattr(team, kind.lower()), start + moment)
    cores = (team.site.cpu_seconds() - cpu_before) / (time.monotonic() - start)
    overall = percentile(list(itertools.chain(*took.values())), 90)
    p90s = [overall, *(percentile(took[kind], 90) for kind in EACH_SECOND)]
    row(times, f"{seconds} s", *map(shown, p90s), len(errors), f"{cores:.2f}")
    return not errors and overall < MAX_P90_SECONDS


def measure(source: Path, scratch: Path, score: Score) -> None:
    with forge_site(scratch / "forge") as site:
        team = Team(site, source, scratch)
        for work in (team.api, team.page, team.pull, team.push) * 20:
            work()
        site.come_to_rest()
        warm = site.memory_bytes()
        heading(
            "times",
            "for",
            "p90",
            *(f"{kind} p90" for kind in EACH_SECOND),
            "errors",
            "Forge's cores",
        )
        holds_once = holds(team, 1, HELD_SECONDS)
        after = site.memory_bytes(with_git=False)
        tried = (holds(team, times, TRIED_SECONDS) for times in range(2, MOST_TIMES + 1))
        most = 1 + sum(itertools.takewhile(bool, tried)) if holds_once else 0
        print(f"\nIt holds up to {most} times.")
    with forge_site(scratch / "forge") as site:
        httpx.get(f"{site.url}/login").raise_for_status()
        restart = site.ready_seconds
    print(f"Warm, Forge holds {warm / 1e6:.0f} MB; after the five minutes, {after / 1e6:.0f} MB.")
    print(f"A restart is ready in {shown(restart)}.")
    score.judge("the multiple that holds", most, TIMES)
    score.judge("memory in MB", max(warm, after) / 1e6, MEGABYTES)
    if restart > MAX_RESTART_SECONDS:
        score.failed.append(f"a restart takes over {MAX_RESTART_SECONDS} s")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with scoring() as score, tempfile.TemporaryDirectory(prefix="forge-bench-") as name:
        measure(Path(sys.argv[1]).resolve(), Path(name), score)
