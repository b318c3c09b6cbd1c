from django.apps import AppConfig


class LfsConfig(AppConfig):
    name = "repos.lfs"
    verbose_name = "Git LFS"
