"""Lists of repositories, and of those who have a role in one."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from django.db.models import F, Func, IntegerField, OuterRef, Prefetch, Q, QuerySet, Subquery

from forge.accounts.callers import Caller
from forge.accounts.models import Organization, Owner, Scope, Team, User
from forge.accounts.organizations.queries import memberships_seen_by
from forge.accounts.profiles import find_user
from repos.repositories.access import (
    people_in,
    readable_by,
    require_role,
    role_of,
    shared_with,
    teams_open_to,
)
from repos.repositories.models import Collaborator, Repository, Role, TeamGrant
from repos.repositories.team_roles import grants_to

AFFILIATIONS = ("owner", "collaborator", "organization_member")


def affiliated(caller: Caller, affiliations: Iterable[str] = AFFILIATIONS) -> QuerySet[Repository]:
    """Those in which the caller has been given a role, in one of these ways."""
    user = caller.require()
    ways = {
        "owner": Q(owner=user.pk),
        "collaborator": Q(pk__in=user.collaborations.values("repository")),
        "organization_member": Q(owner__in=user.memberships.values("organization")),
    }
    return _in_any_way(caller, ways, affiliations).filter(pk__in=shared_with(user).values("pk"))


def affiliated_with(
    caller: Caller, owner: Owner, affiliations: Iterable[str]
) -> QuerySet[Repository]:
    """Of what someone else does not own, only public repositories are shown."""
    if caller.user and caller.user.pk == owner.pk:
        return affiliated(caller, affiliations)
    collaborations = Collaborator.objects.filter(user=owner.pk).values("repository")
    organizations = memberships_seen_by(caller).filter(user=owner.pk).values("organization")
    ways = {
        "owner": Q(owner=owner.pk),
        "collaborator": Q(is_private=False, pk__in=collaborations),
        "organization_member": Q(is_private=False, owner__in=organizations),
    }
    return _in_any_way(caller, ways, affiliations)


def _in_any_way(caller: Caller, ways: dict[str, Q], names: Iterable[str]) -> QuerySet[Repository]:
    return readable_by(caller).filter(Q(*map(ways.__getitem__, names), pk__in=[], _connector=Q.OR))


def repositories_of(
    caller: Caller, owner: Owner, *, with_collaborations: bool = False
) -> QuerySet[Repository]:
    """Only collaborations in public repositories are shown."""
    theirs = Q(owner=owner)
    if with_collaborations:
        theirs |= Q(
            is_private=False, pk__in=Collaborator.objects.filter(user=owner.pk).values("repository")
        )
    return readable_by(caller).filter(theirs)


def forks_of(caller: Caller, parent: Repository) -> QuerySet[Repository]:
    return readable_by(caller).filter(parent=parent)


def with_fork_counts(caller: Caller, rows: QuerySet[Repository]) -> QuerySet[Repository]:
    """Also load what else a list shows of each: its owner and its topics."""
    forks = readable_by(caller).filter(parent=OuterRef("pk"))
    count = forks.values(count=Func("pk", function="COUNT", output_field=IntegerField()))
    topics = Prefetch("topics", to_attr="listed_topics")
    rows = rows.select_related("owner__user").prefetch_related(topics)
    return rows.annotate(fork_count=Subquery(count))


def granted_to(caller: Caller, team: Team) -> QuerySet[Repository]:
    """The team's repositories that the caller may read, with the team's role as `team_role`."""
    grants = grants_to(team)
    role = Subquery(grants.filter(repository=OuterRef("pk")).values("role")[:1])
    rows = readable_by(caller).filter(pk__in=grants.values("repository"))
    return rows.annotate(team_role=role).order_by("pk")


def collaborators_of(
    caller: Caller, repository: Repository, affiliation: str = "all", at_least: Role = Role.READ
) -> QuerySet[User]:
    """Each has their highest role as `granted`. `affiliation` is all, direct or outside."""
    _require_can_see_roles(caller, repository)
    direct = Q(pk__in=repository.collaborators.values("user"))
    affiliations = {
        "all": Q(),
        "direct": direct | Q(pk=repository.owner_id),
        "outside": direct & ~Q(memberships__organization=repository.owner_id),
    }
    return (
        people_in(repository)
        .filter(affiliations[affiliation], Q(granted__gte=at_least))
        .order_by("pk")
    )


class Source(NamedTuple):
    """One way in which someone has a role in a repository of this organisation."""

    organization: Organization
    giver: Organization | Team | Repository
    role: Role


def sources_of_role(
    repository: Repository, organization: Organization, user_ids: Collection[int]
) -> dict[int, list[Source]]:
    """By user. It checks no access."""
    found = defaultdict(list)
    for member in organization.members.filter(user__in=user_ids):
        if role := Role.ADMIN if member.is_owner else Role[organization.base_permission.upper()]:
            found[member.user_id].append(Source(organization, organization, role))
    grants = repository.team_grants.annotate(user_id=F("team__members__membership__user"))
    for grant in grants.filter(user_id__in=user_ids).select_related("team").order_by("team"):
        found[grant.user_id].append(Source(organization, grant.team, Role(grant.role)))
    for direct in repository.collaborators.filter(user__in=user_ids):
        found[direct.user_id].append(Source(organization, repository, Role(direct.role)))
    return found


def role_of_user(caller: Caller, repository: Repository, login: str) -> tuple[User, Role]:
    _require_can_see_roles(caller, repository)
    user = find_user(login)
    return user, role_of(Caller(user), repository) if user.is_active else Role.NONE


def team_grants_of(caller: Caller, repository: Repository) -> QuerySet[TeamGrant]:
    _require_can_see_roles(caller, repository)
    grants = repository.team_grants.filter(team__in=teams_open_to(caller, repository))
    return grants.select_related("team__organization", "team__parent").order_by("team__slug")


def _require_can_see_roles(caller: Caller, repository: Repository) -> None:
    """Those who may push may see who else has a role, also with a token that only reads."""
    caller.require(Scope.READ, repository.pk)
    require_role(caller.with_every_scope(), repository, Role.WRITE)
