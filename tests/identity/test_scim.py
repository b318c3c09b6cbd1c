"""SCIM, with the requests that Entra ID's and Okta's documentation show."""

import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from forge.accounts.actions import create_organization, user_with_email
from forge.accounts.administration import suspend
from forge.accounts.callers import Caller
from forge.accounts.directory.groups import groups_of_team, map_groups
from forge.accounts.models import User
from tests.support.accounts import is_signed_in
from tests.support.clones import run_git
from tests.support.people import Client, unique
from tests.support.ssh import ssh_url

CORE = "urn:ietf:params:scim:schemas:core:2.0"
ENTERPRISE = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User"

pytestmark = pytest.mark.usefixtures("in_process")


def user_body(email, **more):
    return {
        "schemas": [f"{CORE}:User", ENTERPRISE],
        "userName": email,
        "externalId": str(uuid.uuid4()),
        "active": True,
        "emails": [{"primary": True, "type": "work", "value": email}],
        "name": {"givenName": "Given", "familyName": "Family"},
        "meta": {"resourceType": "User"},
        "roles": [],
        "password": "never used",
        ENTERPRISE: {"department": "Sales"},
        **more,
    }


def provision(scim, email, **more):
    made = scim.post("/Users", json=user_body(email, **more))
    assert made.status_code == 201, made.text
    return made.json()


def new_group(scim, name, *users, **more):
    members = [{"value": user["id"], "display": "someone"} for user in users]
    body = {"schemas": [f"{CORE}:Group"], "displayName": name, "members": members, **more}
    return scim.post("/Groups", json=body).raise_for_status().json()


def patch(scim, resource, *operations):
    body = {"schemas": ["urn:ietf:params:scim:api:messages:2.0:PatchOp"], "Operations": operations}
    return scim.patch(resource["meta"]["location"], json=body)


def logins_in(team):
    return set(team.members.values_list("membership__user__login", flat=True))


LEAVING = {
    "entra": lambda scim, user: patch(
        scim, user, {"op": "Replace", "path": "active", "value": "False"}
    ),
    "entra, with a garbled address": lambda scim, user: patch(
        scim,
        user,
        {"op": "Replace", "path": "userName", "value": uuid.uuid4().hex + user["userName"]},
        {"op": "Replace", "path": 'emails[type eq "work"].value', "value": "no address"},
        {"op": "replace", "path": "active", "value": False},
    ),
    "entra, for good": lambda scim, user: scim.delete(user["meta"]["location"]),
    "okta": lambda scim, user: patch(scim, user, {"op": "replace", "value": {"active": False}}),
    "okta, by PUT": lambda scim, user: scim.put(
        user["meta"]["location"], json=user | {"active": False, "groups": []}
    ),
}


@pytest.mark.needs("ssh")
@pytest.mark.parametrize("how", LEAVING)
def test_a_leaver_loses_every_door_at_once(servers, server, scim, owner, repository, how):
    create_organization(unique("org"), owner=owner.user)  # Being its last owner does not keep them.
    remotes = (owner.url(repository), ssh_url(owner.ssh_name, repository))

    def doors():
        viewer = owner.http.post("/api/graphql", json={"query": "{viewer{login}}"})
        answers = [is_signed_in(owner.pages), owner.api.get("/user").is_success, viewer.is_success]
        return {*answers, *(run_git("ls-remote", url).returncode == 0 for url in remotes)}

    user = provision(scim, owner.user.email.upper())
    assert doors() == {True}
    assert LEAVING[how](scim, user).is_success
    assert doors() == {False}
    # Coming back revives none of it.
    scim.put(user["meta"]["location"], json=user)
    assert User.objects.get(pk=owner.user.pk).is_active == (how != "entra, for good")
    assert doors() == {False}


