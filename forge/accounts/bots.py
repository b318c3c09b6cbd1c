"""Accounts that hold a machine's tokens, so that these outlast whoever set the machine up."""

from contextlib import suppress

from django.db import IntegrityError, transaction

from forge.accounts import audit
from forge.accounts.callers import Caller
from forge.accounts.models import Bot, Organization, Owner, User
from forge.accounts.names import clean_line, clean_login
from forge.accounts.newcomers import may_create_accounts, whom_to_ask
from forge.accounts.organizations.access import lock_for_owner
from forge.accounts.organizations.members import add_member
from forge.accounts.placeholders import PLACEHOLDER_DOMAIN, placeholder_for
from forge.errors import Invalid


@transaction.atomic
def create_bot(
    caller: Caller, login: str, *, organization: Organization | None = None, name: str = ""
) -> Bot:
    """The organisation's owners manage it. Without one, only the site's administrators do."""
    if organization is None:
        caller.renewed().require_administrator()
    else:
        organization = lock_for_owner(caller, organization)
        if not may_create_accounts(caller.renewed(), organization):
            message = f"A bot is an account, and sign-up is closed. {whom_to_ask(organization)}"
            raise Invalid("organization", message)
    login = clean_login(login, by_admin=caller.is_admin)
    bot = Bot(
        kind=Owner.Kind.USER,
        login=login,
        name=clean_line(Owner, "name", name),
        email=placeholder_for(login),
        is_bot=True,
        managed_by=organization,
    )
    bot.set_unusable_password()
    try:
        bot.save()
    except IntegrityError:
        raise Invalid("login", f"The name {login} is taken.", "already_exists") from None
    audit.record("bot.create", bot, actor=caller.user)
    if organization:
        add_member(caller, organization, bot)
    return bot


def built_in_account(login: str) -> User:
    """One of `BUILT_IN_LOGINS`. It is made when it is first needed."""
    named = User.objects.filter(login__lower=login)
    if found := named.first():
        return found
    user = User(
        kind=Owner.Kind.USER,
        login=login,
        email=f"{login}@{PLACEHOLDER_DOMAIN}",
        is_bot=True,
    )
    user.set_unusable_password()
    with suppress(IntegrityError), transaction.atomic():  # Another worker may have just made it.
        user.save()
    return named.get()
