from argparse import ArgumentParser
from typing import Any

from forge.accounts.actions import create_user
from forge.runtime.startup import SiteCommand


class Command(SiteCommand):
    help = "Manage accounts."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="make an account")
        create.add_argument("name")
        create.add_argument("--email", required=True)
        create.add_argument("--password", required=True)
        create.add_argument("--admin", action="store_true", help="make it an administrator")

    def handle(self, *, name: str, email: str, password: str, admin: bool, **_: Any) -> None:
        user = create_user(name, email=email, password=password, is_admin=admin)
        self.stdout.write(f"Created the {'administrator' if admin else 'user'} {user.login}.")
