"""What a user can do. Each request picks a node, and each write a door, from a seeded sequence."""

import base64
import random
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from subprocess import CalledProcessError, TimeoutExpired
from typing import Any, TypeVar

import httpx

from bench.sites import LOGIN
from bench.soak.ci import BUILT, CHECK, QUEUED, WORKFLOW_FILE
from bench.soak.client import GRAPHQL, HTTPS, REST, SSH, Client, GraphQLError
from bench.soak.ledger import Finding, Ledger, digest

T = TypeVar("T")

TRIES = 4
BETWEEN_TRIES_SECONDS = 0.5
# What a write may be told when an earlier try has done the work, or another user was quicker.
CONFLICTS = (405, 409, 422, "UNPROCESSABLE", "STALE_DATA")
OUTAGES = (502, 503, 504, "SERVICE_UNAVAILABLE")
# Nobody adds to the queue, or to the runners' work, while this many wait.
MOST_WAITING = 3
ABANDONED_AFTER = timedelta(seconds=45)
# For each repository. One account may have 10,000, of 256 MiB in all.
MOST_ATTACHMENTS = 2000
METHODS = ("merge", "squash", "rebase")


class Unanswered(Exception):
    """Forge promised nothing. The write may have happened, or not."""


class User:
    def __init__(
        self, seed: str, nodes: Sequence[Client], ledger: Ledger, scratch: Path, *doors: str
    ) -> None:
        """Given `doors`, it uses only those: one for git, and one for the API."""
        self.random, self.nodes, self.ledger = random.Random(seed), nodes, ledger
        self.doors = doors or (HTTPS, SSH, REST, GRAPHQL)
        self.work = Path(tempfile.mkdtemp(dir=scratch))
        self.git = partial(nodes[0].git, self.work)
        self.git("init", "--bare")

    def create(self, repository: str, receiver_url: str) -> None:
        made = {"name": repository, "private": True}
        answer = _body(self.nodes[0].http.post("/api/v3/user/repos", json=made))
        self.ledger.node_ids[repository] = answer["node_id"]
        config = {"url": f"{receiver_url}/{repository}", "content_type": "json"}
        self.ask("POST", repository, "hooks", config=config, events=["*"])

    def begin(self, repository: str) -> None:
        root = self.commit(None)
        for branch in ("main", "race"):
            self.push(repository, root, branch)
        self.open_issue(repository)

    def begin_queue(self, workflow: str) -> None:
        root = self.commit(None, (f".github/workflows/{WORKFLOW_FILE}", workflow))
        for branch in ("main", BUILT):
            self.push(QUEUED, root, branch)
        method = self.random.choice(METHODS).upper()
        rules = {
            "merge_queue": {"merge_method": method, "max_entries_to_build": 2},
            "required_status_checks": {
                "required_status_checks": [{"context": CHECK}],
                "strict_required_status_checks_policy": False,
            },
        }
        ruleset = {
            "conditions": {"ref_name": {"include": ["refs/heads/main"]}},
            "rules": [{"type": kind, "parameters": given} for kind, given in rules.items()],
        }
        self.ask("POST", QUEUED, "rulesets", name="Queue", enforcement="active", **ruleset)

    def push_to_main(self, repository: str) -> None:
        self.push(repository, self.commit(self.fetch(repository, "main")), "main")

    def push_to_be_built(self, repository: str) -> None:
        waiting = self.ask("GET", repository, "actions/runs?status=queued&per_page=1")
        if waiting["total_count"] < MOST_WAITING:
            self.push(repository, self.commit(self.fetch(repository, BUILT)), BUILT)

    def commit_by_graphql(self, repository: str) -> None:
        tip, began = self.fetch(repository, "main"), time.monotonic()
        path, text = self._new_file()
        made = self._mutate(
            "createCommitOnBranch",
            "commit { oid }",
            branch={"repositoryNameWithOwner": f"{LOGIN}/{repository}", "branchName": "main"},
            expectedHeadOid=tip,
            message={"headline": path},
            fileChanges={
                "additions": [{"path": path, "contents": base64.b64encode(text.encode()).decode()}]
            },
        )
        self.ledger.note("push", repository, made["commit"]["oid"], began, GRAPHQL, branch="main")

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
        pushes = reversed(self.ledger.of(repository, "push"))
        last = next(write for write in pushes if write.details["branch"] == "main")
        copy, door = self.work / "copy", self._door(HTTPS, SSH)

        def clone_from(node: Client) -> None:
            shutil.rmtree(copy, ignore_errors=True)
            self.git("clone", "--bare", node.remote(repository, door), copy)

        self._try(clone_from)
        self.ledger.outcomes.append("clone")
        if last.key not in self.git("-C", copy, "rev-list", "main"):
            self.ledger.findings.append(Finding("stale clone", repository, f"it lacks {last}"))

    def open_pull(self, repository: str) -> tuple[int, str, str]:
        """Return its number, its node's id and its head."""
        head = self.commit(self.fetch(repository, "main"))
        branch = self.ledger.in_hand[self.work] = f"topic-{head[:12]}"
        self.push(repository, head, branch)
        began = time.monotonic()
        if (door := self._door(REST, GRAPHQL)) == REST:
            pull = self.ask("POST", repository, "pulls", title=branch, head=branch, base="main")
        else:
            pull = self._mutate(
                "createPullRequest",
                "pullRequest { number node_id: id }",
                repositoryId=self.ledger.node_ids[repository],
                title=branch,
                headRefName=branch,
                baseRefName="main",
            )["pullRequest"]
        number, node_id = pull["number"], pull["node_id"]
        self.ledger.note("pull", repository, number, began, door, text=branch, node_id=node_id)
        return number, node_id, head

    def merge(self, repository: str) -> None:
        (number, node_id, _), began = self.open_pull(repository), time.monotonic()
        method = self.random.choice(METHODS)
        if (door := self._door(REST, GRAPHQL)) == REST:
            order = {"merge_method": method, "delete_branch": self.random.random() < 0.5}
            # A 202 has no sha. It promises that the merge goes on.
            sha = self.ask("PUT", repository, f"pulls/{number}/merge", **order)["sha"]
        else:
            sha = self._mutate(
                "mergePullRequest",
                "pullRequest { mergeCommit { oid } }",
                pullRequestId=node_id,
                mergeMethod=method.upper(),
            )["pullRequest"]["mergeCommit"]["oid"]
        self.ledger.note("merge", repository, number, began, door, sha=sha)

    def enqueue(self, repository: str) -> None:
        if len(self.ask("GET", repository, "merge-queue/main")) >= MOST_WAITING:
            return
        number, node_id, head = self.open_pull(repository)
        self.vouch_for(repository, head)  # The workflow runs only on the queue's commit.
        began = time.monotonic()
        if (door := self._door(REST, GRAPHQL)) == REST:
            self.ask("PUT", repository, f"pulls/{number}/merge-queue", delete_branch=True)
        else:
            self._mutate("enqueuePullRequest", "clientMutationId", pullRequestId=node_id)
        self.ledger.note("entry", repository, number, began, door)

    def vouch_for(self, repository: str, sha: str) -> None:
        self.ask("POST", repository, "check-runs", name=CHECK, head_sha=sha, conclusion="success")

    def close_abandoned_pulls(self, repository: str) -> None:
        """Or they would pile up, and each push to main has work to do for every open one."""
        long_ago = datetime.now(UTC) - ABANDONED_AFTER
        pulls = self.ask("GET", repository, "pulls?direction=asc&per_page=100")
        in_hand = set(self.ledger.in_hand.copy().values())
        promised = {write.key for write in self.ledger.of(repository, "merge")}
        if repository == QUEUED:
            promised = {e["number"] for e in self.ask("GET", repository, "merge-queue/main")}
        for pull in pulls:
            is_old = datetime.fromisoformat(pull["created_at"]) < long_ago
            if is_old and pull["head"]["ref"] not in in_hand and pull["number"] not in promised:
                with suppress(Unanswered):
                    self.ask("PATCH", repository, f"pulls/{pull['number']}", state="closed")
                    self.ledger.outcomes.append("pull that was abandoned")

    def open_issue(self, repository: str) -> None:
        began, text = time.monotonic(), self._text()
        if (door := self._door(REST, GRAPHQL)) == REST:
            issue = self.ask("POST", repository, "issues", title=text)
        else:
            fields = {"repositoryId": self.ledger.node_ids[repository], "title": text}
            issue = self._mutate("createIssue", "issue { number node_id: id }", **fields)["issue"]
        number, node_id = issue["number"], issue["node_id"]
        self.ledger.note("issue", repository, number, began, door, text=text, node_id=node_id)

    def comment(self, repository: str) -> None:
        recent = self.ledger.of(repository, "issue")[-2:] + self.ledger.of(repository, "pull")[-1:]
        subject, began, text = self.random.choice(recent), time.monotonic(), self._text()
        if (door := self._door(REST, GRAPHQL)) == REST:
            comment = self.ask("POST", repository, f"issues/{subject.key}/comments", body=text)
        else:
            comment = self._mutate(
                "addComment",
                "commentEdge { node { id: databaseId } }",
                subjectId=subject.details["node_id"],
                body=text,
            )["commentEdge"]["node"]
        self.ledger.note("comment", repository, comment["id"], began, door, text=text)

    def set_status(self, repository: str) -> None:
        root = self.ledger.of(repository, "push")[0].key
        began, text = time.monotonic(), self._text()
        fields = {"state": "success", "context": text[:2], "description": text}
        status = self.ask("POST", repository, f"statuses/{root}", **fields)
        self.ledger.note("status", repository, status["id"], began, REST, text=text)

    def attach(self, repository: str) -> None:
        if len(self.ledger.of(repository, "attachment")) >= MOST_ATTACHMENTS:
            return
        began, content = time.monotonic(), self.random.randbytes(self.random.randrange(1, 40_000))
        markdown = self._try(lambda node: _body(node.attach(repository, content)))["markdown"]
        [path] = re.findall(r"/attachments/[\w-]+", markdown)
        self.ledger.note("attachment", repository, path, began, "a page", text=digest(content))

    def fetch(self, repository: str, branch: str) -> str:
        ref, door = f"refs/seen/{repository}/{branch}", self._door(HTTPS, SSH)
        self._try(lambda node: self.git("fetch", node.remote(repository, door), f"+{branch}:{ref}"))
        return self.git("rev-parse", ref)

    def commit(self, parent: str | None, file: tuple[str, str] | None = None) -> str:
        """Each adds one file of its own, named as its message, so that no merge has a conflict."""
        path, content = file or self._new_file()
        stream = [
            *("commit refs/made", "mark :1", "committer Soak <soak@example.com> now"),
            *(f"data {len(path)}", path, *([f"from {parent}"] if parent else [])),
            *(f"M 644 inline {path}", f"data {len(content.encode())}", content, ""),
            *("get-mark :1", ""),
        ]
        options = ("--quiet", "--force", "--date-format=now")
        return self.git("fast-import", *options, stdin="\n".join(stream))

    def push(self, repository: str, commit: str, branch: str, first: Client | None = None) -> None:
        began, refspec = time.monotonic(), f"{commit}:refs/heads/{branch}"
        door = self._door(HTTPS, SSH)
        self._try(lambda node: self.git("push", node.remote(repository, door), refspec), first)
        self.ledger.note("push", repository, commit, began, door, branch=branch)

    def ask(self, method: str, repository: str, path: str, **body: object) -> Any:
        return self._try(lambda node: _body(node.api(method, repository, path, **body)))

    def _mutate(self, name: str, selection: str, **fields: object) -> dict[str, Any]:
        return self._try(lambda node: node.mutate(name, selection, fields))

    def _try(self, request: Callable[[Client], T], first: Client | None = None) -> T:
        for _ in range(TRIES):
            try:
                return request(first or self.random.choice(self.nodes))
            except CalledProcessError as error:
                if re.search("fetch first|non-fast-forward", error.stderr):
                    self.ledger.outcomes.append("push that lost a race")
                    break
                self.ledger.outcomes.append("git that failed")
            except TimeoutExpired as error:
                what = f"git did not end in {error.timeout:.0f} s"
                self.ledger.findings.append(Finding("hung git", "the site", what))
            except httpx.HTTPStatusError as error:
                answer = error.response
                if not self._is_outage(answer.status_code, error.request.url.path, answer.text):
                    break
            except GraphQLError as error:
                if not self._is_outage(error.type, error.mutation, str(error)):
                    break
            except httpx.TransportError:
                self.ledger.outcomes.append("broken connection")
            first = None
            time.sleep(BETWEEN_TRIES_SECONDS)
        raise Unanswered

    def _is_outage(self, code: int | str | None, where: str, text: str) -> bool:
        """No kill explains any other refusal, such as that of a rate, a quota or a token."""
        self.ledger.outcomes.append(f"answer of {code}")
        if code not in OUTAGES + CONFLICTS:
            self.ledger.findings.append(Finding("wrong refusal", where, f"{code} {text[:300]}"))
        return code in OUTAGES

    def _door(self, *doors: str) -> str:
        return self.random.choice([door for door in doors if door in self.doors])

    def _new_file(self) -> tuple[str, str]:
        """In one folder, each commit's tree would be as large as the history is long."""
        name = self._text()
        return f"{name[0]}/{name[1]}/{name}", self.random.randbytes(200).hex()

    def _text(self) -> str:
        return self.random.randbytes(8).hex()


def _body(answer: httpx.Response) -> Any:
    return answer.raise_for_status().json() if answer.status_code != 204 else None
