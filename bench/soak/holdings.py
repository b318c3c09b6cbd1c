"""What a repository holds, read as any user would: from a clone, the API and the pages."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from bench.soak.ci import QUEUED
from bench.soak.client import Client
from bench.soak.ledger import Write, digest

OF_A_RUN = ("id", "event", "head_branch", "head_sha", "status", "conclusion")


@dataclass(frozen=True)
class Pull:
    is_merged: bool
    merge_commit: str | None
    sagas: list[dict[str, Any]]
    # The moves of main that added its file, whichever way it was merged.
    landings: list[str]


@dataclass(frozen=True)
class Holdings:
    tips: dict[str, str]
    # Of a topic, which is pushed to once, only its tip.
    histories: dict[str, set[str]]
    main_line: list[str]  # Its first parents, the newest first.
    # By kind and key: a title, a body, a description, or the digest of a file.
    texts: dict[tuple[str, str | int], str]
    pulls: dict[int, Pull]
    queued: list[int]
    runs: list[dict[str, Any]]


def read(client: Client, repository: str, writes: Sequence[Write], scratch: Path) -> Holdings:
    """Raise CalledProcessError if it cannot be cloned, or git finds the clone unsound."""
    with tempfile.TemporaryDirectory(dir=scratch) as copy:
        git, every = partial(client.git, Path(copy)), partial(client.every, repository)
        git("clone", "--mirror", client.remote(repository), ".")
        git("fsck", "--full", "--strict")
        refs = git("for-each-ref", "--format=%(refname) %(objectname) %(subject)").splitlines()
        tips = {name: tip for name, tip, *_ in map(str.split, refs)}
        subjects = {name: subject for name, _, subject, *_ in map(str.split, refs)}
        branches = {n.removeprefix("refs/heads/"): t for n, t in tips.items() if "/heads/" in n}
        histories = {
            name: {tip} if name.startswith("topic-") else set(git("rev-list", tip).split())
            for name, tip in branches.items()
        }
        added = git(
            "log", "--first-parent", "--name-only", "--diff-filter=A", "--format=%H", "main"
        )
        main_line = git("rev-list", "--first-parent", "main").split()

    adders = defaultdict(list)
    for commit, paths in re.findall(r"^(\w{40})\n\n((?:.*/.*\n?)+)", added, re.MULTILINE):
        for path in paths.split():
            adders[path].append(commit)
    pulls, texts = {}, {}
    for pull in every("pulls", state="all"):
        number, head = pull["number"], f"refs/pull/{pull['number']}/head"
        texts["pull", number] = pull["title"]
        landings = adders[subjects[head]] if head in tips else []
        sagas = every(f"pulls/{number}/merges")
        commit = pull["merged_at"] and pull["merge_commit_sha"]  # An open one has a test merge.
        pulls[number] = Pull(bool(pull["merged_at"]), commit, sagas, landings)
        if any(saga["merged"] for saga in sagas):  # Its branch may have been deleted with it.
            histories.setdefault(pull["head"]["ref"], {tips.get(head, "")})
    issues = [issue for issue in every("issues", state="all") if issue["number"] not in pulls]
    texts |= {("issue", issue["number"]): issue["title"] for issue in issues}
    texts |= {("comment", comment["id"]): comment["body"] for comment in every("issues/comments")}
    statuses = every(f"commits/{main_line[-1]}/statuses")
    texts |= {("status", status["id"]): status["description"] for status in statuses}
    for path in (write.key for write in writes if write.kind == "attachment"):
        if (answer := client.get(str(path))).is_success:
            texts["attachment", path] = digest(answer.content)
    queued, runs = [], []
    if repository == QUEUED:
        queued = [entry["number"] for entry in every("merge-queue/main")]
        runs = [
            {name: run[name] for name in OF_A_RUN} for run in every("actions/runs", "workflow_runs")
        ]
    return Holdings(branches, histories, main_line, texts, pulls, queued, runs)
