from urllib.parse import quote

from api.representations.common import JSON, api_url, node_id, page_url, timestamp
from api.representations.owners import full_organization, simple_organization, simple_owner
from forge.accounts.models import Membership, Team

ROLES = {True: "admin", False: "member"}


def simple_team(team: Team) -> JSON:
    path = f"orgs/{team.organization}/teams/{quote(team.slug)}"
    return {
        "id": team.pk,
        "node_id": node_id("Team", team.pk),
        "name": team.name,
        "slug": team.slug,
        "description": team.description or None,
        "privacy": "closed",  # GitHub's word for a team that every member can see.
        "notification_setting": "notifications_enabled",
        "permission": "pull",
        "parent": None,
        "type": "organization",
        "organization_id": team.organization_id,
        "url": api_url(path),
        "html_url": page_url(path),
        "members_url": api_url(f"{path}/members{{/member}}"),
        "repositories_url": api_url(f"{path}/repos"),
    }


def full_team(team: Team) -> JSON:
    return {
        **simple_team(team),
        "members_count": team.members.count(),
        "repos_count": team.grants.filter(repository__deleted_at=None).count(),
        "organization": full_organization(team.organization),
        "created_at": timestamp(team.created_at),
        "updated_at": timestamp(team.updated_at),
    }


def membership_body(membership: Membership) -> JSON:
    url = api_url(f"orgs/{membership.organization}")
    return {
        "url": f"{url}/memberships/{membership.user}",
        "state": "active",
        "role": ROLES[membership.is_owner],
        "organization_url": url,
        "organization": simple_organization(membership.organization),
        "user": simple_owner(membership.user),
    }


def team_membership_body(team: Team, membership: Membership) -> JSON:
    """The organisation's owners maintain every team."""
    return {
        "url": f"{simple_team(team)['url']}/memberships/{membership.user}",
        "role": "maintainer" if membership.is_owner else "member",
        "state": "active",
    }
