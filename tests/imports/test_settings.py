"""Importing settings from a stand-in for GitHub, and bringing them up to date."""

import json
from functools import cache

import graphql
import pytest

from forge.accounts.callers import Caller
from forge.outbox.models import Event
from repos.imports.actions import start_import
from repos.imports.credentials import Credentials
from repos.imports.github.about import describe
from repos.imports.github.settings import LAST_STEPS, PEOPLE
from repos.imports.models import Import, State
from repos.imports.steps import Run, Step
from repos.repositories.actions import create_repository
from repos.workflows.variables import set_variable
from tests.support.github_mock import GitHub
from tests.support.github_packages import graphql_schema_text
from tests.support.github_schemas import check_body, operation_at
from tests.support.imported_settings import CHECKS, public_key, settings_through
from tests.support.organizations import organization_of, team_of
from tests.support.programs import wait_until

pytestmark = pytest.mark.needs("npm")

STEPS = (*PEOPLE, *LAST_STEPS)
TOKEN = "a-secret-token"
AT = "repos/acme/project"
DATES = {"created_at": "2020-01-01T00:00:00Z", "updated_at": "2020-01-01T00:00:00Z"}
URLS = dict.fromkeys(("url", "html_url", "test_url", "ping_url"), "https://example.com/")
ROW = {"id": 1, "node_id": "A", **URLS, **DATES}
COUNTED = ("variables", "secrets", "environments", "branch_policies")
OFF = (
    *("allowsDeletions", "allowsForcePushes", "isAdminEnforced", "requiresStatusChecks"),
    *("requiresStrictStatusChecks", "blocksCreations", "lockBranch", "requiresLinearHistory"),
    *("requiresCommitSignatures", "requiresConversationResolution", "requiresApprovingReviews"),
    *("dismissesStaleReviews", "requiresCodeOwnerReviews", "requireLastPushApproval"),
    *("restrictsPushes", "restrictsReviewDismissals", "requiresDeployments"),
    "lockAllowsFetchAndMerge",
)


@cache
def githubs_schema():
    return graphql.build_schema(graphql_schema_text(), assume_valid=True)


class Source(GitHub):
    """It checks each answer against GitHub's schemas, and runs a query by GitHub's own."""

    def __init__(self, clone):
        super().__init__(clone, links_lead_to="")
        self.rules, self.mismatches, self.has_wiki = [], [], False

    def answer(self, url, headers, body):
        if url.path == "/api/graphql":
            return 200, {}, self._query(**json.loads(body))
        if ".wiki.git" in url.path and not self.has_wiki:
            return 404, {}, b""
        if not url.path.startswith("/api/v3/"):
            return super().answer(url, headers, body)
        path = url.path.removeprefix("/api/v3")
        if (operation := operation_at("GET", path)) is None:
            return 404, {}, {"message": "Not Found"}
        field = path.replace("branch-", "branch_").rpartition("/")[2].rpartition("-")[2]
        if url.query.get("role") == "maintainer":
            url = url.with_path(f"{url.path}/maintainers", keep_query=True)
        status, more, content = super().answer(url, headers, body)
        if field in COUNTED and status == 200:
            more, content = {}, {"total_count": len(self.api.get(path[1:], ())), field: content}
        try:
            check_body(operation, status, content)
        except AssertionError as mismatch:
            self.mismatches.append(str(mismatch))
        return status, more, content

    def _query(self, query, variables):
        if self.rules is None:
            return {"data": None, "errors": [{"type": "FORBIDDEN", "message": "Not for you"}]}
        empty = {"totalCount": 0, "pageInfo": {"hasNextPage": False}, "nodes": []}
        fields = dict.fromkeys(githubs_schema().type_map["Repository"].fields, empty)
        rules = empty | {"nodes": self.rules}
        root = {
            "repository": fields | {"viewerCanAdminister": True, "branchProtectionRules": rules}
        }
        return graphql.graphql_sync(
            githubs_schema(), query, root, variable_values=variables
        ).formatted


