"""Whether the merge queue landed only what passed, and dealt with every entry."""

import re
from collections.abc import Iterator, Sequence

from bench.soak.ci import Journal
from bench.soak.holdings import Holdings
from bench.soak.ledger import Fault, Write


def faults(writes: Sequence[Write], held: Holdings, journal: Journal) -> Iterator[Fault]:
    passed = {entry.commit for entry in journal.entries("passed")}
    for commit in held.main_line[:-1]:  # The first was pushed before there was a queue.
        if commit not in passed:
            yield "untested landing", f"main moved to {commit}, which no job has passed"
    for number in held.queued:
        yield "stuck entry", f"pull {number} is still in the queue"
    branches = {_pull_of(branch): branch for branch in held.tips}
    for number in branches.keys() - {None, *held.queued}:
        yield "stuck entry", f"{branches[number]} has outlived its entry"
    failed = {_pull_of(run["head_branch"]) for run in held.runs if run["conclusion"] == "failure"}
    merged = {number for number, pull in held.pulls.items() if pull.is_merged}
    for write in writes:
        if write.kind == "entry" and not any(write.key in s for s in (merged, failed, held.queued)):
            yield "lost entry", f"pull {write.key} has left the queue, though no check failed"


def _pull_of(branch: str) -> int | None:
    found = re.match(r"gh-readonly-queue/main/pr-(\d+)-", branch)
    return int(found[1]) if found else None
