"""A second site imports a repository's settings, and the two are compared through the API."""

import httpx
import pytest

from repos.repositories.actions import create_repository
from tests.imports.test_from_another_forge import END_LEASES
from tests.support.github_mock import Relay
from tests.support.imported_settings import furnish_settings, public_key, settings_through
from tests.support.importing import ok
from tests.support.organizations import organization_of
from tests.support.people import PASSWORD
from tests.support.programs import wait_until
from tests.support.pulls import open_pull
from tests.support.server import forge

PEOPLE = f"""
from forge.accounts.actions import create_organization, create_user
from forge.accounts.callers import Caller
from forge.accounts.organizations.members import add_member
mover, member, _ = (
    create_user(Caller.system(), name, email=name + "@example.com", password="{PASSWORD}",
                is_admin=name == "mover")
    for name in ("mover", "member", "outsider")
)
add_member(Caller(mover), create_organization("moved", owner=mover, base_permission="read"), member)
from forge.accounts.models import Scope
from forge.accounts.tokens import create_token
print(create_token(Caller.system(), mover, name="test", scopes=Scope.values, days=1))
"""


@pytest.mark.both_databases("crashes")
def test_every_setting_arrives_on_another_site_and_catches_up_through_a_kill(
    server, owner, teammate, stranger, receiver, migrated_site, serve_new_site
):
    def send(method, path, **fields):
        return ok(owner.api.request(method, f"/repos/{source}{path}", json=fields or None))

    def compare():
        wait_until(lambda: ok(api.get("/repos/moved/it/import"))["status"] != "importing")
        theirs = settings_through(owner.api, source, names)
        assert all(theirs.values())
        assert settings_through(api, "moved/it") == theirs
        counts = ok(api.get("/repos/moved/it/import"))["counts"]
        assert all(row["source"] == row["forge"] for row in counts), counts
        assert ok(api.get("/repos/moved/it/import/left_behind")) == []

    def client_of(site):
        headers = {"Authorization": f"token {token}"}
        return httpx.Client(base_url=f"{site.url}/api/v3", headers=headers, verify=False)

    source = create_repository(
        owner.caller, organization_of(owner, teammate), "it", is_private=True
    )
    work = owner.init(source)
    work.push_commit({"README.md": "It\n"})
    people = {"collaborator": stranger.login, "member": teammate.login}
    furnish_settings(owner.api, source, hook_url=receiver.url, **people)
    open_pull(owner, source, work, "topic")
    send("POST", "/pulls/1/requested_reviewers", team_reviewers=["release-crew"])
    token = forge("shell", "-c", PEOPLE, **migrated_site).stdout.split()[-1]
    site = serve_new_site()
    names = {owner.login: "mover", teammate.login: "member", stranger.login: "outsider"}
    credentials = {"vcs_password": owner.token}

    with Relay(server.url, per_page=None) as relay:
        with client_of(site) as api:
            asked = {"vcs_url": f"{relay.url}/{source}", "kind": "github", "users": names}
            ok(api.post("/orgs/moved/imports", json=asked | credentials))
            compare()
            teams = ok(api.get("/repos/moved/it/pulls/1"))["requested_teams"]
            assert [team["slug"] for team in teams] == ["release-crew"]

            send("PUT", f"/collaborators/{stranger.login}", permission="push")
            send("PUT", "/actions/permissions", enabled=False)
            send("PATCH", "/actions/variables/COLOUR", value="red")
            send("POST", "/keys", title="Second", key=public_key())
            send("DELETE", f"/protection_rules/{send('GET', '/protection_rules')[0]['id']}")
            send("PATCH", "", description="Changed", archived=True)
            relay.holds = lambda url: url.path.endswith("/actions/variables")
            ok(api.post("/repos/moved/it/import/catch_up", json=credentials))
        wait_until(relay.is_holding.is_set)
        site.kill()
        relay.go_on.set()
        assert forge("shell", "-c", END_LEASES, **migrated_site).returncode == 0
        with client_of(serve_new_site()) as api:
            compare()
