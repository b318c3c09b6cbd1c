"""Loads two nodes while it kills their parts, and then checks every promise. It needs nginx,
PostgreSQL, Redis, OpenSSH and act, starts its own on loopback, and keeps its files if it fails.

    python -m bench.soak [--kills 96] [--seed 1] [--damage]
"""

import argparse
import os
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from bench.sites import LOGIN, PASSWORD
from bench.soak.checker import check
from bench.soak.ci import QUEUED, Journal
from bench.soak.client import Client, Keys
from bench.soak.damage import Vandal, missed
from bench.soak.killing import kill_in_turn
from bench.soak.ledger import Call, Finding, Ledger, Receiver, Write
from bench.soak.load import PLAIN, REPOSITORIES, loading
from bench.soak.site import Site
from bench.soak.user import User
from tests.support.programs import is_installed

PROGRAMS = ("git", "nginx", "postgres", "redis-server", "ssh", "ssh-keygen", "act")
BACKUP_TRIES = 5
BETWEEN_BACKUPS_SECONDS = 3
# With less than this for each kill, a run has shown nothing.
ENOUGH = {"push": 2, "pull": 0.5, "merge": 0.3, "comment": 0.5, "clone": 0.2}
ENOUGH |= {"issue": 0.3, "status": 0.3, "attachment": 0.3, "push that lost a race": 0.2}
ENOUGH |= {"write by SSH": 0.5, "write by GraphQL": 1}
# A killed runner holds the queue up until its job's lease ends, which takes about a round of kills.
ENOUGH |= {"entry": 0.1, "landing from the queue": 0.06, "job that passed": 0.3}


class Soak:
    def __init__(self, scratch: Path, seed: int, cleanup: ExitStack) -> None:
        self.scratch, self.seed = scratch, seed
        self.ledger, self.receiver = Ledger(), Receiver()
        self.journal, self.keys = Journal(scratch / "journal"), Keys(scratch)
        self.site = Site(scratch / "live", cleanup)
        self._spares_the_database = False
        account = ("--email", "bench@example.com", "--password", PASSWORD, "--admin")
        self._must_run("user", "create", LOGIN, *account)
        self.token = self._must_run("token", "create", LOGIN)
        self.clients = self.site.start(self.token, self.keys)
        self.keys.exchange(self.clients[0])
        founder = self.user("founder")
        for repository in REPOSITORIES:
            founder.create(repository, self.receiver.url)
        for repository in PLAIN:
            self.user(repository).begin(repository)
        self.site.start_runners(self.clients[0], self.journal)
        founder.begin_queue(self.journal.workflow)

    def user(self, name: str, *doors: str) -> User:
        return User(f"{self.seed} {name}", self.clients, self.ledger, self.scratch, *doors)

    def run(self, kills: int) -> Iterator[Finding]:
        killed, start = Counter[str](), time.monotonic()
        backup: Future[float] | None = None
        with loading(self.user) as has_broken_down, ThreadPoolExecutor() as aside:
            turns = kill_in_turn(self.site, self.ledger, self.seed, self._is_spared)
            for count, (kind, seconds) in enumerate(turns, 1):
                killed[kind] += 1
                print(
                    f"{count:4}/{kills} at {time.monotonic() - start:.0f} s, "
                    f"{len(self.ledger.writes)} writes: {kind}, ready after {seconds:.1f} s"
                )
                while self.ledger.findings:
                    yield self.ledger.findings.pop(0)
                if backup is None and count >= kills // 2:
                    backup = aside.submit(self._back_up)
                if count == kills or has_broken_down.is_set():
                    break
            backup_began_at = backup.result() if backup else 0
        yield from self.ledger.findings
        _show(f"Killed {killed.total()} times", killed)
        yield from self._check(self.site, self.clients[0], self.ledger.writes, self.receiver.calls)
        yield from self._too_little(kills)
        guids = [call.guid for call in self.receiver.calls]
        print(f"Webhooks: {len(set(guids))}, and {len(guids) - len(set(guids))} repeats.")
        for record in self.site.requests():
            if record["status"] == 500:  # Whatever is down, the answer is a 503.
                yield Finding("server error", record["path"], f"request {record['request_id']}")
        yield from self._restore(backup_began_at)
        del self.receiver.calls[len(guids) :]  # They are the restored site's.

    def damage(self) -> list[Finding]:
        print("Planting damage.")
        site, calls = self.site, self.receiver.calls
        planted = Vandal(site, self.user, calls).plant_all()
        findings = check(site, self.clients[0], self.ledger.writes, self.journal, calls)
        return missed(planted, list(findings))

    def _check(
        self, site: Site, client: Client, writes: list[Write], calls: list[Call] | None
    ) -> Iterator[Finding]:
        print(f"Waiting for the {site.directory.name} site to settle.")
        if backlog := site.settle(client):
            yield Finding("unsettled outbox", "the site", f"{backlog} deliveries still wait")
        print(f"Checking that it holds {len(writes)} writes.")
        start = time.monotonic()
        yield from check(site, client, writes, self.journal, calls)
        print(f"The check took {time.monotonic() - start:.0f} s.")

    def _too_little(self, kills: int) -> Iterator[Finding]:
        done = Counter(self.ledger.outcomes)
        for write in self.ledger.writes:
            done.update([write.kind, f"write by {write.door}"])
        for kind in ("began", "passed", "failed"):
            done[f"job that {kind}"] = len(self.journal.entries(kind))
        pulls = self.clients[0].every(QUEUED, "pulls", state="closed")
        done["landing from the queue"] = sum(bool(pull["merged_at"]) for pull in pulls)
        _show("Acknowledged, and other outcomes", done)
        for kind, share in ENOUGH.items():
            if done[kind] < share * kills:
                yield Finding("too little load", "the run", f"only {done[kind]} of {kind}")

    def _is_spared(self, kind: str) -> bool:
        return kind == "PostgreSQL" and self._spares_the_database

    def _back_up(self) -> float:
        """Return when the one that finished began.

        A kill of PostgreSQL spoils a backup, and a large one would never fit between two of them.
        """
        try:
            for _ in range(BACKUP_TRIES):
                began_at = time.monotonic()
                if (result := self.site.run("backup", self.scratch / "backup")).returncode == 0:
                    print(f"The backup took {time.monotonic() - began_at:.0f} s.")
                    return began_at
                print(f"A backup failed: {result.stderr.strip()[-300:]}")
                self._spares_the_database = True
                time.sleep(BETWEEN_BACKUPS_SECONDS)
        finally:
            self._spares_the_database = False
        raise ChildProcessError(f"none of {BACKUP_TRIES} backups finished")

    def _restore(self, began_at: float) -> Iterator[Finding]:
        print("Restoring the backup into an empty site.")
        with ExitStack() as cleanup:
            site = Site(self.scratch / "restored", cleanup)
            if (result := site.run("restore", self.scratch / "backup")).returncode:
                yield Finding("failed restore", "the backup", result.stdout + result.stderr)
                return
            client, _ = site.start(self.token, self.keys)
            site.start_runners(client, self.journal)
            earlier = [write for write in self.ledger.writes if write.acknowledged_at < began_at]
            for each in self._check(site, client, earlier, None):
                yield Finding(each.kind, f"{each.where}, restored", each.what)

    def _must_run(self, *args: str) -> str:
        if (result := self.site.run(*args)).returncode:
            raise ChildProcessError(result.stderr)
        return result.stdout.strip()


