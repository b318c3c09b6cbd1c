"""Finding organisations and their parts, and who may see or manage them."""

from django.db.models import QuerySet

from forge.accounts.callers import Caller
from forge.accounts.models import Membership, Organization, Scope, Team, User
from forge.errors import Forbidden, NotFound


def find_organization(login: str) -> Organization:
    try:
        return Organization.objects.get(login__lower=login.lower())
    except Organization.DoesNotExist:
        raise NotFound from None


def find_team(organization: Organization, slug: str) -> Team:
    slug = slug.strip().lower()
    if slug.isprintable() and (team := organization.teams.filter(slug=slug).first()):
        return team
    raise NotFound


def find_membership(organization: Organization, login: str) -> Membership:
    try:
        return organization.members.select_related("user").get(user__login__lower=login.lower())
    except Membership.DoesNotExist:
        raise NotFound from None


def owned_organizations(user: User) -> QuerySet[Organization]:
    return Organization.objects.filter(members__user=user, members__is_owner=True)


def manages(user: User, organization_id: int) -> bool:
    return user.is_admin or owned_organizations(user).filter(pk=organization_id).exists()


def sees_inside(user: User, organization_id: int) -> bool:
    return user.is_admin or user.memberships.filter(organization=organization_id).exists()


def memberships_seen_by(caller: Caller) -> QuerySet[Membership]:
    memberships = Membership.objects.select_related("organization", "user")
    if caller.user is None or not caller.has_scope(Scope.READ):
        return memberships.none()
    if caller.user.is_admin:
        return memberships
    return memberships.filter(organization__in=caller.user.memberships.values("organization"))


def organization_for_member(caller: Caller, login: str) -> Organization:
    organization = find_organization(login)
    if not sees_inside(caller.require(), organization.pk):
        raise NotFound
    caller.require(Scope.READ)
    return organization


def organization_for_owner(caller: Caller, login: str) -> Organization:
    organization = find_organization(login)
    if not manages(caller.require(), organization.pk):
        raise Forbidden(f"Only an owner of {organization} may do this.")
    caller.require(Scope.ADMIN)
    return organization
