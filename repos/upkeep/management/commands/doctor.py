from argparse import ArgumentParser
from typing import Any

from forge.errors import Refusal
from forge.runtime.startup import SiteCommand
from repos.repositories.models import Repository
from repos.upkeep import doctor


class Command(SiteCommand):
    help = "Check every repository's files against the database. It is safe on a running site."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--repair", action="store_true", help="write the ref files afresh from the database"
        )

    def handle(self, *, repair: bool, **_: Any) -> None:
        kept = Repository.objects.filter(is_purging=False)
        repositories = list(kept.select_related("owner").order_by("id"))
        unsound = sum(not self._check(repository, repair) for repository in repositories)
        for path in doctor.unclaimed_directories():
            self.stdout.write(f"note: {path} belongs to no repository in this database")
        if unsound:
            advice = "" if repair else " `forge doctor --repair` mends ref files."
            raise Refusal(f"unsound repositories: {unsound} of {len(repositories)}.{advice}")
        self.stdout.write(f"Every repository is sound ({len(repositories)} checked).")

    def _check(self, repository: Repository, repair: bool) -> bool:
        problems = found = doctor.examine(repository)
        if repair:
            try:
                doctor.repair(repository)
                problems = found and doctor.examine(repository)
            except OSError as error:
                problems = [*found, f"it cannot be repaired: {error}"]
        for problem in dict.fromkeys([*found, *problems]):
            self.stdout.write(
                f"{repository}: {problem}{'' if problem in problems else ' (mended)'}"
            )
        return not problems
