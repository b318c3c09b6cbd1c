"""Damages a site that the checker has found sound, to show that the checker can fail."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg

from bench.soak.ci import BUILT, QUEUED, WORKFLOW_FILE
from bench.soak.client import GRAPHQL, HTTPS, REST, SSH
from bench.soak.ledger import Call, Finding
from bench.soak.load import PLAIN
from bench.soak.site import Site
from bench.soak.user import User
from tests.support.programs import wait_until

# The checker says no more of a repository that it cannot clone, so that damage goes in another.
NAME, OTHER, CORRUPTED = PLAIN

# The kind of finding that must follow, and words that it must hold.
Expected = tuple[str, str]


class Vandal:
    def __init__(self, site: Site, new_user: Callable[..., User], calls: list[Call]) -> None:
        self.user, self.other_user = new_user("vandal", HTTPS, REST), new_user("2nd", SSH, GRAPHQL)
        self.site, self.calls, self.client = site, calls, self.user.nodes[0]

    def plant_all(self) -> dict[str, list[Expected]]:
        """The last ones leave work that never ends, so nothing can settle after them."""
        return {
            "a lost push": self.lose_a_push(self.user, NAME, HTTPS),
            "a lost SSH push": self.lose_a_push(self.other_user, OTHER, SSH),
            "a lost comment": self.lose_a_comment(self.user, REST),
            "a lost GraphQL comment": self.lose_a_comment(self.other_user, GRAPHQL),
            "a changed attachment": self.change_an_attachment(),
            "a dropped event": self.drop_an_event(),
            "two events out of order": self.swap_two_events(),
            "a half merge": self.merge_by_half(),
            "a job that ran twice": self.run_a_job_twice(),
            "a job with the wrong result": self.change_a_result(),
            "a log with a line twice": self.change_a_log(
                lambda line: line * 2, "[] and repeats [7]"
            ),
            "a log without a line": self.change_a_log(lambda line: b"", "[7] and repeats []"),
            "a push without its job": self.lose_a_job(),
            "a landing that no job passed": self.land_untested(),
            "an entry that vanished": self.lose_an_entry(),
            "a corrupt pack": self.corrupt_a_pack(),
            "a stuck entry": self.strand_an_entry(),
            "a stuck job": self.strand_a_job(),
        }

    def lose_a_push(self, user: User, repository: str, door: str) -> list[Expected]:
        """The table and the files agree on the earlier commit, so only the ledger knows."""
        before = user.fetch(repository, "race")
        user.push(repository, lost := user.commit(before), "race")
        self.site.settle(self.client)
        self._sql("UPDATE refs_ref SET sha = %s WHERE sha = %s", before, lost)
        self._sql("UPDATE repositories_repository SET ref_version = ref_version + 1")
        self.site.run("doctor", "--repair")
        return [("lost push", f"{lost} by {door}"), ("broken chain", lost)]

    def lose_a_comment(self, user: User, door: str) -> list[Expected]:
        user.comment(NAME)
        self.site.settle(self.client)
        lost = user.ledger.writes[-1]
        self._sql("DELETE FROM issues_comment WHERE id = %s", lost.key)
        return [("lost comment", f"{lost} by {door}")]

    def change_an_attachment(self) -> list[Expected]:
        self.user.attach(NAME)
        file = self._newest("attachments/*")
        file.write_bytes(bytes(file.stat().st_size))
        return [("lost attachment", str(self.user.ledger.writes[-1]))]

    def drop_an_event(self) -> list[Expected]:
        """A hook misses what happens while it is inactive."""
        [hook] = self.client.every(NAME, "hooks")
        self.client.api("PATCH", NAME, f"hooks/{hook['id']}", active=False).raise_for_status()
        self.user.open_issue(NAME)
        self.site.settle(self.client)
        self.client.api("PATCH", NAME, f"hooks/{hook['id']}", active=True).raise_for_status()
        return [("dropped event", str(self.user.ledger.writes[-1]))]

    def swap_two_events(self) -> list[Expected]:
        for _ in range(2):
            self.user.set_status(NAME)
        self.site.settle(self.client)
        self.calls[-2:] = reversed(self.calls[-2:])
        return [("event out of order", str(self.user.ledger.writes[-1]))]

    def merge_by_half(self) -> list[Expected]:
        """The branch has moved and the pull request shows no merge, and nobody was answered."""
        self.user.merge(NAME)
        self.site.settle(self.client)
        merge = self.user.ledger.writes.pop()
        self._sql(
            "UPDATE pulls_pullrequest SET merged_at = NULL "
            "WHERE merged_at = (SELECT max(merged_at) FROM pulls_pullrequest)"
        )
        return [("half merge", f"pull {merge.key}:"), ("false event", str(merge))]

    def run_a_job_twice(self) -> list[Expected]:
        run = self._new_run()
        self.user.ask("POST", QUEUED, f"actions/runs/{run}/rerun")
        self.site.settle(self.client)
        return [("doubled job", f"run {run} has begun 2 times")]

    def change_a_result(self) -> list[Expected]:
        run = self._new_run()
        self._sql("UPDATE workflows_job SET conclusion = 'failure' WHERE run_id = %s", run)
        return [("wrong result", f"run {run}")]

    def change_a_log(self, change: Callable[[bytes], bytes], words: str) -> list[Expected]:
        run = self._new_run()
        [key] = self._sql("SELECT log_key FROM workflows_job WHERE run_id = %s", run)
        [file] = self.site.directory.glob(f"data/**/{key.hex}")
        file.write_bytes(re.sub(rb".*Z line \d+ 7\n", lambda m: change(m[0]), file.read_bytes()))
        lines = file.read_bytes().count(b"\n")
        self._sql("UPDATE workflows_job SET log_lines = %s WHERE run_id = %s", lines, run)
        return [("broken log", f"run {run} lacks {words}")]

    def lose_a_job(self) -> list[Expected]:
        with self._without_the_workflow():
            self.user.push_to_be_built(QUEUED)
        return [("lost job", str(self.user.ledger.writes[-1]))]

    def land_untested(self) -> list[Expected]:
        with self._without_the_workflow():
            commit = self._new_entry()["sha"]
            self.user.vouch_for(QUEUED, commit)
            self.site.settle(self.client)
        return [("untested landing", commit)]

    def lose_an_entry(self) -> list[Expected]:
        with self._without_the_workflow():
            number = self._new_entry()["number"]
            self.user.ask("DELETE", QUEUED, f"pulls/{number}/merge-queue")
        return [("lost entry", f"pull {number}")]

    def strand_an_entry(self) -> list[Expected]:
        with self._without_the_workflow():
            return [("stuck entry", f"pull {self._new_entry()['number']}")]

    def strand_a_job(self) -> list[Expected]:
        for runner in self.site.runners:
            runner.kill()
        return [("stuck job", f"run {self._new_run(with_jobs=False)}")]

    def corrupt_a_pack(self) -> list[Expected]:
        self.user.push_to_main(CORRUPTED)
        self.site.settle(self.client)
        commit = str(self.user.ledger.writes[-1].key)
        for index in self.site.directory.glob("data/**/pack-*.idx"):
            if bytes.fromhex(commit) in index.read_bytes():
                pack = index.with_suffix(".pack")
                content = pack.read_bytes()
                pack.chmod(0o600)
                pack.write_bytes(content[:12] + bytes(len(content) - 32) + content[-20:])
        return [("unsound clone", CORRUPTED), ("doctor's complaint", f"/{CORRUPTED}:")]

    def _new_run(self, *, with_jobs: bool = True) -> int:
        commit = self.user.commit(self.user.fetch(QUEUED, BUILT))
        self.user.push(QUEUED, commit, BUILT)
        self.site.settle(self.client, with_jobs=with_jobs)
        [run] = self.client.every(QUEUED, "actions/runs", "workflow_runs", head_sha=commit)
        return run["id"]

    def _new_entry(self) -> dict[str, Any]:
        """Return it once its commit is built."""
        self.user.enqueue(QUEUED)
        path = f"pulls/{self.user.ledger.writes[-1].key}/merge-queue"
        wait_until(lambda: self.user.ask("GET", QUEUED, path)["sha"], "the entry's commit")
        return self.user.ask("GET", QUEUED, path)

    @contextmanager
    def _without_the_workflow(self) -> Iterator[None]:
        self.user.ask("PUT", QUEUED, f"actions/workflows/{WORKFLOW_FILE}/disable")
        yield
        self.site.settle(self.client, with_jobs=False)
        self.user.ask("PUT", QUEUED, f"actions/workflows/{WORKFLOW_FILE}/enable")

    def _newest(self, pattern: str) -> Path:
        files = self.site.directory.glob(f"data/**/{pattern}")
        return max(files, key=lambda file: file.stat().st_mtime_ns)

    def _sql(self, statement: str, *values: object) -> tuple[Any, ...]:
        with psycopg.connect(self.site.settings["FORGE_DATABASE_URL"]) as connection:
            result = connection.execute(statement, values)
            assert result.rowcount, f"no row for {statement}"
            return result.fetchone() if result.description else ()


def missed(planted: dict[str, list[Expected]], findings: list[Finding]) -> list[Finding]:
    unseen = []
    for damage, expected in planted.items():
        for kind, words in expected:
            named = re.compile(rf"{re.escape(words)}(?!\w)")
            found = next((f for f in findings if f.kind == kind and named.search(str(f))), None)
            print(f"Planted {damage}. Reported: {str(found)[:150]}")
            if found is None:
                unseen.append(Finding("missed damage", "the checker", f"{damage} gave no {kind}"))
    return unseen