class Moving:
    """A source, and an organisation that imports from it."""

    def __init__(self, github, owner, teammate, stranger):
        self.github, self.api, self.owner = github, github.api, owner
        self.organization = organization_of(owner, teammate)
        self.users = {"boss": owner.login, "inside": teammate.login, "outside": stranger.login}
        # Forge's own answers are valid, and so supply the many fields that do not matter.
        model = create_repository(owner.caller, self.organization, "model", is_private=True)
        team_of(owner, self.organization, "Model")
        self.team = owner.api.get(f"/orgs/{self.organization}/teams").json()[0]
        self.user = owner.api.get(f"/users/{owner.login}").json()
        about = self.api[AT] = owner.api.get(f"/repos/{model}").json() | {"has_wiki": True}
        about["owner"]["login"] = "acme"
        self.api[f"{AT}/actions/permissions"] = {"enabled": True, "allowed_actions": "all"}
        self.api[f"{AT}/actions/permissions/access"] = {"access_level": "none"}

    def person(self, login, **fields):
        return self.user | {"login": login, **fields}

    def start(self, caller=None):
        self.job = start_import(
            caller or self.owner.caller,
            self.organization,
            "",
            url=f"{self.github.url}/acme/project",
            is_private=True,
            kind="github",
            token=TOKEN,
            options={"users": self.users},
        )
        self.repository = self.job.repository
        self.at = f"/repos/{self.repository}"
        ours = Import.objects.filter(repository__owner=self.organization)
        wait_until(lambda: not ours.filter(state=State.RUNNING, failures=0).exists())
        assert {(job.state, job.error) for job in ours} == {(State.DONE, "")}

    def again(self, steps=STEPS):
        """Only the settings' steps, here and not in the server."""
        Import.objects.filter(pk=self.job.pk).update(state=State.RUNNING)
        run = Run(Import.objects.get(pk=self.job.pk))
        run.credentials = Credentials(token=TOKEN)
        try:
            for step in (Step("description", "", describe), *steps):
                run.job.step, run.job.cursor = step.name, {}
                list(step.work(run))
        finally:
            Import.objects.filter(pk=self.job.pk).update(state=State.DONE)

    @property
    def settings(self):
        return settings_through(self.owner.api, self.repository)

    @property
    def left(self):
        return {(row.kind, row.what): row.why for row in self.job.left_behind.all()}

    @property
    def tallies(self):
        return {row.kind: (row.theirs, row.ours) for row in self.job.tallies.all()}


@pytest.fixture
def moving(server, owner, teammate, stranger, repository):
    clone = owner.init(repository)
    clone.commit({"Home.md": "Welcome\n"})
    with Source(clone) as github:
        yield Moving(github, owner, teammate, stranger)
    assert github.mismatches == []


def rule(pattern, **fields):
    counts = {f"bypass{what}Allowances": {"totalCount": 0} for what in ("PullRequest", "ForcePush")}
    return {"pattern": pattern, **dict.fromkeys(OFF, False), **counts, **fields}


def variable(name, value):
    return {"name": name, "value": value, **DATES}


