from django.apps import AppConfig
from django.conf import settings


class UpkeepConfig(AppConfig):
    name = "repos.upkeep"

    def ready(self) -> None:
        settings.STARTUP_CHECKS.append("repos.upkeep.backup.empty_site.refuse_unfinished_restore")
