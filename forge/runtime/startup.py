"""What must hold before a command touches the site."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils.module_loading import import_string

from forge.disk import file_lock
from forge.errors import SetupError


class SiteCommand(BaseCommand):
    """Works on a new site too, but leaves the upgrade of an old one to `forge serve`."""

    requires_system_checks = []
    upgrades_database = False

    def execute(self, *args: Any, **options: Any) -> str | None:
        for check in settings.STARTUP_CHECKS:
            import_string(check)()
        with _unpooled(), file_lock(settings.FORGE_DATA_DIR / "migration.lock"):
            self._migrate()
        return super().execute(*args, **options)

    def _migrate(self) -> None:
        executor = MigrationExecutor(connection)
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            return
        if executor.loader.applied_migrations and not self.upgrades_database:
            raise SetupError("the database is older than this Forge. Start `forge serve` first.")
        call_command("migrate", verbosity=0, interactive=False)


@contextmanager
def _unpooled() -> Iterator[None]:
    """Connect directly: a pool retries in the background, and hides why it cannot connect."""
    options = connection.settings_dict["OPTIONS"]
    pool = options.pop("pool", None)
    try:
        yield
    finally:
        connection.close()
        if pool:
            options["pool"] = pool
