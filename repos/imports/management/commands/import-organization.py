import os
import sys
import time
from argparse import ArgumentParser
from getpass import getpass
from pathlib import Path
from typing import Any

from forge.accounts.models import Owner
from forge.database import release_connection
from forge.errors import Conflict, Invalid, NotFound, Refusal
from forge.runtime.startup import SiteCommand
from repos.imports.credentials import Credentials
from repos.imports.github.organizations import Move, importer_for, organization_url
from repos.imports.github.records import Record
from repos.imports.github.user_files import read_users
from repos.imports.models import Import, State
from repos.imports.plans import PLANS

TOKEN_VARIABLE = "FORGE_IMPORT_TOKEN"
LOOK_EVERY_SECONDS = 0.5


class Command(SiteCommand):
    help = (
        "Import every repository of an organisation from GitHub or from another Forge. The token "
        f"comes from {TOKEN_VARIABLE} or from standard input. It can be run again."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("url", metavar="URL", help="such as https://github.com/acme")
        parser.add_argument("owner", metavar="OWNER", help="the organisation or user here")
        parser.add_argument("--users", metavar="FILE", help="names there, and their accounts here")
        parser.add_argument("--token-stdin", action="store_true", help="read the token from there")
        parser.add_argument("--dry-run", action="store_true", help="only say what would be done")

    def handle(self, *, url: str, owner: str, users: str | None, **options: Any) -> None:
        url, here, mapping = organization_url(url), _owner(owner), _users(users) if users else {}
        credentials = Credentials.clean("", _token(options["token_stdin"]))
        move = Move(url, credentials, here, importer_for(here), mapping, self._say)
        for name, login in sorted(mapping.items()):
            self._say(f"{name} becomes {login}")
        if not credentials:
            self._say(f"With no token in {TOKEN_VARIABLE}, only what is public can be imported.")
        if not (repositories := move.repositories()):
            raise NotFound(f"{url} has no repository that can be seen with this token.")
        if options["dry_run"]:
            self._say(f"Would import into {here}: {', '.join(repositories)}.")
            return
        self._say("The running site does the work. What has begun goes on if you stop this.")
        failed = self._see_through(move, dict(repositories))
        self._say(f"Imported: {len(repositories) - len(failed)} of {len(repositories)}.")
        if failed:
            raise Refusal(f"not imported: {', '.join(failed)}. Mend that, and run this again.")

    def _see_through(self, move: Move, waiting: dict[str, Record]) -> list[str]:
        """Return the names of those that failed."""
        running: dict[str, int] = {}
        told: dict[str, str] = {}
        failed = []
        while True:
            for name in list(waiting):
                try:
                    running[name] = move.begin(name, waiting[name]).pk
                except Conflict:  # Too many are running. It begins when one has ended.
                    break
                except Invalid as error:
                    self._say(f"{name}: failed. {error.message}")
                    failed.append(name)
                del waiting[name]
            jobs = Import.objects.in_bulk(running.values())
            for name, key in list(running.items()):
                if (words := _in_words(job := jobs.get(key))) != told.get(name):
                    told[name] = words
                    self._say(f"{name}: {words}")
                if job is None or job.state != State.RUNNING:
                    del running[name]
                    if job is None or job.state == State.FAILED:
                        failed.append(name)
            if not waiting and not running:
                return failed
            release_connection()
            time.sleep(LOOK_EVERY_SECONDS)

    def _say(self, line: str) -> None:
        self.stdout.write(line)
        self.stdout.flush()


def _in_words(job: Import | None) -> str:
    if job is None:
        return "abandoned"
    if job.state == State.DONE:
        return "\n  ".join(["imported", *job.notes])
    if job.state == State.FAILED:
        return f"failed. {job.error}"
    if job.not_before:
        return f"{job.error or job.activity} It goes on at {job.not_before:%H:%M:%S} UTC."
    label = next((step.label for step in PLANS[job.kind] if step.name == job.step), "Queued")
    return f"{label}, {job.percent // 10 * 10}%" if job.percent else label


def _owner(login: str) -> Owner:
    login = login.strip().encode(errors="replace").decode()
    if owner := Owner.objects.filter(login__lower=login.lower()).first():
        return owner
    raise NotFound(f"There is no organisation or user {login!r} here. Make it first.")


def _users(path: str) -> dict[str, str]:
    try:
        return {name: user.login for name, user in read_users(Path(path).read_bytes()).items()}
    except OSError as error:
        raise Refusal(f"cannot read {path}: {error.strerror}.") from None
    except Invalid as error:
        raise Refusal(f"nothing has started, as {path} cannot be used.\n{error.message}") from None


def _token(from_stdin: bool) -> str:
    if not from_stdin:
        return os.environ.get(TOKEN_VARIABLE, "")
    if token := (getpass("Token: ") if sys.stdin.isatty() else sys.stdin.readline()).strip():
        return token
    raise Refusal("standard input holds no token.")
