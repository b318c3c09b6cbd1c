"""Organisations, their members and their teams. These are what other apps need of them."""

from forge.accounts.organizations.access import (
    find_organization,
    find_team,
    manages,
    organization_for_member,
    organization_for_owner,
    owned_organizations,
)
from forge.accounts.organizations.members import add_member
from forge.accounts.organizations.teams import add_to_team

__all__ = [
    "add_member",
    "add_to_team",
    "find_organization",
    "find_team",
    "manages",
    "organization_for_member",
    "organization_for_owner",
    "owned_organizations",
]
