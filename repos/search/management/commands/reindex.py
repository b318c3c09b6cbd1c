from argparse import ArgumentParser
from typing import Any

from forge.errors import NotFound, Refusal
from forge.runtime.startup import SiteCommand
from repos.git.process import GitError, GitKilled
from repos.repositories.models import Repository
from repos.search.code.indexing import discard_index, index_repository
from repos.search.code.plans import files_of


class Command(SiteCommand):
    help = "Build the index of code search afresh. It is safe on a running site."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("names", nargs="*", metavar="OWNER/REPO", help="default: all")

    def handle(self, *, names: list[str], **_: Any) -> None:
        everything = (
            Repository.objects.filter(deleted_at=None).select_related("owner").order_by("id")
        )
        by_name = {repository.full_name.lower(): repository for repository in everything}
        wanted = [name.strip().lower().removesuffix(".git") for name in names] or list(by_name)
        if unknown := [name for name in wanted if name not in by_name]:
            raise NotFound(f"There is no repository {unknown[0]}.")
        failures = 0
        for repository in (by_name[name] for name in wanted):
            try:
                discard_index(repository)
                index_repository(repository)
                self.stdout.write(f"{repository}: files indexed: {files_of(repository).count()}")
            except (GitError, GitKilled, OSError, Refusal) as error:
                failures += 1
                self.stdout.write(f"{repository}: {error}")
        if failures:
            raise Refusal(f"indexing failed for {failures} of {len(wanted)} repositories.")
