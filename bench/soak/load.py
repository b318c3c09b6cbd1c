"""The users. Each step picks a repository, and each request a node, from a seeded sequence."""

import hashlib
import random
import re
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from subprocess import CalledProcessError
from typing import Any, TypeVar

import httpx

from bench.soak.client import Client
from bench.soak.ledger import Finding, Ledger

T = TypeVar("T")

REPOSITORIES = ("one", "two", "three")
TRIES = 4
BETWEEN_TRIES_SECONDS = 0.5


class Unanswered(Exception):
    """Forge promised nothing. The write may have happened, or not."""


class User:
    def __init__(self, seed: str, nodes: Sequence[Client], ledger: Ledger, scratch: Path) -> None:
        self.random, self.nodes, self.ledger = random.Random(seed), nodes, ledger
        self.work = Path(tempfile.mkdtemp(dir=scratch))
        self.git = partial(nodes[0].git, self.work)
        self.git("init", "--bare")

    def begin(self, repository: str, receiver_url: str) -> None:
        made = {"name": repository, "private": True}
        self.nodes[0].http.post("/api/v3/user/repos", json=made).raise_for_status()
        config = {"url": f"{receiver_url}/{repository}", "content_type": "json"}
        self.nodes[0].api(
            "POST", repository, "hooks", config=config, events=["*"]
        ).raise_for_status()
        root = self.commit(None)
        for branch in ("main", "race"):
            self.push(repository, root, branch)
        self.open_issue(repository)

    def push_to_main(self, repository: str) -> None:
        self.push(repository, self.commit(self.fetch(repository, "main")), "main")

    def race(self, repository: str) -> None:
        """Two children of one commit go to one branch at once, through different nodes."""
        tip = self.fetch(repository, "race")
        commits, nodes = [self.commit(tip), self.commit(tip)], [*self.nodes]
        with ThreadPoolExecutor() as pool:
            pushes = [
                pool.submit(self.push, repository, commit, "race", node)
                for commit, node in zip(commits, nodes, strict=True)
            ]
        for push in pushes:
            push.result()

    def clone(self, repository: str) -> None:
        last = [w for w in self.ledger.of(repository, "push") if w.details["branch"] == "main"][-1]
        copy = self.work / "copy"
        shutil.rmtree(copy, ignore_errors=True)
        self._try(lambda node: self.git("clone", "--bare", node.remote(repository), copy))
        self.ledger.outcomes.append("clone")
        if last.key not in self.git("-C", copy, "rev-list", "main"):
            self.ledger.findings.append(Finding("stale clone", repository, f"it lacks {last}"))

    def open_pull(self, repository: str) -> int:
        head = self.commit(self.fetch(repository, "main"))
        self.push(repository, head, branch := f"topic-{head[:12]}")
        began = time.monotonic()
        pull = self._post(repository, "pulls", title=branch, head=branch, base="main")
        self.ledger.note("pull", repository, pull["number"], began, text=branch)
        return pull["number"]

    def merge(self, repository: str) -> None:
        number, began = self.open_pull(repository), time.monotonic()
        order = {
            "merge_method": self.random.choice(["merge", "squash", "rebase"]),
            "delete_branch": self.random.random() < 0.5,
        }
        path = f"pulls/{number}/merge"
        answer = self._try(lambda node: _body(node.api("PUT", repository, path, **order)))
        # A 202 has no sha. It promises that the merge goes on.
        self.ledger.note("merge", repository, number, began, sha=answer["sha"])

    def open_issue(self, repository: str) -> None:
        began, text = time.monotonic(), self._text()
        issue = self._post(repository, "issues", title=text)
        self.ledger.note("issue", repository, issue["number"], began, text=text)

    def comment(self, repository: str) -> None:
        recent = self.ledger.of(repository, "issue")[-2:] + self.ledger.of(repository, "pull")[-1:]
        began, text = time.monotonic(), self._text()
        comment = self._post(
            repository, f"issues/{self.random.choice(recent).key}/comments", body=text
        )
        self.ledger.note("comment", repository, comment["id"], began, text=text)

    def set_status(self, repository: str) -> None:
        root = self.ledger.of(repository, "push")[0].key
        began, text = time.monotonic(), self._text()
        fields = {"state": "success", "context": text[:2], "description": text}
        status = self._post(repository, f"statuses/{root}", **fields)
        self.ledger.note("status", repository, status["id"], began, text=text)

    def attach(self, repository: str) -> None:
        began, content = time.monotonic(), self.random.randbytes(self.random.randrange(1, 200_000))
        markdown = self._try(lambda node: _body(node.attach(repository, content)))["markdown"]
        [path] = re.findall(r"/attachments/[\w-]+", markdown)
        self.ledger.note("attachment", repository, path, began, text=digest(content))

    def fetch(self, repository: str, branch: str) -> str:
        ref = f"refs/seen/{repository}/{branch}"
        self._try(lambda node: self.git("fetch", node.remote(repository), f"+{branch}:{ref}"))
        return self.git("rev-parse", ref)

    def commit(self, parent: str | None) -> str:
        """Each adds one file of its own, named as its message, so that no merge has a conflict."""
        name, content = self._text(), self.random.randbytes(self.random.randrange(1, 2000)).hex()
        stream = [
            *("commit refs/made", "mark :1", "committer Soak <soak@example.com> now"),
            *(f"data {len(name)}", name, *([f"from {parent}"] if parent else [])),
            *(f"M 644 inline {name}", f"data {len(content)}", content, "", "get-mark :1", ""),
        ]
        options = ("--quiet", "--force", "--date-format=now")
        return self.git("fast-import", *options, stdin="\n".join(stream))

    def push(self, repository: str, commit: str, branch: str, first: Client | None = None) -> None:
        began, refspec = time.monotonic(), f"{commit}:refs/heads/{branch}"
        self._try(lambda node: self.git("push", node.remote(repository), refspec), first)
        self.ledger.note("push", repository, commit, began, branch=branch)

    def _post(self, repository: str, path: str, **body: object) -> dict[str, Any]:
        return self._try(lambda node: _body(node.api("POST", repository, path, **body)))

    def _try(self, request: Callable[[Client], T], first: Client | None = None) -> T:
        for _ in range(TRIES):
            try:
                return request(first or self.random.choice(self.nodes))
            except CalledProcessError as error:
                if re.search("fetch first|non-fast-forward", error.stderr):
                    self.ledger.outcomes.append("push that lost a race")
                    break
                self.ledger.outcomes.append("git that failed")
            except httpx.HTTPStatusError as error:
                self.ledger.outcomes.append(f"answer of {error.response.status_code}")
                if error.response.is_client_error:  # As when an earlier try has done the work.
                    break
            except httpx.TransportError:
                self.ledger.outcomes.append("broken connection")
            first = None
            time.sleep(BETWEEN_TRIES_SECONDS)
        raise Unanswered

    def _text(self) -> str:
        return self.random.randbytes(8).hex()


Step = Callable[[User, str], object]
TALK = [User.open_issue, User.comment, User.comment, User.set_status, User.attach]
# What each user does, and their mean pause in seconds. It leaves two cores time for the restarts.
HABITS: list[tuple[list[Step], float]] = [
    ([User.race], 1.5),
    ([User.push_to_main, User.clone], 0.7),
    *[([User.merge], 1.5)] * 2,
    *[(TALK, 0.5)] * 2,
]


@contextmanager
def loading(new_user: Callable[[str], User]) -> Iterator[None]:
    done = threading.Event()

    def keep_busy(user: User, steps: list[Step], pause: float) -> None:
        while not done.wait(user.random.uniform(0, 2 * pause)):
            with suppress(Unanswered):
                user.random.choice(steps)(user, user.random.choice(REPOSITORIES))

    with ThreadPoolExecutor(len(HABITS)) as pool:
        users = [pool.submit(keep_busy, new_user(str(n)), *each) for n, each in enumerate(HABITS)]
        try:
            yield
        finally:
            done.set()
    for user in users:
        user.result()


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _body(answer: httpx.Response) -> dict[str, Any]:
    return answer.raise_for_status().json()
