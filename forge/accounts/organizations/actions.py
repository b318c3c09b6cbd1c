"""Founding an organisation, and its settings."""

from django.db import transaction

from forge.accounts import audit
from forge.accounts.access import lock_for_holder
from forge.accounts.actions import create_organization
from forge.accounts.callers import Caller
from forge.accounts.models import Organization, Owner, User, lock_owner
from forge.accounts.names import clean_line
from forge.accounts.organizations.access import lock_for_owner
from forge.accounts.organizations.members import require_fit_to_own
from forge.accounts.profiles import save_profile


@transaction.atomic
def found_organization(
    caller: Caller,
    login: str,
    *,
    owner: User,
    name: str = "",
    base_permission: str = Organization.Permission.NONE,
) -> Organization:
    """Anyone founds their own. An administrator can also found one for someone else."""
    require_fit_to_own(lock_for_holder(caller, owner, "site_admin"))
    name = clean_line(Owner, "name", name)
    organization = create_organization(
        login, owner=owner, name=name, base_permission=base_permission, by_admin=caller.is_admin
    )
    audit.record(
        "org.create", organization, actor=caller.user, owner=owner, base_permission=base_permission
    )
    return organization


@transaction.atomic
def edit_organization(
    caller: Caller,
    organization: Organization,
    *,
    base_permission: str | None = None,
    members_can_create_repositories: bool | None = None,
    members_can_fork_private_repositories: bool | None = None,
    **profile: str,
) -> Organization:
    organization = lock_for_owner(caller, organization)
    save_profile(organization, **profile)
    before = organization.base_permission
    if base_permission not in (None, before):
        organization.base_permission = Organization.Permission(base_permission).value
        organization.save(update_fields=["base_permission"])
        audit.record(
            "org.update_base_permission",
            organization,
            actor=caller.user,
            before=before,
            after=base_permission,
        )
    privileges = {
        "members_can_create_repositories": members_can_create_repositories,
        "members_can_fork_private_repositories": members_can_fork_private_repositories,
    }
    for field, value in privileges.items():
        if value not in (None, getattr(organization, field)):
            setattr(organization, field, value)
            organization.save(update_fields=[field])
            audit.record(
                "org.update_member_privileges", organization, actor=caller.user, **{field: value}
            )
    return organization


@transaction.atomic
def allow_new_accounts(caller: Caller, organization: Organization, *, is_allowed: bool) -> None:
    """It takes effect on pending invitations too."""
    organization = lock_owner(organization)
    caller.renewed().require_administrator()
    if organization.may_create_accounts != is_allowed:
        organization.may_create_accounts = is_allowed
        organization.save(update_fields=["may_create_accounts"])
        action = "org.allow_new_accounts" if is_allowed else "org.forbid_new_accounts"
        audit.record(action, organization, actor=caller.user)
