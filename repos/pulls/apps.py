from django.apps import AppConfig


class PullsConfig(AppConfig):
    name = "repos.pulls"

    def ready(self) -> None:
        from repos.issues.filters import add_filters
        from repos.pulls import filters

        add_filters(choices=filters.CHOICES, people=filters.PEOPLE, names=filters.NAMES)
