"""Runs clone-storm.js against Forge and Gitea in turns, each time on a freshly started server.

    python bench/clone_storm.py BARE_REPOSITORY [--runs 3] [--clones 100]

It needs gitea and k6 on PATH. It fails if a clone is not whole, if Forge fails a request or makes
more or less than one pack, or if Gitea's median divided by Forge's is past a bound.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import httpx
from gitea import gitea_site
from sites import LOGIN, Site, forge_site, git
from targets import Score, Target, scoring
from timing import heading, row

SCRIPT = Path(__file__).resolve().with_name("clone-storm.js")
NAME = "storm"
MIB = 1 << 20
K6_THRESHOLD_CROSSED = 99
PACK_MISSES = r'^forge_pack_cache_requests_total\{kind="pack",result="miss"\} (\S+)'
TARGETS = [  # A field of Run, its label, and Gitea ÷ Forge.
    ("seconds", "time, s", Target(25, 5)),
    ("cpu_seconds", "server CPU, s", Target(35, 10)),
    ("peak_mib", "peak memory, MiB", Target(12, 6)),
    ("api_p99_ms", "API p99, ms", Target(10, 5)),
]
# The bounds are for a pack of this size or more. With a smaller one there is less to save.
LARGE_PACK_BYTES, SMALL_PACKS_SHARE = 20 * MIB, 0.6


@dataclass
class Run:
    clones: int
    whole_clones: int
    fewest_bytes: int
    seconds: float
    failed_requests: int
    api_calls: int
    api_p99_ms: float
    cpu_seconds: float
    peak_mib: float
    packs_made: int | None = None

    def __str__(self) -> str:
        return (
            f"{self.whole_clones} of {self.clones} clones whole "
            f"(the smallest {self.fewest_bytes / MIB:.1f} MiB) in {self.seconds:.2f} s, "
            f"{self.cpu_seconds:.2f} s of CPU, {self.peak_mib:.0f} MiB at the peak, "
            f"API p99 {self.api_p99_ms:.0f} ms over {self.api_calls} calls, "
            f"{self.failed_requests} failed requests"
            + ("" if self.packs_made is None else f", packs made: {self.packs_made}")
        )


def tips(repository: Path) -> str:
    return git("-C", repository, "for-each-ref", "refs/heads", "refs/tags")


def clone_and_verify(site: Site, source: Path) -> int:
    """Clone with git itself, and return the size of the pack that it got."""
    with tempfile.TemporaryDirectory(prefix="forge-bench-") as name:
        copy = Path(name)
        git("clone", "--quiet", "--bare", site.git_url(NAME), copy)
        if tips(copy) != tips(source):
            sys.exit(f"{site.url}: the clone's refs differ")
        git("-C", copy, "fsck", "--connectivity-only", "--no-dangling", "--no-progress")
        return sum(pack.stat().st_size for pack in copy.glob("objects/pack/*.pack"))


def pack_misses(site: Site) -> int:
    """Read Forge's counter, which is absent until the first miss."""
    metrics = httpx.get(f"{site.url}/metrics", headers={"Authorization": f"token {site.token}"})
    found = re.search(PACK_MISSES, metrics.raise_for_status().text, re.MULTILINE)
    return int(float(found[1])) if found else 0


def k6(site: Site, clones: int, pack_bytes: int) -> dict:
    environment = {
        "PATH": os.environ["PATH"],
        "GIT_URL": f"{site.url}/{LOGIN}/{NAME}.git",
        "API_URL": f"{site.api_url}/repos/{LOGIN}/{NAME}",
        "LOGIN": LOGIN,
        "TOKEN": site.token,
        "PACK_BYTES": str(pack_bytes),
        "CLONES": str(clones),
    }
    command = ["k6", "run", "--quiet", "--no-usage-report", "--address=", SCRIPT]
    ended = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True)
    if ended.returncode not in (0, K6_THRESHOLD_CROSSED):  # Gitea's p99 is expected to cross one.
        sys.exit(f"k6 ended with status {ended.returncode}")
    return json.loads(ended.stdout)


def storm(site: Site, clones: int, pack_bytes: int, *, count_packs: bool) -> Run:
    site.api("GET", f"/repos/{LOGIN}/{NAME}")
    misses = pack_misses(site) if count_packs else 0
    site.come_to_rest(3)
    with site.memory_samples(0.2) as memory:
        before = site.cpu_seconds()
        result = k6(site, clones, pack_bytes)
        cpu_seconds = site.cpu_seconds() - before
    packs_made = pack_misses(site) - misses if count_packs else None
    return Run(**result, cpu_seconds=cpu_seconds, peak_mib=max(memory) / MIB, packs_made=packs_made)


def measure(source: Path, rounds: int, clones: int, scratch: Path) -> dict[str, list[Run]]:
    starters = {
        "Forge": partial(forge_site, scratch / "forge"),
        "Gitea": partial(gitea_site, scratch / "gitea"),
    }
    pack_bytes: dict[str, int] = {}
    for name, start in starters.items():
        with start() as site:
            site.import_repository(NAME, source)
            pack_bytes[name] = clone_and_verify(site, source)
    runs: dict[str, list[Run]] = {name: [] for name in starters}
    for number in range(1, rounds + 1):
        for name, start in starters.items():
            os.sync()
            with start() as site:
                runs[name].append(
                    storm(site, clones, pack_bytes[name], count_packs=name == "Forge")
                )
                print(f"{name}, run {number}: {runs[name][-1]}", flush=True)
                clone_and_verify(site, source)
    return runs


def medians(runs: dict[str, list[Run]], field: str) -> tuple[float, float]:
    forge, gitea = (
        median(getattr(run, field) for run in runs[name]) for name in ("Forge", "Gitea")
    )
    return forge, gitea


def judge(runs: dict[str, list[Run]], score: Score) -> None:
    heading("median", "Forge", "Gitea", "Gitea ÷ Forge", "target; bound")
    share = 1 if runs["Forge"][0].fewest_bytes >= LARGE_PACK_BYTES else SMALL_PACKS_SHARE
    for field, label, (aim, bound) in TARGETS:
        (forge, gitea), target = medians(runs, field), Target(aim, bound * share)
        row(label, f"{forge:.1f}", f"{gitea:.1f}", f"{gitea / forge:.1f}", target)
        score.judge(f"the ratio of {label},", gitea / forge, target)
    for name in runs:
        if any(run.whole_clones != run.clones for run in runs[name]):
            score.failed.append(f"a clone from {name} was not whole")
    if any(run.failed_requests for run in runs["Forge"]):
        score.failed.append("Forge failed a request")
    if any(run.packs_made != 1 for run in runs["Forge"]):
        score.failed.append("Forge did not make exactly one pack in each run")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("source", metavar="BARE_REPOSITORY", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--clones", type=int, default=100)
    arguments = parser.parse_args()
    if min(arguments.runs, arguments.clones) < 1:
        parser.error("--runs and --clones must be at least 1")
    if missing := [program for program in ("gitea", "k6") if not shutil.which(program)]:
        parser.error(f"not on PATH: {', '.join(missing)}")
    with tempfile.TemporaryDirectory(prefix="forge-bench-") as scratch:
        runs = measure(arguments.source.resolve(), arguments.runs, arguments.clones, Path(scratch))
    with scoring() as score:
        judge(runs, score)


if __name__ == "__main__":
    main()
