"""Whatever GitHub documents for an operation of Forge's is honoured, or refused with a 422."""

import pytest
from django.utils.module_loading import import_string
from rest_framework.response import Response

from api.commits import views as commits
from api.core import endpoint
from api.core.openapi.generator import generate
from api.organizations import members, teams
from tests.support.fuzzing.fuzzer import Fuzzer
from tests.support.fuzzing.order import in_order
from tests.support.fuzzing.target import Target
from tests.support.parameters.documented import Documented
from tests.support.parameters.prober import Prober
from tests.support.parameters.watching import Watcher
from tests.support.people import Transport
from tests.support.server import ROOT

pytestmark = pytest.mark.needs("npm")

# No filter or page can change an answer that lists nothing.
ALWAYS_EMPTY = {"GET /orgs/{org}/public_members": []}


@pytest.fixture(scope="module")
def documented():
    return Documented()


@pytest.fixture(scope="module")
def operations(database):
    return {each.label: each for each in in_order(Fuzzer(generate()).operations)}


@pytest.fixture
def prober(server, person, receiver, documented, operations, monkeypatch):
    """A real server builds the things to ask about. Requests are then watched in this process."""
    target = Target(person, receiver)
    monkeypatch.setattr(Transport, "application", import_string("forge.wsgi.application"))
    return Prober(target, Watcher(monkeypatch), documented)


def test_every_documented_parameter_is_honoured_or_refused(prober, operations):
    for label, nothing in ALWAYS_EMPTY.items():
        assert prober.target.owner.http.get(prober.url_of(operations[label])).json() == nothing
    asked = [operation for label, operation in operations.items() if label not in ALWAYS_EMPTY]

    problems = [problem for operation in asked for problem in prober.problems_of(operation)]

    print(f"{prober.tried} parameters of {len(asked)} operations")
    assert not problems, "\n".join(problems)
    page = (ROOT / "docs/reference/api.md").read_text()
    unlisted = {name for name in prober.cosmetic if f"`{name.rpartition('.')[2]}`" not in page}
    assert not unlisted, "docs/reference/api.md must list what passes without effect"


def test_a_dropped_parameter_is_caught(prober, operations, monkeypatch):
    def problems(label):
        return "\n".join(prober.problems_of(operations[label]))

    def check_and_ignore(self, request, **where):
        return Response(headers={"Author": self.read_query(commits.Filters)["author"]})

    def take_any_role(request, rows):
        return Response(headers={"Role": request.query_params.get("role")})

    monkeypatch.setattr(commits.Commits, "get", check_and_ignore)
    monkeypatch.setattr(members, "page_of_members", take_any_role)
    monkeypatch.setattr(endpoint, "require_none_refused", lambda refused, given: None)
    monkeypatch.delitem(teams.NewTeamFields._declared_fields, "description")

    of_commits = problems("GET /repos/{owner}/{repo}/commits")
    assert "committer=a is neither read nor refused" in of_commits
    assert "author" not in of_commits
    assert "role takes any value" in problems("GET /orgs/{org}/members")
    of_teams = problems("POST /orgs/{org}/teams")
    assert "description=a is neither read nor refused" in of_teams
    assert "privacy is said to be refused, and is not" in of_teams
    assert "dismissal_restrictions.users is said to be refused" in problems(
        "PUT /repos/{owner}/{repo}/branches/{branch}/protection"
    )