@pytest.mark.both_databases("searches")
def test_a_user_is_made_found_and_changed(scim):
    name = unique("Zoë.Family")
    email = f"{name.replace('ë', 'e').lower()}@corp.local"
    made = provision(scim, email, userName=f"{name}@corp.local")
    user = user_with_email(email)
    assert (user.login, user.name) == (name.replace("ë.", "e-"), "Given Family")
    assert not user.has_usable_password()
    assert "never used" not in str(made)

    def found(text):
        listed = scim.get("/Users", params={"filter": text}).json()
        return [each["id"] for each in listed["Resources"]]

    for text in (
        f'userName eq "{name.replace("Family", "FAMILY")}@corp.local"',
        f'externalId eq "{made["externalId"]}" and active eq true',
        f'emails[type eq "work" and value eq "{email}"]',
    ):
        assert found(text) == [made["id"]], text
    assert (
        found('userName eq "nobody"') == found('id eq "x"') == found('userName eq "\\u0000"') == []
    )

    changed = patch(
        scim,
        made,
        {"op": "Replace", "path": 'emails[type eq "work"].value', "value": f"new.{email}"},
        {"op": "Add", "path": 'emails[type eq "home"].value', "value": f"home.{email}"},
        {"op": "Replace", "path": "name.familyName", "value": "Other"},
        {"op": "Add", "path": f"{ENTERPRISE}:department", "value": "Legal"},
    )
    assert changed.json() == scim.get(f"/Users/{made['id']}").json()
    user.refresh_from_db()
    assert (user.email, user.name) == (f"new.{email}", "Given Other")
    assert user_with_email(f"home.{email}") is None

    namesake = provision(scim, f"other.{email}", userName=f"{name}@elsewhere.example")
    assert user_with_email(f"other.{email}").login == f"{user.login}-2"
    total = scim.get("/Users?count=0").json()["totalResults"]
    last = scim.get(f"/Users?startIndex={total}&count=5&attributes=userName").json()["Resources"]
    assert [(each["id"], "emails" in each) for each in last] == [(namesake["id"], False)]
    assert scim.get(f"/Users?startIndex={10**30}").json()["Resources"] == []


def test_the_provider_does_not_undo_an_administrators_suspension(
    scim, administrator, owner, teammate
):
    made = provision(scim, owner.user.email)
    for person in (owner, teammate):
        suspend(administrator.caller, person.user)
    assert scim.put(f"/Users/{made['id']}", json=made | {"displayName": "New"}).is_success
    assert not User.objects.get(pk=owner.user.pk).is_active
    refused = scim.post("/Users", json=user_body(teammate.user.email))
    assert (refused.status_code, "Reinstate" in refused.text) == (409, True)


def test_teams_follow_provisioned_groups(scim, team, owner, teammate, stranger):
    first, second = (provision(scim, each.user.email) for each in (teammate, stranger))
    group = new_group(scim, team.group, first, {"id": "a nested group"})
    assert logins_in(team) == {teammate.login}

    entras = {"path": "members", "value": [{"$ref": None, "display": "x", "value": second["id"]}]}
    assert patch(scim, group, {"op": "Add", **entras}).status_code == 204
    assert logins_in(team) == {teammate.login, stranger.login}
    assert patch(scim, group, {"op": "Remove", **entras}).text == ""
    assert logins_in(team) == {teammate.login}
    assert not stranger.user.memberships.exists()

    name = unique("Renamed")
    renaming = {"op": "replace", "value": {"id": group["id"], "displayName": name}}
    assert patch(scim, group, renaming).text == ""
    assert (logins_in(team), groups_of_team(team)) == ({teammate.login}, [name.lower()])
    asked = {"filter": f'displayName eq "{name}"', "excludedAttributes": "members"}
    [listed] = scim.get("/Groups", params=asked).json()["Resources"]
    assert (listed["id"], "members" in listed) == (group["id"], False)
    patch(scim, group, {"op": "remove", "path": f'members[value eq "{first["id"]}"]'})
    assert logins_in(team) == set()

    by_id = new_group(scim, unique("Later"), second, externalId=str(uuid.uuid4()))
    map_groups(Caller.system(owner.user), team, [by_id["externalId"].upper()])
    assert logins_in(team) == {stranger.login}
    assert scim.delete(f"/Groups/{by_id['id']}").status_code == 204
    assert logins_in(team) == set()


