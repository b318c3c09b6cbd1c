"""What a caller may do in a repository. Nothing else answers that question."""

from collections.abc import Callable
from functools import partial

from django.conf import settings
from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, Value, When
from django.utils import timezone

from forge.accounts.callers import NOT_PERMITTED, Caller
from forge.accounts.models import Membership, Owner, Scope, Team, User
from forge.accounts.names import current_login
from forge.accounts.organizations.access import manages
from forge.db.prepared import first, prepared, prepared_models
from forge.errors import Conflict, Forbidden, NotFound, Unauthenticated
from repos.repositories.models import (
    RESTORABLE_FOR,
    Collaborator,
    Repository,
    Role,
    TeamGrant,
    lock_repository,
)

SCOPE_FOR = {
    Role.READ: Scope.READ,
    Role.TRIAGE: Scope.WRITE,
    Role.WRITE: Scope.WRITE,
    Role.MAINTAIN: Scope.ADMIN,
    Role.ADMIN: Scope.ADMIN,
}


class StillImporting(Conflict):
    """Only its administrators are told this. To everyone else the repository is not there."""

    def __init__(self, repository: Repository) -> None:
        page = f"{settings.FORGE_URL}/{repository}"
        super().__init__(f"The import of {repository} has not finished. Follow it at {page}")
        self.repository = repository


def role_of(caller: Caller, repository: Repository) -> Role:
    """The account's role, cut down to what its token allows."""
    return _cut_down(_granted(caller, repository), caller, repository)


def with_roles(caller: Caller, repositories: QuerySet[Repository]) -> QuerySet[Repository]:
    """Let `listed_role` answer for each of these without a query."""
    user = caller.user
    if caller.has_own_role:
        own = When(pk=caller.only_repository, then=Role.WRITE.value)
        return repositories.annotate(granted=Case(own, default=Role.NONE.value))
    if user is None or caller.is_admin:
        return repositories.annotate(
            granted=Value(int(Role.ADMIN if caller.is_admin else Role.NONE))
        )
    return repositories.annotate(granted=_highest(lambda role: _given(user, role)))


def listed_role(caller: Caller, repository: Repository) -> Role:
    return _cut_down(vars(repository)["granted"], caller, repository)


def role_holders(repository: Repository, at_least: Role = Role.READ) -> QuerySet[User]:
    """Those who have been given a role."""
    return User.objects.filter(_holders(repository.pk, repository.owner_id, at_least))


def readers_of(repository: Repository) -> QuerySet[User]:
    if repository.deleted_at or repository.is_importing:
        return User.objects.none()
    return _readers(repository.pk, repository.owner_id, repository.is_private)


def people_who_read(repository: Repository, among: list[int]) -> list[int]:
    """The ids of those of `readers_of` who are no bots, in order."""
    if repository.deleted_at or repository.is_importing:
        return []
    return _people_among(repository.pk, repository.owner_id, repository.is_private, among)


def people_in(repository: Repository) -> QuerySet[User]:
    """Those who have been given a role, each with the highest as `granted`."""
    holders = partial(_holders, repository.pk, repository.owner_id)
    return role_holders(repository).annotate(
        granted=_highest(lambda role: Q(is_admin=True) | holders(role))
    )


def has_role(user: str, repository: str, at_least: Role) -> Q:
    """The rule of `_granted`, for rows that lead to a user and a repository by these fields."""
    who, where, owner = OuterRef(user), OuterRef(repository), f"{repository}__owner"
    enough = {"repository": where, "role__gte": at_least}
    return (
        Q((f"{user}__is_admin", True))
        | Q((owner, F(f"{user}__pk")))
        | Q(Exists(_memberships(at_least).filter(user=who, organization=OuterRef(owner))))
        | Q(Exists(Collaborator.objects.filter(user=who, **enough)))
        | Q(Exists(TeamGrant.objects.filter(team__members__membership__user=who, **enough)))
    )


def require_role(caller: Caller, repository: Repository, needed: Role) -> None:
    role = role_of(caller, repository)
    if role >= needed:
        return
    if caller.has_own_role and caller.only_repository == repository.pk:
        raise Forbidden(NOT_PERMITTED if caller.is_job else "This deploy key is read-only.")
    if role is Role.NONE:
        raise NotFound
    if caller.user is None:
        raise Unauthenticated
    if _granted(caller, repository) >= needed:
        caller.require(SCOPE_FOR[needed], repository.pk)
    raise Forbidden(f"{caller.user} has no {needed.label.lower()} access to {repository}.")


