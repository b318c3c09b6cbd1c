"""What the cases share: a repository to fill, and the figures that they yield."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from everyday import send
from made_up import bare, small_commits
from sites import LOGIN, Site, git
from timing import seconds_for

RUNS = 5
WHOLE, PART = 15, 3  # The most that a time may grow, with room for noise.


class Time(NamedTuple):
    what: str
    seconds: float
    growth: float
    target: float = math.inf


class Memory(NamedTuple):
    """How far the memory of all Forge's processes rose, git's included."""

    what: str
    megabytes: float
    target: float


Figures = Iterator[Time | Memory]


class Case:
    """One repository of one size."""

    def __init__(self, site: Site, name: str, scratch: Path) -> None:
        self.site, self.name, self.work = site, name, bare(scratch / f"{name}.git")
        self.url, self.home = site.git_url(name), f"/{LOGIN}/{name}"
        site.api("POST", "/user/repos", name=name, private=True)

    def push(self, *refspecs: str) -> float:
        seconds = seconds_for(git, "-C", self.work, "push", "--quiet", self.url, *refspecs)
        self.site.come_to_rest(1)
        return seconds

    def small_push(self, on: str) -> float:
        """With the work that follows it, in the seconds of Forge's processors."""
        before = self.site.cpu_seconds()
        for commit in small_commits(self.work, "main", RUNS, on):
            send(self.work, self.url, commit, "main")
            self.site.come_to_rest()
        return (self.site.cpu_seconds() - before) / RUNS

    def first(self, path: str) -> float:
        return seconds_for(self.site.view, self.home + path)

    def page(self, path: str) -> float:
        return usual(partial(self.site.view, self.home + path))

    def api(self, path: str) -> float:
        return usual(partial(self.site.api, "GET", f"/repos{self.home}{path}"))

    def cpu(self, work: Callable[[], object], runs: int = 1) -> float:
        """The seconds of Forge's processors for each run."""
        before = self.site.cpu_seconds()
        for _ in range(runs):
            work()
        return (self.site.cpu_seconds() - before) / runs

    def peak(self, work: Callable[[], object]) -> float:
        """In megabytes above the level before, with the work that follows."""
        with self.site.memory_samples(0.01) as samples:
            work()
            self.site.come_to_rest(1)
        return (max(samples) - samples[0]) / 1e6


def usual(work: Callable[[], object]) -> float:
    return median(seconds_for(work) for _ in range(RUNS))