def furnish(moving, hook_url):
    api, person = moving.api, moving.person
    crew = moving.team | {"id": 770077, "name": "Crew!", "slug": "crew", "permission": "push"}
    head = {"source_type": "Repository", "source": "acme/project", "enforcement": "active"}
    pinned = CHECKS | {"required_status_checks": [{"context": "ci", "integration_id": 1}]}
    reviewers = [{"type": "User", "reviewer": person(name)} for name in ("outside", "unknown")]
    review = ROW | {"type": "required_reviewers", "reviewers": reviewers}
    policy = {"protected_branches": False, "custom_branch_policies": True}
    config = {"url": hook_url, "content_type": "json", "secret": "********", "insecure_ssl": "0"}
    hook = {"type": "Repository", "name": "web", "active": True, "events": ["push"]}
    lists = {
        "collaborators": [
            person("boss", role_name="read"),
            person("Outside", role_name="triage"),
            person(moving.users["inside"], role_name="admin"),  # A namesake.
        ],
        "teams": [crew],
        "invitations": [
            ROW
            | {"repository": api[AT], "permissions": "write"}
            | {"invitee": person("invited"), "inviter": person("boss")}
        ],
        "actions/permissions": {"enabled": False, "allowed_actions": "local_only"},
        "actions/permissions/access": {"access_level": "organization"},
        "rulesets": [
            {"id": 5, "name": "Main", **head},
            {"id": 6, "name": "Everywhere", **head, "source_type": "Organization"},
        ],
        "rulesets/5": {
            "id": 5,
            "name": "Main",
            "target": "branch",
            **head,
            "conditions": {"ref_name": {"include": ["~DEFAULT_BRANCH"], "exclude": []}},
            "bypass_actors": [
                {"actor_type": "Team", "actor_id": 770077, "bypass_mode": "always"},
                {"actor_type": "Team", "actor_id": moving.team["id"], "bypass_mode": "always"},
                {"actor_type": "DeployKey", "actor_id": None, "bypass_mode": "always"},
            ],
            "rules": [
                {"type": "deletion"},
                {"type": "required_status_checks", "parameters": pinned},
                {
                    "type": "commit_message_pattern",
                    "parameters": {"operator": "regex", "pattern": "a"},
                },
            ],
        },
        "environments": [
            ROW
            | {
                "name": "live",
                "protection_rules": [review, ROW | {"type": "wait_timer", "wait_timer": 5}],
                "deployment_branch_policy": policy,
            },
            ROW | {"name": "shut", "protection_rules": [review | {"reviewers": reviewers[1:]}]},
        ],
        "environments/live/deployment-branch-policies": [{"name": "v*", "type": "tag"}],
        "environments/shut/variables": [variable("REGION", "north")],
        "environments/shut/secrets": [{"name": "KEY", **DATES}],
        "actions/variables": [variable(name, "1") for name in ("A", "B", "C", "D", "E")],
        "actions/secrets": [{"name": "NPM_TOKEN", **DATES}],
        "keys": [ROW | {"key": public_key(), "title": "CI", "verified": True, "read_only": True}],
        "hooks": [
            ROW
            | hook
            | {
                "config": config,
                "last_response": dict.fromkeys(("code", "status", "message")),
            }
        ],
    }
    api |= {f"{AT}/{path}": rows for path, rows in lists.items()}
    api["orgs/acme/teams/crew/members"] = [person(name) for name in ("inside", "outside")]
    api[AT] |= {"topics": ["git"], "homepage": "https://example.com", "allow_merge_commit": False}
    moving.github.rules = [
        rule("release/*", requiresApprovingReviews=True, requiredApprovingReviewCount=2),
        rule("main", restrictsPushes=True, isAdminEnforced=True, requiredApprovingReviewCount=3),
    ]


