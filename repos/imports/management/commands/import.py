import os
import sys
import time
from argparse import ArgumentParser
from typing import Any

from forge.accounts.names import find_owner
from forge.database import release_connection
from forge.errors import NotFound, Refusal
from forge.runtime.startup import SiteCommand
from repos.imports.actions import retry_import, start_import
from repos.imports.addresses import clean_url
from repos.imports.github.organizations import importer_for
from repos.imports.models import Import, Kind, State
from repos.imports.queries import stages_of

LOOK_EVERY_SECONDS = 0.2


class Command(SiteCommand):
    help = (
        "Import a repository, and follow the running site's work on it. Credentials come from "
        "FORGE_IMPORT_TOKEN and FORGE_IMPORT_USERNAME. Run again, it retries an import that failed."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("url", metavar="URL")
        parser.add_argument("name", metavar="OWNER/REPO")
        parser.add_argument("--github", action="store_true", help="also issues, pulls and releases")
        parser.add_argument("--public", action="store_true", help="by default it is private")
        parser.add_argument("--token-stdin", action="store_true", help="read the token from there")

    def handle(self, *, url: str, name: str, **options: Any) -> None:
        url, pasted = clean_url(url)
        if pasted:
            raise Refusal("others can read arguments. Put the token in FORGE_IMPORT_TOKEN instead.")
        login, _, name = name.strip().encode(errors="replace").decode().partition("/")
        try:
            owner = find_owner(login)
        except NotFound:
            raise NotFound(f"There is no user or organisation {login!r}. Make it first.") from None
        actor = importer_for(owner)
        username = os.environ.get("FORGE_IMPORT_USERNAME", pasted.username)
        token = os.environ.get("FORGE_IMPORT_TOKEN", "")
        if options["token_stdin"]:
            token = sys.stdin.readline()
        earlier = Import.objects.filter(
            url=url,
            repository__owner=owner,
            repository__name__lower=name.lower(),
            repository__deleted_at=None,
        )
        job = earlier.first() or start_import(
            owner,
            name,
            url=url,
            actor=actor,
            is_private=not options["public"],
            kind=Kind.GITHUB if options["github"] else Kind.GIT,
            username=username,
            token=token,
        )
        if job.state == State.FAILED:
            retry_import(job, actor=actor, username=username, token=token)
        self._say("The running site does the work, which goes on if you stop this.")
        job = self._follow(job.pk)
        if job.state == State.FAILED:
            raise Refusal(f"the import failed. {job.error}")
        self._say("\n  ".join([f"Imported {job.repository}.", *job.notes]))

    def _follow(self, key: int) -> Import:
        told = ""
        while job := Import.objects.filter(pk=key).first():
            if job.state != State.RUNNING:
                return job
            label = next(stage.label for stage in stages_of(job) if stage.state == State.RUNNING)
            words = f"{label}: {job.error or job.activity}" if job.not_before else label
            if words != told:
                self._say(told := words)
            release_connection()
            time.sleep(LOOK_EVERY_SECONDS)
        raise Refusal("the import has been abandoned.")

    def _say(self, line: str) -> None:
        self.stdout.write(line)
        self.stdout.flush()
