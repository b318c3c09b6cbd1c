"""Who may manage an organisation."""

from django.db.models import QuerySet

from forge.accounts.callers import Caller
from forge.accounts.models import Organization, Scope, User
from forge.errors import Forbidden, NotFound


def find_organization(login: str) -> Organization:
    try:
        return Organization.objects.get(login__lower=login.lower())
    except Organization.DoesNotExist:
        raise NotFound from None


def owned_organizations(user: User) -> QuerySet[Organization]:
    return Organization.objects.filter(members__user=user, members__is_owner=True)


def manages(user: User, organization_id: int) -> bool:
    return user.is_admin or owned_organizations(user).filter(pk=organization_id).exists()


def organization_for_owner(caller: Caller, login: str) -> Organization:
    organization = find_organization(login)
    if not manages(caller.require(), organization.pk):
        raise Forbidden(f"Only an owner of {organization} may do this.")
    caller.require(Scope.ADMIN)
    return organization
