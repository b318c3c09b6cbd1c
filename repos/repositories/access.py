"""What a caller may do in a repository. Nothing else answers that question."""

from django.db.models import Q, QuerySet

from forge.accounts.callers import Caller
from forge.accounts.models import Owner, Scope, User
from forge.accounts.organizations import owned_organizations
from forge.errors import Forbidden, NotFound, Unauthenticated
from repos.repositories.models import Repository, Role

SCOPE_FOR = {Role.READ: Scope.READ, Role.WRITE: Scope.WRITE, Role.ADMIN: Scope.ADMIN}


def role_of(caller: Caller, repository: Repository) -> Role:
    """The account's role, cut down to what its token's scopes allow."""
    ceiling = max((role for role in SCOPE_FOR if caller.has_scope(SCOPE_FOR[role])), default=0)
    role = min(_granted(caller.user, repository), ceiling)
    return Role(role if repository.is_private else max(role, Role.READ))


def require_role(caller: Caller, repository: Repository, needed: Role) -> None:
    role = role_of(caller, repository)
    if role >= needed:
        return
    if role is Role.NONE:
        raise NotFound
    if caller.user is None:
        raise Unauthenticated
    if _granted(caller.user, repository) >= needed:
        caller.require(SCOPE_FOR[needed])
    raise Forbidden(f"{caller.user} has no {needed.label.lower()} access to {repository}.")


def repository_for(caller: Caller, owner: str, name: str, needed: Role = Role.READ) -> Repository:
    try:
        repository = Repository.objects.select_related("owner__user").get(
            owner__login__lower=owner.lower(), name__lower=name.lower().removesuffix(".git")
        )
    except Repository.DoesNotExist:
        raise NotFound from None
    require_role(caller, repository, needed)
    return repository


def readable_by(caller: Caller) -> QuerySet[Repository]:
    everything = Repository.objects.select_related("owner")
    public = everything.filter(is_private=False)
    if caller.user is None or not caller.has_scope(Scope.READ):
        return public
    return everything if caller.user.is_admin else public | shared_with(caller.user)


def shared_with(user: User) -> QuerySet[Repository]:
    """The repositories in which a user has been given a role."""
    return Repository.objects.select_related("owner").filter(
        Q(owner=user.pk)
        | Q(owner__in=user.memberships.values("organization"))
        | Q(pk__in=user.collaborations.values("repository"))
    )


def owners_open_to(user: User) -> QuerySet[Owner]:
    """The namespaces in which a user may make a repository."""
    return Owner.objects.filter(Q(pk=user.pk) | Q(pk__in=owned_organizations(user).values("pk")))


def administered_by(user: User) -> QuerySet[Repository]:
    """The repositories in which a user has been given the admin role."""
    given = user.collaborations.filter(role=Role.ADMIN).values("repository")
    return Repository.objects.filter(Q(owner__in=owners_open_to(user)) | Q(pk__in=given))


def _granted(user: User | None, repository: Repository) -> int:
    if user is None:
        return Role.NONE
    if user.is_admin or user.pk == repository.owner_id:
        return Role.ADMIN
    roles = list(repository.collaborators.filter(user=user).values_list("role", flat=True))
    if repository.owner.kind == Owner.Kind.ORGANIZATION:
        for membership in user.memberships.filter(organization=repository.owner_id):
            roles.append(Role.ADMIN if membership.is_owner else Role.READ)
    return max(roles, default=Role.NONE)
