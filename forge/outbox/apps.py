from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class OutboxConfig(AppConfig):
    name = "forge.outbox"

    def ready(self) -> None:
        autodiscover_modules("consumers")
