from django.apps import AppConfig


class PullsConfig(AppConfig):
    name = "repos.pulls"

    def ready(self) -> None:
        from repos.issues.filters import add_filters
        from repos.issues.links import count_entries_with
        from repos.pulls.filters import PULL_FILTERS
        from repos.pulls.reviews.queries import most_entries_in

        add_filters(PULL_FILTERS)
        count_entries_with(most_entries_in)
