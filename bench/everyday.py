"""Times everyday work on Forge and on the Gitea on PATH, which take turns.

    python bench/everyday.py BARE_REPOSITORY [WORD...] [--against CHECKOUT]

Words choose the rows whose names hold them. It fails if a ratio is past its bound. With --against,
another checkout of Forge takes Gitea's place, and no row may be a tenth slower than it is there.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import median
from urllib.parse import quote

import httpx
from gitea import StillChecking, gitea_site
from made_up import add_commits, bare, small_commits
from receiver import Receiver
from sites import LOGIN, LOOPBACK_HOOKS, QUIET_SECONDS, Site, forge_site, git
from targets import Score, Target, scoring
from timing import heading, row, seconds_for, shown, spread

SAMPLES, QUICK_SAMPLES, CROWDS = 30, 200, 7
PEOPLE, PUSHES_EACH = 16, 4
SOURCE_BYTES = range(1000, 100_000)
MAX_TIMES_THE_LIMIT = 3
BESIDE_EARLIER = Target(1, 0.91)
MEGABYTES = Target(300, 580)
SMALL_PUSH = "a small push"
# A visitor's requests are counted as ever, but are never too many.
SETTINGS = LOOPBACK_HOOKS | dict.fromkeys(("FORGE_RATE_ANON", "FORGE_RATE_PAGES"), "100000/m")


@dataclass
class Row:
    name: str
    target: Target
    cases: Sequence[object]
    time: Callable[..., float]  # Takes a site and a case.
    leaves_work: bool = False  # A site then comes to rest before the other has its turn.


class Disk:
    """The limit of a push, which takes its turn as a site does."""

    name = "disk"

    def __init__(self, work: Path, path: Path) -> None:
        self.path = bare(path)
        git("-C", path, "config", "core.fsync", "objects,derived-metadata,reference")
        send(work, path, git("-C", work, "rev-list", "--max-parents=0", "main").strip(), "main")

    def git_url(self, _: str) -> str:
        return str(self.path)

    def come_to_rest(self) -> None:
        time.sleep(QUIET_SECONDS)


def writes(work: Path, sites: list[Site]) -> Iterator[Row]:
    [first] = add_commits(bare(work), "main", [{"README.md": "# Work"}])
    receiver = Receiver()
    for site in sites:
        for name in ("work", "hooked", "merged"):
            site.import_repository(name, work)
        receiver.watch(site, "hooked")
    people = {site.name: site.add_people(PEOPLE, "work") for site in sites}

    def push(site: Site, commit: str, name: str = "work", branch: str = "main") -> float:
        return seconds_for(send, work, site.git_url(name), commit, branch)

    def crowd(site: Site, chains: list[list[str]]) -> float:
        def one(number: int) -> None:
            for commit in chains[number]:
                send(work, site.git_url("work", people[site.name][number]), commit, f"p{number}")

        with ThreadPoolExecutor(PEOPLE) as pool:
            return seconds_for(lambda: list(pool.map(one, range(PEOPLE))))

    def hook(site: Site, commit: str) -> float:
        start = time.monotonic()
        push(site, commit, "hooked")
        return receiver.arrival_of(commit) - start

    def merge(site: Site, commit: str) -> float:
        push(site, commit, "merged", branch := f"topic-{commit[:8]}")
        pulls = f"/repos/{LOGIN}/merged/pulls"
        number = site.api("POST", pulls, title=branch, head=branch, base="main").json()["number"]
        while True:
            site.come_to_rest()
            with suppress(StillChecking):
                seconds = seconds_for(site.merge, f"{pulls}/{number}/merge")
                break
        assert site.api("GET", f"{pulls}/{number}").json()["merged"]
        return seconds

    chains = [small_commits(work, f"p{n}", PUSHES_EACH * CROWDS, first) for n in range(PEOPLE)]
    crowds = [[each[n * PUSHES_EACH :][:PUSHES_EACH] for each in chains] for n in range(CROWDS)]
    commits = small_commits(work, "main", SAMPLES, first)
    topics = [small_commits(work, f"t{n}", 1, first)[0] for n in range(SAMPLES // 3)]
    yield Row(SMALL_PUSH, Target(8, 4), commits, push, True)
    yield Row(
        f"{PEOPLE} people making {PUSHES_EACH} pushes each", Target(8, 3.4), crowds, crowd, True
    )
    yield Row(
        "from starting a push to its webhook", Target(15, 9), commits[: SAMPLES // 3], hook, True
    )
    yield Row("merging a pull request", Target(8, 4.5), topics, merge, True)


def send(work: Path, url: str | Path, commit: str, branch: str) -> None:
    git("-C", work, "push", "--quiet", url, f"{commit}:refs/heads/{branch}")


def reads(source: Path, *, is_signed_in: bool) -> Iterator[Row]:
    """A visitor and the owner each see paths and commits that the site has not shown before."""
    branch = git("-C", source, "symbolic-ref", "--short", "HEAD").strip()
    entries = [
        line.split(maxsplit=4) for line in git("-C", source, "ls-tree", "-rtlz", "@").split("\0")
    ]
    folders = [entry[4] for entry in entries[:-1] if entry[1] == "tree"]
    texts = set(git("-C", source, "grep", "-Ilz", "", "HEAD").split("\0"))
    files = [e[4] for e in entries[:-1] if f"HEAD:{e[4]}" in texts and int(e[3]) in SOURCE_BYTES]
    commits = git("-C", source, "rev-list", "--no-merges", "-500", "HEAD").split()
    for cases in (folders, files, commits):
        random.Random(1).shuffle(cases)
        cases[:] = cases[is_signed_in::2]

    def page(kind: str, site: Site, case: str) -> float:
        path = site.routes[kind].format(branch=branch, it=quote(case))
        return seconds_for(site.view, f"/{LOGIN}/read{path}", client_of(site))

    def client_of(site: Site) -> httpx.Client:
        return site.browser if is_signed_in else site.visitor

    def ls_remote(site: Site, _: str) -> float:
        url = site.git_url("read") if is_signed_in else f"{site.url}/{LOGIN}/read.git"
        return seconds_for(git, "ls-remote", url)

    def api(site: Site, _: str) -> float:
        client, url = site.http if is_signed_in else site.visitor, f"/repos/{LOGIN}/read"
        return seconds_for(lambda: client.get(site.api_url + url).raise_for_status())

    same, who = [""] * QUICK_SAMPLES, "signed in" if is_signed_in else "a visitor"
    fewer = same[: QUICK_SAMPLES // 2]
    for kind, target, cases in (
        ("folder", Target(3, 1), folders),
        ("file", Target(2, 0.9), files),
        ("commit", Target(3, 0.9), commits),
        ("blame", Target(3, 1.6), files[::-1]),
    ):
        yield Row(f"{who}: first view of a {kind}", target, cases[:SAMPLES], partial(page, kind))
    yield Row(f"{who}: the repository's page, warm", Target(4, 2), same, partial(page, "home"))
    yield Row(f"{who}: the history", Target(5, 2), fewer, partial(page, "history"))
    yield Row(f"{who}: `ls-remote`", Target(1.2, 0.65), fewer, ls_remote)
    yield Row(f"{who}: an API read", Target(2, 0.8 if is_signed_in else 0.25), same, api)


def take_turns(work: Row, sites: Sequence[Site | Disk]) -> list[list[float]]:
    times: dict[str, list[float]] = {site.name: [] for site in sites}
    for site in sites:
        site.come_to_rest()
    for number, case in enumerate(work.cases):
        for site in sites[:: -1 if number % 2 else 1]:
            times[site.name].append(work.time(site, case))
            if work.leaves_work:
                site.come_to_rest()
    return list(times.values())


@contextmanager
def started(scratch: Path, against: Path | None) -> Iterator[list[Site]]:
    with (
        forge_site(scratch / "forge", **SETTINGS) as forge,
        forge_site(scratch / "earlier", PYTHONPATH=str(against.resolve()), **SETTINGS)
        if against
        else gitea_site(scratch / "gitea") as peer,
    ):
        if against:
            peer.name = "earlier"
        yield [forge, peer]


def compare(
    source: Path, words: list[str], against: Path | None, scratch: Path, score: Score
) -> None:
    with started(scratch, against) as sites:
        for site in sites:
            site.import_repository("read", source)
            site.api("PATCH", f"/repos/{LOGIN}/read", private=False)
    with started(scratch, against) as sites:
        peer, work = sites[1], scratch / "work.git"
        rows = chain(
            reads(source, is_signed_in=False), reads(source, is_signed_in=True), writes(work, sites)
        )
        notes = []
        heading("median; p99", "samples", "Forge", peer.name, "÷ Forge", "target; bound")
        for each in rows:
            if words and not any(word in each.name for word in words):
                continue
            disks = [Disk(work, scratch / "local.git")] if each.name == SMALL_PUSH else []
            ours, theirs, *limits = take_turns(each, [*sites, *disks])
            ratio = median(theirs) / median(ours)
            target = BESIDE_EARLIER if against else each.target
            row(each.name, len(ours), spread(ours), spread(theirs), f"{ratio:.2f}", target)
            score.judge(each.name, ratio, target)
            notes += [
                f"A local push takes {shown(local)}, and Forge {median(ours) / local:.1f} times "
                f"that; the aim is {MAX_TIMES_THE_LIMIT}."
                for local in map(median, limits)
            ]
        notes += [f"{site.name} then holds {site.memory_bytes() / 1e6:.0f} MB." for site in sites]
        print("", *notes, sep="\n")
        score.judge("memory in MB", sites[0].memory_bytes() / 1e6, MEGABYTES)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--against", type=Path)
    given = parser.parse_args()
    with scoring() as score, tempfile.TemporaryDirectory(prefix="forge-bench-") as name:
        compare(given.source.resolve(), given.words, given.against, Path(name), score)