def _show(title: str, counts: Counter[str]) -> None:
    print(f"{title}: {', '.join(f'{name} {count}' for name, count in sorted(counts.items()))}.")


def _tell(findings: Iterable[Finding]) -> int:
    """Each is told as it is found, in case a later check breaks off."""
    count = 0
    for finding in findings:
        print(f"FAULT: {finding}")
        count += 1
    return count


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.soak")
    parser.add_argument("--kills", type=int, default=96)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--damage", action="store_true", help="then plant damage, which the checker must report"
    )
    options = parser.parse_args()
    if options.kills < 1:
        parser.error("--kills must be 1 or more")
    if missing := [program for program in PROGRAMS if not is_installed(program)]:
        parser.error(f"install {' and '.join(missing)} first")
    for number in (signal.SIGTERM, signal.SIGHUP):  # So that everything is stopped.
        signal.signal(number, signal.default_int_handler)
    for name in [name for name in os.environ if name.startswith("FORGE_")]:
        del os.environ[name]  # They may name a real site's mail server or directories.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or each restart would compile Forge again.
    sys.stdout.reconfigure(line_buffering=True)

    scratch, start = Path(tempfile.mkdtemp(prefix="forge-soak-")), time.monotonic()
    print(f"Seed {options.seed}. Files and logs are in {scratch}.")
    with ExitStack() as cleanup:
        soak = Soak(scratch, options.seed, cleanup)
        faults = _tell(soak.run(options.kills))
        if options.damage and not faults:
            faults = _tell(soak.damage())
    if faults:
        sys.exit(f"Faults: {faults}. See {scratch}.")
    shutil.rmtree(scratch)
    print(f"Passed in {time.monotonic() - start:.0f} s.")


if __name__ == "__main__":
    main()
