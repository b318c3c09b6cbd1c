"""Renaming a user, a bot or an organisation. Its former names stay its own."""

from django.db import IntegrityError, transaction

from forge.accounts import audit
from forge.accounts.access import lock_for_holder
from forge.accounts.callers import Caller
from forge.accounts.events import OrganizationRenamed
from forge.accounts.models import BUILT_IN_LOGINS, Organization, Owner, User
from forge.accounts.names import clean_login
from forge.accounts.organizations.access import lock_for_owner
from forge.accounts.placeholders import is_placeholder, placeholder_for
from forge.errors import Conflict, Forbidden, Invalid
from forge.outbox.events import publish

Account = User | Organization


def lock_account(caller: Caller, account: Account, scope: str = "admin:org") -> Account:
    """Begin a write that a user may make to their own account, or an owner to an organisation.

    `scope` is the one of GitHub's that an OAuth application needs for an organisation.
    """
    if isinstance(account, Organization):
        return lock_for_owner(caller, account, scope)
    user = lock_for_holder(caller, account, "site_admin")
    if user.login in BUILT_IN_LOGINS or user.is_imported:
        raise Forbidden(f"Forge itself keeps {user}, so it cannot be changed.")
    return user


@transaction.atomic
def rename(caller: Caller, account: Account, login: str, *, shown: str = "") -> Account:
    """`shown` is the name that a form showed, which must still be the account's."""
    account = lock_account(caller, account, "site_admin")
    before = account.login
    if login.strip() == before:
        return account
    if shown and shown != before:
        raise Conflict(f"{shown} has meanwhile been renamed to {before}. Nothing is changed yet.")
    account.login = login = clean_login(login, taker=account, by_admin=caller.is_admin)
    if isinstance(account, User) and is_placeholder(account.email):
        account.email = placeholder_for(login)
    try:
        account.save()
    except IntegrityError:
        raise Invalid("login", f"The name {login} is taken.", "already_exists") from None
    _hold(account, before)
    if isinstance(account, User):
        audit.record("user.rename", account, actor=caller.user, before=before)
    else:
        audit.record("org.rename", account, actor=caller.user, before=before)
        publish(OrganizationRenamed(account.pk, caller.require().pk, before, login))
    return account


def _hold(account: Owner, before: str) -> None:
    account.former_logins.get_or_create(login=before.lower())
    account.former_logins.filter(login=account.login.lower()).delete()
