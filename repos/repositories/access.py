"""What a caller may do in a repository. Nothing else answers that question."""

from django.db.models import Q, QuerySet

from forge.accounts.callers import Caller
from forge.accounts.models import Owner, Scope, User
from forge.accounts.organizations import owned_organizations
from forge.errors import Forbidden, NotFound, Unauthenticated
from repos.repositories.models import Repository, Role, TeamGrant

SCOPE_FOR = {Role.READ: Scope.READ, Role.WRITE: Scope.WRITE, Role.ADMIN: Scope.ADMIN}


def role_of(caller: Caller, repository: Repository) -> Role:
    """The account's role, cut down to what its token allows."""
    allowed = (role for role in SCOPE_FOR if caller.has_scope(SCOPE_FOR[role], repository.pk))
    role = min(_granted(caller.user, repository), max(allowed, default=0))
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
        caller.require(SCOPE_FOR[needed], repository.pk)
    raise Forbidden(f"{caller.user} has no {needed.label.lower()} access to {repository}.")


def require_unarchived(repository: Repository) -> None:
    if repository.archived_at:
        raise Forbidden(f"{repository} is archived, and so is read-only.")


def repository_for(caller: Caller, owner: str, name: str, needed: Role = Role.READ) -> Repository:
    """Asking for the write role is asking to write, which an archived repository refuses."""
    try:
        repository = (
            _existing()
            .select_related("owner__user")
            .get(owner__login__lower=owner.lower(), name__lower=name.lower().removesuffix(".git"))
        )
    except Repository.DoesNotExist:
        raise NotFound from None
    require_role(caller, repository, needed)
    if needed is Role.WRITE:
        require_unarchived(repository)
    return repository


def readable_by(caller: Caller) -> QuerySet[Repository]:
    public = Q(is_private=False)
    if caller.user is None or not caller.has_scope(Scope.READ, caller.only_repository):
        return _existing().filter(public)
    private = Q(is_private=True)
    if not caller.user.is_admin:
        private &= _given(caller.user, Role.READ)
    if caller.only_repository:
        private &= Q(pk=caller.only_repository)
    return _existing().filter(public | private)


def shared_with(user: User) -> QuerySet[Repository]:
    """The repositories in which a user has been given a role."""
    return _existing().filter(_given(user, Role.READ))


def administered_by(user: User) -> QuerySet[Repository]:
    """The repositories in which a user has been given the admin role."""
    return _existing().filter(_given(user, Role.ADMIN))


def owners_open_to(user: User) -> QuerySet[Owner]:
    """The namespaces in which a user may make a repository."""
    return Owner.objects.filter(Q(pk=user.pk) | Q(pk__in=owned_organizations(user).values("pk")))


def _existing() -> QuerySet[Repository]:
    return Repository.objects.select_related("owner").filter(deleted_at=None)


def _given(user: User, at_least: Role) -> Q:
    """The rule of `_granted`, for many repositories at once."""
    enough = [role.name.lower() for role in Role if role >= at_least]
    memberships = user.memberships.filter(
        Q(is_owner=True) | Q(organization__base_permission__in=enough)
    )
    return (
        Q(owner=user.pk)
        | Q(owner__in=memberships.values("organization"))
        | Q(pk__in=user.collaborations.filter(role__gte=at_least).values("repository"))
        | Q(pk__in=_team_grants(user).filter(role__gte=at_least).values("repository"))
    )


def _granted(user: User | None, repository: Repository) -> int:
    if user is None:
        return Role.NONE
    if user.is_admin or user.pk == repository.owner_id:
        return Role.ADMIN
    roles = list(repository.collaborators.filter(user=user).values_list("role", flat=True))
    if repository.owner.kind == Owner.Kind.ORGANIZATION:
        memberships = user.memberships.filter(organization=repository.owner_id)
        for is_owner, base in memberships.values_list("is_owner", "organization__base_permission"):
            if is_owner:
                return Role.ADMIN
            roles.append(Role[base.upper()])
            roles += _team_grants(user).filter(repository=repository).values_list("role", flat=True)
    return max(roles, default=Role.NONE)


def _team_grants(user: User) -> QuerySet[TeamGrant]:
    return TeamGrant.objects.filter(team__members__membership__user=user)
