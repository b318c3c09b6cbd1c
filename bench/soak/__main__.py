"""Loads two nodes while it kills their parts, and then checks every promise. It needs nginx,
PostgreSQL and Redis, starts its own on loopback, and keeps its files only if it fails.

    python -m bench.soak [--kills 102] [--seed 1] [--damage]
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
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from bench.sites import LOGIN, PASSWORD
from bench.soak.checker import check
from bench.soak.damage import Vandal, missed
from bench.soak.killing import kill_in_turn
from bench.soak.ledger import Finding, Ledger, Receiver
from bench.soak.load import REPOSITORIES, User, loading
from bench.soak.site import Site
from tests.support.programs import is_installed

PROGRAMS = ("git", "nginx", "postgres", "redis-server")
BACKUP_TRIES = 5
# With less than this for each kill, a run has shown nothing.
ENOUGH = {"push": 2, "pull": 0.5, "merge": 0.5, "comment": 1, "clone": 0.5}
ENOUGH |= {"issue": 0.5, "status": 0.5, "attachment": 0.5, "push that lost a race": 0.3}


class Soak:
    def __init__(self, scratch: Path, seed: int, cleanup: ExitStack) -> None:
        self.scratch, self.seed, self.cleanup = scratch, seed, cleanup
        self.ledger, self.receiver = Ledger(), Receiver()
        self.site = Site(scratch / "live", cleanup)
        account = ("--email", "bench@example.com", "--password", PASSWORD, "--admin")
        self._must_run("user", "create", LOGIN, *account)
        self.token = self._must_run("token", "create", LOGIN)
        self.clients = self.site.start(self.token)
        for repository in REPOSITORIES:
            self.user(repository).begin(repository, self.receiver.url)

    def user(self, name: str) -> User:
        return User(f"{self.seed} {name}", self.clients, self.ledger, self.scratch)

    def run(self, kills: int) -> Iterator[Finding]:
        backups = []
        with loading(self.user), ThreadPoolExecutor() as aside:
            killed = kill_in_turn(
                self.site, self.seed, kills, lambda: backups.append(aside.submit(self._back_up))
            )
            backup_began_at = backups[0].result()
        done = Counter([write.kind for write in self.ledger.writes] + self.ledger.outcomes)
        _show(f"Killed {killed.total()} times", killed)
        _show("Acknowledged, and other outcomes", done)
        for kind, share in ENOUGH.items():
            if done[kind] < share * kills:
                yield Finding("too little load", "the run", f"only {done[kind]} of {kind}")
        yield from self.ledger.findings
        yield from self.check()
        guids = [call.guid for call in self.receiver.calls]
        print(f"Webhooks: {len(set(guids))}, and {len(guids) - len(set(guids))} repeats.")
        for record in self.site.cluster.records("request"):
            if record["status"] == 500:  # Whatever is down, the answer is a 503.
                yield Finding("server error", record["path"], f"request {record['request_id']}")
        yield from self._restore(backup_began_at)

    def check(self) -> Iterator[Finding]:
        return check(self.site, self.clients[0], self.ledger.writes, self.receiver.calls)

    def damage(self) -> list[Finding]:
        planted = Vandal(self.site, self.user("vandal"), self.receiver.calls).plant_all()
        return missed(planted, list(self.check()))

    def _back_up(self) -> float:
        """Return when the one that finished began. A kill of PostgreSQL spoils a backup."""
        for _ in range(BACKUP_TRIES):
            began_at, result = time.monotonic(), self.site.run("backup", self.scratch / "backup")
            if result.returncode == 0:
                print(f"The backup took {time.monotonic() - began_at:.0f} s.")
                return began_at
            print(f"A backup failed: {result.stderr.strip()[-300:]}")
        raise ChildProcessError(f"none of {BACKUP_TRIES} backups finished")

    def _restore(self, began_at: float) -> Iterator[Finding]:
        site = Site(self.scratch / "restored", self.cleanup)
        if (result := site.run("restore", self.scratch / "backup")).returncode:
            yield Finding("failed restore", "the backup", result.stdout + result.stderr)
            return
        client, _ = site.start(self.token)
        earlier = [write for write in self.ledger.writes if write.acknowledged_at < began_at]
        print(f"The restored site must hold the {len(earlier)} writes before the backup.")
        for each in check(site, client, earlier, None):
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
    parser.add_argument("--kills", type=int, default=102)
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