def test_settings_arrive_and_the_report_names_what_is_lost(moving, receiver, teammate, stranger):
    furnish(moving, f"{receiver.url}/secret-path")
    moving.github.has_wiki = moving.api[AT]["archived"] = True
    moving.start()

    found, left = moving.settings, moving.left
    options = ("topics", "homepage", "allow_merge_commit", "archived")
    assert [found["options"][name] for name in options] == [
        ["git"],
        "https://example.com",
        False,
        True,
    ]
    assert found["collaborators"] == {stranger.login: "triage"}
    assert found["teams"] == {
        "crew": {"name": "Crew!", "permission": "push", "all": [teammate.login], "maintainer": []}
    }
    rules = {
        name: (r["required_approvals"], r["allows_bypass"])
        for name, r in found["protection"].items()
    }
    assert rules == {"release/*": (2, True), "main": (0, False)}
    main = found["rulesets"]["Main"]
    assert [actor["actor_id"] for actor in main["bypass_actors"]] == ["crew"]
    assert [each["type"] for each in main["rules"]] == ["deletion", "required_status_checks"]
    live = found["environments"]["live"]
    assert (live["reviewers"], live["patterns"]) == (
        [stranger.login],
        [{"name": "v*", "type": "tag"}],
    )
    assert moving.repository.environments.get(name="shut").needs_review
    assert found["environments"]["shut"]["variables"] == {"REGION": "north"}
    assert [*found["variables"]] == [*"ABCDE"]
    assert found["workflows"] == {"enabled": False, "access_level": "organization"}
    assert [*found["keys"].values()] == [("CI", True)]
    assert [hook["active"] for hook in moving.owner.api.get(f"{moving.at}/hooks").json()] == [False]
    wiki = moving.owner.api.get(f"{moving.at}-wiki").json()
    assert wiki["private"]
    assert moving.owner.api.get(f"{moving.at}-wiki/contents/Home.md").status_code == 200

    [hook] = (key for key in left if key[0] == "hooks")
    expected = {
        ("collaborators", teammate.login): ["mapping"],
        ("invitations", "invited"): ["not accepted", "write"],
        ("workflow settings", "Actions"): ["allowed actions"],
        ("team members", "crew/outside"): ["not a member"],
        ("protection rules", "branch main"): ["who pushes"],
        ("rulesets", "Main"): ["commit_message_pattern", "check ci", "DeployKey", "Team"],
        ("rulesets", "Everywhere of the organisation"): ["organisation"],
        ("environments", "live"): ["wait_timer", "unknown"],
        ("environments", "shut"): ["wait until"],
        ("secrets", "NPM_TOKEN"): ["Enter it again"],
        ("secrets", "shut/KEY"): ["Enter it again"],
        hook: ["secret", "inactive"],
    }
    assert left.keys() == expected.keys()
    assert all(word in left[key] for key, words in expected.items() for word in words), left
    assert "secret-path" not in str(left)
    short = {kind for kind, (theirs, ours) in moving.tallies.items() if theirs != ours}
    assert short == {"collaborators", "team members", "rulesets", "secrets"}
    told = Event.objects.filter(payload__repository_id=moving.repository.pk)
    assert [event.kind for event in told] == ["repository.created"]

    refused = moving.owner.api.post(f"{moving.at}/import/catch_up")
    assert (refused.status_code, "is archived" in refused.text) == (403, True)

    # A run that stops after any step, and then a whole one, make nothing twice.
    assert moving.owner.api.patch(moving.at, json={"archived": False}).status_code == 200
    found["options"]["archived"] = False
    left["archiving", "archived"] = "It was changed here, and is kept."
    moving.again(STEPS[:5])
    moving.again()
    assert (moving.settings, moving.left) == (found, left)
    assert moving.organization.repositories.count() == 3


def test_catching_up_brings_changes_and_removals_and_keeps_what_was_changed_here(moving, receiver):
    furnish(moving, receiver.url)
    api, here = moving.api, moving.owner.api
    moving.start()
    api[AT] |= {"description": "New", "topics": [], "archived": True}
    moving.github.rules[0]["requiredApprovingReviewCount"] = 1
    moving.again()
    found = moving.settings
    assert [found["options"][name] for name in ("description", "topics", "archived")] == [
        "New",
        [],
        True,
    ]
    assert found["protection"]["release/*"]["required_approvals"] == 1

    assert here.patch(moving.at, json={"archived": False, "homepage": ""}).status_code == 200
    for name in ("B", "D", "MINE"):
        set_variable(moving.owner.caller, moving.repository, name, is_secret=False, value="here")
    assert here.delete(f"{moving.at}/actions/variables/E").status_code == 204
    shut = moving.repository.environments.get(name="shut")
    set_variable(moving.owner.caller, shut, "KEY", is_secret=True, value="entered")
    set_variable(moving.owner.caller, moving.repository, "NPM_TOKEN", is_secret=True, value="x")
    api[f"{AT}/actions/variables"] = [variable(name, "2") for name in ("A", "B", "E", "F", "MINE")]
    for path in ("rulesets", "environments", "keys", "hooks", "collaborators"):
        api[f"{AT}/{path}"] = []
    api["orgs/acme/teams/crew/members"] = []
    del moving.github.rules[1]
    for _ in range(2):
        moving.again()
        found, left = moving.settings, moving.left
        assert found["variables"] == {"A": "2", "B": "here", "D": "here", "F": "2", "MINE": "here"}
        assert {what for kind, what in left if kind == "variables"} == {"B", "D", "E", "MINE"}
        assert not any(found[kind] for kind in ("rulesets", "keys", "hooks", "collaborators"))
        assert ([*found["protection"]], found["teams"]["crew"]["all"]) == (["release/*"], [])
        assert [*found["environments"]] == ["shut"]
        assert "KEY was set here" in left["environments", "shut"]
        assert not found["options"]["archived"]
        assert not found["options"]["homepage"]
        assert ("secrets", "NPM_TOKEN") not in left


