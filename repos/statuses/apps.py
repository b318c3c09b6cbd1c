from django.apps import AppConfig


class StatusesConfig(AppConfig):
    name = "repos.statuses"

    def ready(self) -> None:
        from repos.refs.protection.direct_writes import learn_of_checks_from
        from repos.statuses.queries import passed_checks

        learn_of_checks_from(passed_checks)
