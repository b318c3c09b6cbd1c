from argparse import ArgumentParser
from typing import Any

from forge.errors import NotFound, Refusal
from forge.runtime.startup import SiteCommand
from repos.git.process import GitError, GitKilled
from repos.repositories.models import Repository
from repos.upkeep.housekeeping import REF_LOG_HOLDS, housekeep


class Command(SiteCommand):
    help = "Repack repositories and clear away what crashes left. It is safe on a running site."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("names", nargs="*", metavar="OWNER/REPO", help="default: all")
        parser.add_argument(
            "--prune",
            action="store_true",
            help=f"also delete objects that no ref has reached for {REF_LOG_HOLDS.days} days",
        )

    def handle(self, *, names: list[str], prune: bool, **_: Any) -> None:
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
                housekeep(repository, prune=prune)
                self.stdout.write(f"{repository}: done")
            except (GitError, GitKilled, OSError, Refusal) as error:
                failures += 1
                self.stdout.write(f"{repository}: {error}")
        if failures:
            raise Refusal(f"housekeeping failed for {failures} of {len(wanted)} repositories.")
