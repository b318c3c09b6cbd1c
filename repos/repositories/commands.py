"""A command that does something to the repositories that it is given, or to all."""

from argparse import ArgumentParser
from typing import Any

from forge.errors import NotFound, Refusal
from forge.runtime.startup import SiteCommand
from repos.git.process import GitError, GitKilled
from repos.repositories.models import Repository


class RepositoryCommand(SiteCommand):
    work: str  # What it does, as a noun.

    def treat(self, repository: Repository, options: dict[str, Any]) -> str:
        """Do the work, and return what to print of it."""
        raise NotImplementedError

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("names", nargs="*", metavar="OWNER/REPO", help="default: all")

    def handle(self, *, names: list[str], **options: Any) -> None:
        everything = Repository.objects.filter(deleted_at=None).select_related("owner")
        by_name = {each.full_name.lower(): each for each in everything.order_by("id")}
        wanted = [name.strip().lower().removesuffix(".git") for name in names] or list(by_name)
        if unknown := [name for name in wanted if name not in by_name]:
            raise NotFound(f"There is no repository {unknown[0]}.")
        failures = 0
        for repository in (by_name[name] for name in wanted):
            try:
                self.stdout.write(f"{repository}: {self.treat(repository, options)}")
            except (GitError, GitKilled, OSError, Refusal) as error:
                failures += 1
                self.stdout.write(f"{repository}: {error}")
        if failures:
            raise Refusal(f"{self.work} failed for {failures} of {len(wanted)} repositories.")