def lock_for(caller: Caller, repository: Repository, needed: Role) -> Repository:
    """Begin a write: lock the row, check the caller's role as it is now, and return the row.

    A door has checked before, but the caller may have lost the role, or the token, since then.
    """
    locked = lock_repository(repository)
    if locked.owner_id == repository.owner_id:
        locked.owner = repository.owner  # Every other writer waits while a query is made here.
    try:
        require_role(caller.renewed(), locked, needed)
    except NotFound:
        raise NotFound(f"{caller.user} no longer has access to {repository}.") from None
    return locked


def lock_for_writing(
    caller: Caller, repository: Repository, needed: Role = Role.WRITE
) -> Repository:
    """As `lock_for`, for a write that an archived repository refuses."""
    locked = lock_for(caller, repository, needed)
    require_unarchived(locked)
    return locked


def require_writable(caller: Caller, repository: Repository) -> None:
    """For the work that comes before a write's lock, such as storing objects."""
    require_role(caller, repository, Role.WRITE)
    require_unarchived(repository)
    require_unmirrored(repository)


def require_unmirrored(repository: Repository) -> None:
    if repository.mirror_url:
        raise Forbidden(
            f"{repository} is a mirror of {repository.mirror_url}, and so is read-only. "
            "Change it there, or turn it into an ordinary repository in its settings."
        )


def require_unarchived(repository: Repository) -> None:
    if repository.archived_at:
        raise Forbidden(f"{repository} is archived, and so is read-only.")


def repository_for(caller: Caller, owner: str, name: str, needed: Role = Role.READ) -> Repository:
    """Asking for the write role is asking to write, which an archived repository refuses.

    A name that no repository has leads to the one that had it last.
    """
    owner, name = owner.lower(), name.lower().removesuffix(".git")
    repository = first(_named(owner, name) or _once_named(owner, name))
    if repository is None:
        raise NotFound
    if repository.is_importing:
        is_told = role_of(caller, repository) and _granted(caller, repository) >= Role.ADMIN
        raise StillImporting(repository) if is_told else NotFound
    require_role(caller, repository, needed)
    if needed is Role.WRITE:
        require_unarchived(repository)
    return repository


def readable_by(caller: Caller) -> QuerySet[Repository]:
    if caller.is_system:
        return _existing()
    public = Q(is_private=False)
    if caller.user is None or not caller.has_scope(Scope.READ, caller.only_repository):
        return _existing().filter(public)
    private = Q(is_private=True)
    if not (caller.is_admin or caller.has_own_role):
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


def importing_for(user: User) -> QuerySet[Repository]:
    """Those that the user would administer, were their imports finished."""
    return _undeleted().filter(_given(user, Role.ADMIN), is_importing=True)


def owners_open_to(user: User) -> QuerySet[Owner]:
    """The namespaces in which a user may make a repository."""
    allowed = Q(is_owner=True) | Q(organization__members_can_create_repositories=True)
    theirs = user.memberships.filter(allowed).values("organization")
    return Owner.objects.filter(Q(pk=user.pk) | Q(pk__in=theirs))


def controls(caller: Caller, owner: Owner) -> bool:
    """Whether it administers every repository of this namespace, and may take them out."""
    return caller.require().pk == owner.pk or manages(caller, owner.pk)


def can_create(caller: Caller, owner: Owner) -> bool:
    """Whether it may put repositories into this namespace."""
    return caller.is_admin or owners_open_to(caller.require()).filter(pk=owner.pk).exists()


def require_can_create(caller: Caller, owner: Owner) -> None:
    caller.require(Scope.WRITE)
    if not can_create(caller, owner):
        raise Forbidden(f"Only an owner of {owner} may make a repository in it.")


def teams_open_to(caller: Caller, repository: Repository) -> QuerySet[Team]:
    """The teams that it can name here. Someone from outside the organisation knows of none."""
    teams = Team.objects.filter(organization=repository.owner_id).select_related("organization")
    return teams if caller.is_admin else teams.filter(organization__members__user=caller.require())


def restorable() -> QuerySet[Repository]:
    return Repository.objects.filter(
        deleted_at__gt=timezone.now() - RESTORABLE_FOR, is_purging=False
    )


def restorable_by(user: User) -> QuerySet[Repository]:
    return restorable().select_related("owner").filter(_given(user, Role.ADMIN))


def _cut_down(granted: int, caller: Caller, repository: Repository) -> Role:
    allowed = (role for role in SCOPE_FOR if caller.has_scope(SCOPE_FOR[role], repository.pk))
    role = min(granted, max(allowed, default=0))
    return Role(role if repository.is_private else max(role, Role.READ))


