"""Teams and administrators that follow the provider's groups.

A person is in the groups that their last sign-in claimed, and in those that SCIM has put them in.
Locks are taken in this order: a provisioned row, users, their claims, organisations.
"""

from collections.abc import Collection, Iterable
from contextlib import suppress

from django.conf import settings
from django.db import transaction
from django.db.models import Q

from forge.accounts import audit
from forge.accounts.administration import lock_with_administrators, set_administrator
from forge.accounts.callers import Caller
from forge.accounts.directory.models import (
    MAX_NAME_LENGTH,
    GroupsClaim,
    JoinedByGroup,
    ProvisionedGroup,
    TeamGroup,
    group_key,
)
from forge.accounts.models import Organization, Team, TeamMember, User, lock_owner
from forge.accounts.names import UNSTORABLE
from forge.accounts.organizations.access import lock_for_owner
from forge.accounts.organizations.members import add_member, remove_member
from forge.accounts.organizations.teams import add_to_team, remove_from_team
from forge.errors import Forbidden, Invalid, NotFound

MAX_GROUPS_OF_TEAM = 50


def are_groups_used() -> bool:
    return bool(settings.FORGE_OIDC_ADMIN_GROUP) or TeamGroup.objects.exists()


def groups_of_team(team: Team) -> list[str]:
    return sorted(team.groups.values_list("key", flat=True))


@transaction.atomic
def map_groups(caller: Caller, team: Team, names: Iterable[str]) -> None:
    """Groups that SCIM keeps take effect at once, and others as people sign in.

    Anyone may own an organisation, so an owner may only take groups away.
    """
    keys = _clean_keys(names)
    if not lock_for_owner(caller, team.organization).teams.filter(pk=team.pk).exists():
        raise NotFound("This team has just been deleted.")
    before = set(groups_of_team(team))
    if keys == before:
        return
    if keys - before and not caller.renewed().is_admin:
        raise Forbidden(
            "Only an administrator of the site may add a group, since the team would show who is "
            "in it. Ask one to."
        )
    team.groups.exclude(key__in=keys).delete()
    TeamGroup.objects.bulk_create(TeamGroup(team=team, key=key) for key in keys - before)
    audit.record("team.update_groups", team, actor=caller.user, groups=", ".join(sorted(keys)))
    changed = [each for each in ProvisionedGroup.objects.all() if each.keys & (keys ^ before)]
    # It goes on even if it takes the caller's own membership.
    system = Caller.system(caller.user)
    for user in User.objects.filter(provisioned__groups__in=changed).distinct().order_by("pk"):
        _follow_teams(system, user, _keys_of(user), _mapped(Q(team=team)))


@transaction.atomic
def follow_claim(user: User, names: Iterable[str], *, is_complete: bool) -> None:
    """Apply a sign-in's groups. A list that the provider has cut short only adds."""
    caller, keys = Caller.system(user), {group_key(name) for name in names}
    if settings.FORGE_OIDC_ADMIN_GROUP:
        lock_with_administrators(user)
    if is_complete:
        GroupsClaim.objects.update_or_create(user=user, defaults={"keys": sorted(keys)})
        keys = _keys_of(user)
    _follow_administrators(caller, user, keys, may_remove=is_complete)
    mapped = _mapped(Q())
    theirs = _direct_teams(user)
    affected = {team: own for team, own in mapped.items() if own & keys or team.pk in theirs}
    _lock_organizations(affected)
    # SCIM, or an owner, may have changed something before the locks were had.
    keys = _keys_of(user) if is_complete else keys
    _follow_teams(caller, user, keys, _mapped(Q(team__in=affected)), may_remove=is_complete)


def follow_groups(caller: Caller, changed: Collection[str], users: Collection[User]) -> None:
    """Call this in the transaction in which SCIM has changed these users' places in some groups."""
    caller = Caller.system(caller.user)
    is_about_administrators = group_key(settings.FORGE_OIDC_ADMIN_GROUP) in changed
    if is_about_administrators:
        lock_with_administrators(*users)
    for claim in GroupsClaim.objects.filter(user__in=users).order_by("pk"):
        # SCIM's word is the later one.
        if not set(claim.keys).isdisjoint(changed):
            claim.keys = [key for key in claim.keys if key not in changed]
            claim.save(update_fields=["keys"])
    if is_about_administrators:
        # Those who come in go first, so that the last administrator can be replaced.
        for user in sorted(users, key=lambda user: user.is_admin):
            _follow_administrators(caller, user, _keys_of(user))
    of_changed = Q(team__in=TeamGroup.objects.filter(key__in=changed).values("team"))
    _lock_organizations(_mapped(of_changed))
    if mapped := _mapped(of_changed):
        for user in users:
            _follow_teams(caller, user, _keys_of(user), mapped)


def _follow_administrators(
    caller: Caller, user: User, keys: set[str], *, may_remove: bool = True
) -> None:
    if group := group_key(settings.FORGE_OIDC_ADMIN_GROUP):
        is_admin = group in keys
        if is_admin != user.is_admin and (is_admin or may_remove):
            with suppress(Forbidden):  # The last administrator stays one.
                set_administrator(caller, user, is_admin=is_admin)


def _follow_teams(
    caller: Caller,
    user: User,
    keys: set[str],
    mapped: dict[Team, set[str]],
    *,
    may_remove: bool = True,
) -> None:
    theirs, left = _direct_teams(user), set()
    for team, own in mapped.items():
        if own & keys and team.pk not in theirs:
            if not user.memberships.filter(organization=team.organization).exists():
                joined = add_member(caller, team.organization, user, is_by_group=True)
                JoinedByGroup.objects.create(membership=joined)
            add_to_team(caller, team, user)
        elif may_remove and not own & keys and team.pk in theirs:
            remove_from_team(caller, team, user)
            left.add(team.organization_id)
    idle = user.memberships.filter(
        organization__in=left, by_group__isnull=False, is_owner=False, team_members=None
    )
    for membership in idle.select_related("organization"):
        remove_member(caller, membership.organization, user, is_by_group=True)


def _keys_of(user: User) -> set[str]:
    claimed = GroupsClaim.objects.filter(user=user).values_list("keys", flat=True).first()
    provisioned = ProvisionedGroup.objects.filter(members__user=user)
    return set(claimed or ()).union(*(group.keys for group in provisioned))


def _mapped(which: Q) -> dict[Team, set[str]]:
    mapped: dict[Team, set[str]] = {}
    for each in TeamGroup.objects.filter(which).select_related("team__organization"):
        mapped.setdefault(each.team, set()).add(each.key)
    return mapped


def _direct_teams(user: User) -> set[int]:
    direct = TeamMember.objects.filter(membership__user=user, is_inherited=False)
    return set(direct.values_list("team", flat=True))


def _lock_organizations(teams: Iterable[Team]) -> None:
    ids = {team.organization_id for team in teams}
    for organization in Organization.objects.filter(pk__in=ids).order_by("pk"):
        lock_owner(organization)


def _clean_keys(names: Iterable[str]) -> set[str]:
    keys = {group_key(name) for name in names} - {""}
    if len(keys) > MAX_GROUPS_OF_TEAM:
        raise Invalid("groups", f"A team follows at most {MAX_GROUPS_OF_TEAM} groups.")
    if any(len(key) > MAX_NAME_LENGTH or UNSTORABLE.search(key) for key in keys):
        message = f"Give one group on each line, in at most {MAX_NAME_LENGTH} printable characters."
        raise Invalid("groups", message)
    return keys
