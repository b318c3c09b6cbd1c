from typing import Any

from forge import __version__
from forge.accounts.first_administrator import setup_link
from forge.runtime.startup import SiteCommand


class Command(SiteCommand):
    help = "Migrate the database. Of several nodes that do so at once, one does the work."
    upgrades_database = True

    def handle(self, **_: Any) -> None:
        self.stdout.write(f"The database is ready for Forge {__version__}.")
        if link := setup_link():
            self.stdout.write(f"Make the first administrator at {link}")
