"""Whether each job ran once, ended as its steps did, and has its whole log."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Any

from bench.soak.ci import BUILT, LOG_LINES, QUEUED, Journal
from bench.soak.client import Client
from bench.soak.holdings import Holdings
from bench.soak.ledger import Fault

RUNNER_LOST = "The runner was lost"


def faults(
    client: Client, held: Holdings, journal: Journal, runners: Collection[str]
) -> Iterator[Fault]:
    """`runners` are this site's own. A restored site has also inherited the jobs of others."""
    started = Counter(run["head_sha"] for run in held.runs if run["event"] == "push")
    for commit in held.histories[BUILT]:
        if started[commit] != 1:
            kind = "doubled job" if started[commit] else "lost job"
            yield kind, f"push {commit} has {started[commit]} runs"
    began = Counter(entry.run for entry in journal.entries("began") if entry.runner in runners)
    for number in began.keys() - {run["id"] for run in held.runs}:
        yield "lost job", f"run {number} has begun, and is not on the site"
    verdicts = {
        (entry.runner, entry.run, entry.commit): conclusion
        for kind, conclusion in (("passed", "success"), ("failed", "failure"))
        for entry in journal.entries(kind)
    }
    for run in held.runs:
        name = f"run {run['id']}"
        jobs = client.every(QUEUED, f"actions/runs/{run['id']}/jobs", "jobs", filter="all")
        if began[run["id"]] > 1:
            yield "doubled job", f"{name} has begun {began[run['id']]} times"
        if len(jobs) != 1:
            yield "doubled job" if jobs else "lost job", f"{name} has {len(jobs)} jobs"
            continue
        [job] = jobs
        if not run["status"] == job["status"] == "completed":
            yield "stuck job", f"{name} is {run['status']}, and its job {job['status']}"
            continue
        log, runner = client.log_of(QUEUED, job["id"]), job["runner_name"]
        numbers = [int(n) for n in re.findall(rf"Z line {run['id']} (\d+)$", log, re.MULTILINE)]
        if RUNNER_LOST in log:
            count, conclusion = len(numbers), "failure"  # Its log may stop anywhere.
            if runner in runners and not _was_killed(job, journal):
                yield "lost job", f"{name} has lost {runner}, which was not killed"
        else:
            count, conclusion = LOG_LINES, verdicts.get((runner, run["id"], run["head_sha"]))
        if not run["conclusion"] == job["conclusion"] == conclusion:
            says = f"{name} says {run['conclusion']}, and its job {job['conclusion']}"
            yield "wrong result", f"{says}, but it ended in {conclusion}"
        if numbers != (whole := list(range(1, count + 1))):
            twice = [number for number, times in Counter(numbers).items() if times > 1]
            lacking = sorted({*whole} - {*numbers})
            yield "broken log", f"{name} lacks {lacking[:5]} and repeats {twice[:5]}"


def _was_killed(job: dict[str, Any], journal: Journal) -> bool:
    """A claim may commit just after the kill, and the API drops a second's fractions."""
    start, end = (
        datetime.fromisoformat(job[at]).timestamp() for at in ("started_at", "completed_at")
    )
    return any(start - 5 <= at <= end + 1 for at in journal.kills[job["runner_name"]])
