"""A sign-in's groups decide who is in a team, and who administers the site."""

from forge.accounts.directory.groups import groups_of_team, map_groups
from forge.accounts.models import User
from forge.accounts.organizations import add_member, add_to_team
from forge.accounts.organizations.teams import create_team
from forge.invitations.actions import invite
from repos.repositories.actions import create_repository
from tests.support.accounts import actions_on, is_signed_in
from tests.support.people import Client
from tests.support.provider import QUIRKS


def test_an_administrator_adds_groups_and_an_owner_only_removes_them(
    site, administrator, owner, teammate, team
):
    add_member(owner.caller, team.organization, teammate.user)
    page = team.get_absolute_url()
    assert "Edit groups" in owner.pages.get(page).text
    refused = owner.pages.submit(f"{page}/groups", {"groups": f"{team.group}\nboard"})
    assert "may add a group, since" in refused.text
    assert groups_of_team(team) == [team.group.lower()]
    administrator.pages.submit(f"{page}/groups", {"groups": " Site Crew \r\n\r\n/ops\nOPS"})
    assert groups_of_team(team) == ["ops", "site crew"]
    assert "<code>site crew</code>" in teammate.pages.get(page).text
    assert teammate.pages.submit(f"{page}/groups", {"groups": "x"}, page).status_code == 403
    refused = owner.pages.submit(f"{page}/groups", {"groups": "x" * 256})
    assert "at most 255" in refused.text
    assert groups_of_team(team) == ["ops", "site crew"]
    assert actions_on(team)[-1] == "team.update_groups"
    owner.pages.submit(f"{page}/groups", {"groups": "ops"})
    assert groups_of_team(team) == ["ops"]
    owner.pages.submit(f"{page}/groups", {"groups": ""})
    assert "Edit groups" not in owner.pages.get(page).text
    assert "Edit groups" in administrator.pages.get(page).text


def test_a_sign_in_adds_and_removes(site, provider, owner, teammate, team):
    repository = create_repository(owner.caller, team.organization, "plans", is_private=True)
    repository.team_grants.create(team=team, role=10)

    def reads_after(**claims):
        provider.sign_in(Client(), teammate.user.email, **claims)
        return teammate.api.get(f"/repos/{repository}").status_code == 200

    provider.quirks = QUIRKS["entra"]
    assert not reads_after(groups=["others"])
    assert reads_after(groups=["others", team.group.upper()])
    assert reads_after(_claim_names={"groups": "src1"})
    assert reads_after(hasgroups=True)
    assert not reads_after()
    assert not teammate.user.memberships.exists()
    assert reads_after(groups=team.group, _claim_names={"groups": "src1"})


def test_what_no_group_gave_stays(site, provider, owner, teammate, team):
    by_hand = create_team(owner.caller, team.organization, name="by hand")
    add_member(owner.caller, team.organization, teammate.user, teams=[team])
    provider.sign_in(Client(), teammate.user.email)
    assert not team.members.exists()
    assert teammate.user.memberships.exists()

    add_to_team(owner.caller, by_hand, teammate.user)
    provider.sign_in(Client(), teammate.user.email, groups=[team.group])
    map_groups(owner.caller, team, [])
    provider.sign_in(Client(), teammate.user.email)
    assert team.members.count() == by_hand.members.count() == 1


def test_a_group_makes_administrators(site, provider, administrator, teammate):
    def is_admin_after(**claims):
        provider.sign_in(Client(), teammate.user.email, **claims)
        return User.objects.get(pk=teammate.user.pk).is_admin

    provider.quirks = QUIRKS["okta"]
    assert is_admin_after(groups=["forge admins"])
    assert is_admin_after(hasgroups=True)
    assert not is_admin_after(groups=["Everyone"])
    assert {"user.promote", "user.demote"} <= set(actions_on(teammate.login))


def test_a_group_takes_no_role_or_invitation_that_a_person_gave(
    site, provider, owner, teammate, team
):
    repository = create_repository(owner.caller, team.organization, "plans", is_private=True)
    repository.collaborators.create(user=teammate.user)
    _, link = invite(owner.caller, teammate.user, organization=team.organization, is_owner=True)
    for groups in ([team.group], []):
        provider.sign_in(Client(), teammate.user.email, groups=groups)
    assert teammate.api.get(f"/repos/{repository}").status_code == 200
    teammate.pages.submit(link)
    assert teammate.user.memberships.get().is_owner


def test_a_site_that_uses_no_group_ignores_the_claim(servers, provider, owner, anonymous):
    servers.get(**provider.settings)
    provider.sign_in(anonymous, owner.user.email, groups=[{"id": 1}])
    assert is_signed_in(anonymous)
