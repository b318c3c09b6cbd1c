from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class StorageConfig(AppConfig):
    name = "forge.storage"

    def ready(self) -> None:
        autodiscover_modules("usage")