def _highest(holds: Callable[[Role], Q]) -> Case:
    roles = sorted(SCOPE_FOR, reverse=True)
    return Case(*(When(holds(role), then=role.value) for role in roles), default=Role.NONE.value)


def _existing() -> QuerySet[Repository]:
    return _undeleted().filter(is_importing=False)


def _undeleted() -> QuerySet[Repository]:
    return Repository.objects.select_related("owner").filter(deleted_at=None)


@prepared_models("owner", "owner__user")
def _named(owner: str, name: str) -> QuerySet[Repository]:
    return _undeleted().filter(owner__login__lower=owner, name__lower=name)


def _once_named(owner: str, name: str) -> list[Repository]:
    """Its owner may have been renamed, or it may have been renamed or transferred, or both."""
    login, rows = current_login(owner), _undeleted().select_related("owner__user")
    moved = rows.filter(former_names__owner__login__lower=login, former_names__name=name)
    return list(rows.filter(owner__login__lower=login, name__lower=name)) or list(
        moved.filter(is_importing=False)
    )


def _given(user: User, at_least: Role) -> Q:
    """The rule of `_granted`, for many repositories at once."""
    memberships = _memberships(at_least).filter(user=user)
    return (
        Q(owner=user.pk)
        | Q(owner__in=memberships.values("organization"))
        | Q(pk__in=user.collaborations.filter(role__gte=at_least).values("repository"))
        | Q(pk__in=_team_grants(user.pk).filter(role__gte=at_least).values("repository"))
    )


def _readers(repository_id: int, owner_id: int, is_private: bool) -> QuerySet[User]:
    active = User.objects.filter(is_active=True)
    if not is_private:
        return active
    return active.filter(Q(is_admin=True) | _holders(repository_id, owner_id, Role.READ))


@prepared
def _people_among(
    repository_id: int, owner_id: int, is_private: bool, ids: list[int]
) -> QuerySet[User, int]:
    people = _readers(repository_id, owner_id, is_private).filter(is_bot=False, id__in=ids)
    return people.order_by("pk").values_list("pk", flat=True)


def _holders(repository_id: int, owner_id: int, at_least: Role) -> Q:
    """The rule of `_granted`, for many users at once."""
    grants = TeamGrant.objects.filter(repository=repository_id, role__gte=at_least)
    direct = Collaborator.objects.filter(repository=repository_id, role__gte=at_least)
    return (
        Q(pk=owner_id)
        | Q(pk__in=_memberships(at_least).filter(organization=owner_id).values("user"))
        | Q(pk__in=direct.values("user"))
        | Q(pk__in=grants.values("team__members__membership__user"))
    )


def _memberships(at_least: Role) -> QuerySet[Membership]:
    enough = [role.name.lower() for role in Role if role >= at_least]
    return Membership.objects.filter(Q(is_owner=True) | Q(organization__base_permission__in=enough))


def _granted(caller: Caller, repository: Repository) -> int:
    if caller.is_admin:
        return Role.ADMIN
    if caller.has_own_role:
        return Role.WRITE if caller.only_repository == repository.pk else Role.NONE
    if (user := caller.user) is None:
        return Role.NONE
    if user.pk == repository.owner_id:
        return Role.ADMIN
    roles = _direct_roles(user.pk, repository.pk)
    if repository.owner.kind == Owner.Kind.ORGANIZATION:
        for is_owner, base in _standing(user.pk, repository.owner_id):
            if is_owner:
                return Role.ADMIN
            roles.append(Role[base.upper()])
            roles += _team_roles(user.pk, repository.pk)
    return max(roles, default=Role.NONE)


@prepared
def _direct_roles(user_id: int, repository_id: int) -> QuerySet[Collaborator, int]:
    direct = Collaborator.objects.filter(user=user_id, repository=repository_id)
    return direct.values_list("role", flat=True)


@prepared
def _standing(user_id: int, organization_id: int) -> QuerySet[Membership, tuple[bool, str]]:
    memberships = Membership.objects.filter(user=user_id, organization=organization_id)
    return memberships.values_list("is_owner", "organization__base_permission")


@prepared
def _team_roles(user_id: int, repository_id: int) -> QuerySet[TeamGrant, int]:
    return _team_grants(user_id).filter(repository=repository_id).values_list("role", flat=True)


def _team_grants(user_id: int) -> QuerySet[TeamGrant]:
    return TeamGrant.objects.filter(team__members__membership__user=user_id)