def test_a_sign_in_without_groups_keeps_what_scim_gave(
    servers, site, provider, scim, team, teammate
):
    user = provision(scim, teammate.user.email)
    group = new_group(scim, team.group, user)
    provider.sign_in(Client(), teammate.user.email)
    assert logins_in(team) == {teammate.login}
    provider.sign_in(Client(), teammate.user.email, groups=[team.group])
    patch(scim, group, {"op": "replace", "path": "members", "value": []}).raise_for_status()
    assert logins_in(team) == set()


@pytest.mark.both_databases("races")
def test_changes_to_one_group_at_once_all_count(servers, server, scim, team):
    users = [provision(scim, f"{unique('joiner')}@example.com") for _ in range(6)]
    group = new_group(scim, team.group)

    def add(user):
        adding = {"op": "add", "path": "members", "value": [{"value": user["id"]}]}
        return patch(scim, group, adding).status_code

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(add, users)) == {204}
    assert len(logins_in(team)) == 6


@pytest.mark.both_databases("sends odd text")
def test_bad_requests_get_scims_errors(scim, owner, administrator):
    made, email = provision(scim, owner.user.email), f"{unique('odd')}@example.com"
    taken = {"op": "replace", "path": "emails", "value": [{"value": administrator.user.email}]}
    for answer, expected in [
        (scim.post("/Users", json=user_body(owner.user.email)), (409, "uniqueness")),
        (
            scim.post("/Users", json=user_body(email, userName=made["userName"])),
            (409, "uniqueness"),
        ),
        (scim.post("/Users", json=user_body("no address")), (400, "invalidValue")),
        (scim.post("/Users", json=user_body(email, userName="x" * 300)), (400, "invalidValue")),
        (scim.post("/Users", json=user_body(email, displayName="a\0")), (400, "invalidValue")),
        (scim.post("/Users", json=user_body(email, active=[])), (400, "invalidValue")),
        (scim.post("/Users", content="{"), (400, None)),
        (scim.get("/Users?filter=userName+is"), (400, "invalidFilter")),
        (scim.get("/Users", params={"filter": "(" * 490 + "active pr" + ")" * 490}), None),
        (scim.get("/Users/nobody"), (404, None)),
        (patch(scim, made, taken), (409, "uniqueness")),
        (patch(scim, made, {"op": "move", "path": "active"}), (400, "invalidValue")),
    ]:
        assert answer.status_code < 500
        if expected:
            assert (answer.status_code, answer.json().get("scimType")) == expected, answer.text
    assert user_with_email(email) is None


def test_it_describes_itself_to_administrators_alone(scim, owner):
    assert scim.get("/ServiceProviderConfig").json()["patch"] == {"supported": True}
    kinds = scim.get("/ResourceTypes").json()["Resources"]
    assert [each["endpoint"] for each in kinds] == ["/Users", "/Groups"]
    described = scim.get(f"/Schemas/{CORE}:Group").json()["attributes"]
    assert [each["name"] for each in described] == ["displayName", "members"]
    assert owner.api.get("/scim/v2/Users").status_code == 403


def test_someone_whose_address_has_changed_is_still_found(servers, site, provider, scim, person):
    by_address, by_subject = person("renamed"), person("renamed")
    for each in (by_address, by_subject):
        provider.sign_in(Client(), each.user.email, sub=each.login)
    provider.sign_in(Client(), f"new.{by_address.user.email}", sub=by_address.login)
    first = provision(scim, f"new.{by_address.user.email}")
    second = provision(scim, f"new.{by_subject.user.email}", externalId=by_subject.login)
    for user, clash in ((first, second), (second, first)):
        leaving = user | {"active": False, "userName": clash["userName"]}
        assert scim.put(user["meta"]["location"], json=leaving).json()["active"] is False
    assert [each.api.get("/user").status_code for each in (by_address, by_subject)] == [401, 401]


def test_an_account_can_be_deleted_once_the_provider_has_let_it_go(scim, administrator, owner):
    user, path = provision(scim, owner.user.email), f"/admin/users/{owner.login}"
    assert "Deactivate them there" in administrator.api.delete(path).text
    LEAVING["okta"](scim, user)
    assert administrator.api.delete(path).status_code == 204
    assert scim.get(user["meta"]["location"]).status_code == 404