def test_what_the_token_may_not_read_is_reported_and_removes_nothing(moving, receiver):
    furnish(moving, receiver.url)
    moving.start()
    before = moving.settings
    paths = ("collaborators", "teams", "environments", "actions/variables", "keys", "hooks")
    for path in (*paths, "actions/secrets", "actions/permissions", "invitations"):
        moving.api[f"{AT}/{path}"] = (403, {}, {"message": "Must have admin rights"})
    del moving.api[f"{AT}/rulesets/5"]["bypass_actors"]
    moving.api[f"{AT}/rulesets"] = moving.api[f"{AT}/rulesets"][:1]
    moving.github.rules = None
    moving.again()
    assert moving.settings == before
    assert {kind for kind, what in moving.left if what == "(all)"} == {
        *("collaborators", "teams", "team members", "protection rules", "environments"),
        *("variables", "environment variables", "secrets", "deploy keys", "hooks"),
        *("workflow settings", "invitations"),
    }
    assert "admin rights" in moving.left["hooks", "(all)"]
    assert "bypass list is shown only" in moving.left["rulesets", "Main"]


def test_an_import_gives_nothing_that_its_importer_could_not(moving, receiver, teammate):
    furnish(moving, receiver.url)
    moving.organization.members_can_create_repositories = True
    moving.organization.save()
    moving.start(Caller(teammate.user))
    assert [team.slug for team in moving.organization.teams.all()] == ["model"]
    assert "owner" in moving.left["teams", "crew"]
    assert moving.settings["collaborators"][teammate.login] == "admin"
    assert moving.settings["rulesets"]["Main"]["bypass_actors"] == []


def test_a_second_run_on_a_plain_repository_takes_few_calls(moving):
    moving.start()
    moving.github.calls.clear()
    moving.again()
    assert len(moving.github.calls) <= 17
    assert moving.left == {}


def test_a_token_without_the_admin_scope_brings_only_what_it_could_set(moving, receiver, owner):
    furnish(moving, receiver.url)
    asked = {"vcs_url": f"{moving.github.url}/acme/project", "kind": "github"}
    headers = {"Authorization": f"token {owner.new_token('write')}"}
    started = owner.api.post(
        f"/orgs/{moving.organization}/imports",
        json=asked | {"vcs_password": TOKEN},
        headers=headers,
    )
    assert started.status_code == 202
    moving.repository = moving.organization.repositories.get(name="project")
    moving.job = wait_until(
        lambda: Import.objects.filter(repository=moving.repository, state=State.DONE).first()
    )
    assert [kind for kind, found in moving.settings.items() if found] == ["options", "workflows"]
    assert moving.settings["workflows"]["enabled"]
    assert moving.settings["options"]["topics"] == ["git"]
    assert "admin" in moving.left["protection rules", "branch main"]


def test_a_run_that_dies_between_a_write_and_its_commit_makes_nothing_twice(
    moving, receiver, monkeypatch
):
    moving.start()
    furnish(moving, receiver.url)
    store, written = Run.store, []

    def die_once_for_each(run, *fields):
        place = (run.job.activity, run.job.cursor.get("after"))
        if "cursor" in fields and place[1] and place not in written:
            written.append(place)
            if len(written) % 5 == 0:
                raise InterruptedError
        store(run, *fields)

    monkeypatch.setattr(Run, "store", die_once_for_each)
    deaths = 0
    while True:
        try:
            moving.again()
            break
        except InterruptedError:
            deaths += 1
    assert deaths >= 3
    for kind in ("variables", "deploy keys", "hooks", "environments", "protection rules", "teams"):
        theirs, ours = moving.tallies[kind]
        assert theirs == ours > 0
    assert (moving.repository.hooks.count(), moving.repository.rulesets.count()) == (1, 3)
    assert not any("deleted here" in why or "changed here" in why for why in moving.left.values())


def test_catching_up_brings_the_wikis_new_pages(moving):
    moving.github.has_wiki = True
    moving.start()
    moving.github.clone.commit({"Later.md": "More\n"})
    again = moving.owner.api.post(f"{moving.at}/import/catch_up", json={"vcs_password": TOKEN})
    assert again.status_code == 202
    wait_until(lambda: moving.owner.api.get(f"{moving.at}-wiki/contents/Later.md").is_success)
