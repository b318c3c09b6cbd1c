from typing import Any

from django import template
from django.conf import settings

from forge.accounts.directory.groups import groups_of_team
from forge.accounts.directory.models import ProvisionedGroup
from forge.accounts.models import Team
from forge.http.authentication import caller_of

register = template.Library()


@register.inclusion_tag("directory/groups_of_team.html", takes_context=True)
def team_groups(context: template.RequestContext, team: Team, standing: str) -> dict[str, Any]:
    groups = groups_of_team(team)
    is_shown = groups or settings.FORGE_OIDC_ISSUER or ProvisionedGroup.objects.exists()
    may_edit = standing == "owner" and (groups or caller_of(context.request).is_admin)
    return {
        "team": team,
        "groups": groups,
        "standing": standing,
        "is_shown": is_shown,
        "may_edit": may_edit,
    }
