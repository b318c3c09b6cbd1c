import httpx

from forge.accounts.models import AuditEntry, User
from forge.accounts.organizations.actions import found_organization
from forge.accounts.organizations.members import add_member
from forge.accounts.organizations.teams import add_to_team, create_team, set_maintainer
from repos.pulls.code_owners.claims import claims_of
from repos.pulls.code_owners.syntax import parse
from repos.repositories.actions import create_repository
from repos.repositories.grants import set_collaborator, set_team_role
from repos.repositories.models import Role
from tests.support.pages import words
from tests.support.people import unique
from tests.support.programs import wait_until
from tests.support.protection import protect, report
from tests.support.pulls import merge, open_pull, reread, settled
from tests.support.receiver import add_hook


def url_of(pull):
    return f"/repos/{pull.repository}/pulls/{pull.issue.number}"


def review(person, pull, event="APPROVE"):
    answer = person.api.post(f"{url_of(pull)}/reviews", json={"event": event, "body": "Read."})
    assert answer.is_success, answer.text
    return answer.json()


def blocked(person, pull, **options):
    answer = merge(person, pull, **options)
    assert answer.status_code == 405, answer.text
    return answer.json()["message"]


def test_a_merge_waits_for_each_rule_in_turn(owner, teammate, repository, work):
    def give(role):
        set_collaborator(owner.caller, repository, teammate.user, role)

    pull = open_pull(owner, repository, work, "topic")
    work.git("switch", "--quiet", "main")
    work.push_commit()
    work.git("switch", "--quiet", "topic")
    protect(owner, repository, required_approvals=1, dismisses_stale_approvals=True)
    protect(owner, repository, "ma*", required_checks=["ci"], requires_up_to_date=True)
    approval = "The rule for main requires 1 approval of the latest commit, and it has 0."
    reasons = (
        "The rule for ma* requires the check ci to pass, and it has not reported.",
        "The rule for ma* requires the branch to be up to date with main.",
        approval,
    )
    assert blocked(owner, pull, bypass=True) == " ".join(reasons)
    page = pull.get_absolute_url()
    order = {"sha": work.head, "bypasses_rules": "on"}
    answer = owner.pages.submit(f"{page}/merge", order, form_at=page)
    shown = words((owner.pages.get(page) if answer.is_redirect else answer).text)
    assert all(reason in shown for reason in reasons)
    assert not pull.merges.exists()

    give(Role.WRITE)
    review(teammate, pull)
    report(owner, repository, work.head)
    assert blocked(owner, pull) == reasons[1]
    work.git("merge", "--no-edit", "main")
    work.git("push", "origin", "topic")
    assert blocked(owner, settled(pull)) == f"{reasons[0]} {approval}"
    report(owner, repository, work.head, "error")
    assert "ci to pass, and it has failed" in blocked(owner, pull)
    report(owner, repository, work.head)

    review(teammate, pull, "REQUEST_CHANGES")
    assert f"{teammate.login}, who has requested changes" in blocked(owner, pull)
    given = review(teammate, pull)
    owner.api.put(f"{url_of(pull)}/reviews/{given['id']}/dismissals", json={"message": "No."})
    assert blocked(owner, pull) == approval
    review(teammate, pull)
    give(Role.READ)
    assert blocked(owner, pull) == approval
    give(Role.WRITE)
    User.objects.filter(pk=teammate.user.pk).update(is_active=False)
    assert blocked(owner, pull) == approval
    User.objects.filter(pk=teammate.user.pk).update(is_active=True)
    assert merge(owner, pull).status_code == 200


def test_only_an_administrator_who_asks_bypasses_a_rule(owner, teammate, repository, work):
    set_collaborator(owner.caller, repository, teammate.user, Role.WRITE)
    protect(owner, repository, required_approvals=2, allows_bypass=True)
    pull = open_pull(owner, repository, work, "topic")
    assert "requires 2 approvals" in blocked(teammate, pull, bypass=True)
    assert "requires 2 approvals" in blocked(owner, pull)
    assert merge(owner, pull, bypass=True).status_code == 200
    entry = AuditEntry.objects.get(subject=str(repository), action="protection.bypass")
    assert (entry.actor, entry.details["head"]) == (owner.user, work.head)
    assert "requires 2 approvals" in entry.details["rules"]


def test_the_code_owners_of_the_base_are_asked_and_must_approve(server, owner, teammate, person):
    writer = person("writer")
    organization = found_organization(owner.caller, unique("acme"), owner=owner.user)
    repository = create_repository(owner.caller, organization, "project", is_private=True)
    team = create_team(owner.caller, organization, name="Core")
    add_member(owner.caller, organization, teammate.user)
    add_to_team(owner.caller, team, teammate.user)
    set_team_role(owner.caller, repository, team, Role.WRITE)
    set_collaborator(owner.caller, repository, writer.user, Role.WRITE)
    owners = f"\ufeff*.md\t{writer.user.email.upper()}\r\n/core/\t@{organization}/Core\r\n"
    work = owner.init(repository)
    files = {
        "core/a.py": "a\n",
        "core/b.py": "bb\n",
        "loose.py": "1\n2\n3\n",
        "CODEOWNERS": f"* @{writer.login}\n",
    }
    work.push_commit({".github/CODEOWNERS": owners, **files})
    protect(owner, repository, requires_code_owners=True, allows_bypass=True)

    def asked():
        found = pull.review_requests.values_list("user", "team")
        return {user or f"team {team}" for user, team in found}

    pull = open_pull(owner, repository, work, "topic", {".github/CODEOWNERS": "", "a.md": "a\n"})
    wait_until(lambda: asked() == {writer.user.pk}, "the owner of a.md to be asked")
    assert f"a code owner of a.md: {writer.user.email}" in blocked(owner, pull)
    review(writer, pull)
    work.git("mv", "core/a.py", "a.py")
    work.push_commit()
    wait_until(lambda: asked() == {f"team {team.pk}"}, "the team alone to be asked")
    assert f"a code owner of core/a.py: @{organization}/core" in blocked(owner, pull)

    moved = open_pull(owner, repository, work, "edit", {"loose.py": "1\n2\n3\n4\n"})
    work.git("switch", "--quiet", "main")
    work.git("mv", "loose.py", "core/loose.py")
    work.push_commit({"b.txt": "b\n"})
    assert "a code owner of core/loose.py" in blocked(owner, moved)
    own = open_pull(writer, repository, work, "own", {"b.md": "b\n"})
    assert "any writer, as its author alone owns b.md" in blocked(owner, own)
    review(teammate, pull)
    assert merge(owner, pull).status_code == 200


def test_a_maintainer_cannot_ease_a_review_by_taking_its_code_owners_away(
    server, owner, teammate, stranger, person
):
    maintainer, expert, writer = teammate, stranger, person("writer")
    organization = found_organization(owner.caller, unique("acme"), owner=owner.user)
    repository = create_repository(owner.caller, organization, "app", is_private=True)
    team = create_team(owner.caller, organization, name="core")
    for each in (maintainer, expert):
        add_member(owner.caller, organization, each.user, teams=[team])
    set_maintainer(owner.caller, team, maintainer.user, is_maintainer=True)
    set_team_role(owner.caller, repository, team, Role.WRITE)
    set_collaborator(owner.caller, repository, writer.user, Role.WRITE)
    owners = f"a @{organization}/core\nb @{maintainer.login} @{expert.login}"
    work = owner.init(repository)
    work.push_commit({"CODEOWNERS": f"{owners}\nc @{organization}/typo\nd @{maintainer.login}\n"})
    protect(owner, repository, requires_code_owners=True)
    pull = open_pull(maintainer, repository, work, "topic", dict.fromkeys("abcd", "1"))
    review(writer, pull)

    assert maintainer.api.delete(f"/teams/{team.pk}/members/{expert.login}").status_code == 204

    reasons = blocked(writer, pull)
    for path in "abc":
        assert f"from an admin of {repository}, as no code owner of {path} can give" in reasons
    assert reasons.count("requires") == 3
    assert f"@{organization}/core names no writer other than the author" in words(
        writer.pages.get(pull.get_absolute_url()).text
    )
    set_collaborator(owner.caller, repository, writer.user, Role.ADMIN)
    asked = {"require_code_owner_review": True}
    everywhere = {"include": ["~ALL"], "exclude": []}
    ruleset = {
        "name": "owners",
        "enforcement": "active",
        "conditions": {"ref_name": everywhere, "repository_name": everywhere},
        "rules": [{"type": "pull_request", "parameters": asked}],
    }
    owner.api.post(f"/orgs/{organization}/rulesets", json=ruleset).raise_for_status()
    reasons = blocked(writer, pull)
    assert reasons.count(f"from an owner of {organization},") == reasons.count("requires") == 3
    review(owner, pull)
    assert merge(writer, pull).status_code == 200


def test_a_status_from_ci_lets_a_waiting_merge_go(owner, repository, work, receiver):
    token, built = owner.new_token("status"), []

    def post(payload, state):
        url = payload["repository"]["statuses_url"].format(
            sha=payload["pull_request"]["head"]["sha"]
        )
        body = {"state": state, "context": "ci"}
        httpx.post(url, json=body, headers={"Authorization": f"token {token}"}).raise_for_status()

    def build(call, _):
        """It starts on a new pull request, and ends when it hears that a merge is waiting."""
        if call.event == "pull_request" and call.payload["action"] == "opened":
            post(call.payload, "pending")
        if call.event == "pull_request" and call.payload["action"] == "auto_merge_enabled":
            built.append(call.payload["pull_request"]["merged"])
            post(call.payload, "success")
        return 200

    receiver.reply = build
    add_hook(owner, f"repos/{repository}", receiver.url, ["pull_request", "status"])
    protect(owner, repository, requires_pull=True, required_checks=["ci"])
    pull = open_pull(owner, repository, work, "topic")
    [started] = receiver.wait_for("status")
    assert (started["sha"], started["branches"][0]["name"]) == (work.head, "topic")
    assert "ci to pass, and it is pending" in blocked(owner, pull)

    assert owner.api.put(f"{url_of(pull)}/auto-merge", json={}).is_success
    wait_until(lambda: reread(pull).merged_at, "the merge")
    assert built == [False]
    assert repository.refs.get(name="refs/heads/main").sha == reread(pull).merge_commit
    assert [each["state"] for each in receiver.wait_for("status", 2)] == ["pending", "success"]


def test_codeowners_is_read_as_github_reads_it():
    clean = r"""*  @all
# A comment
*.js @JS # @not
/build/logs/ @logs
docs/* docs@example.com
apps/ @apps
**/tmp @tmp
/apps/free
/lib @acme/lib @second
my\ notes/[id].txt @notes
*.go nobody
!*.js @negated
"""
    owned = {
        "a/b.js": "@js",
        "a/b.JS": "@all",
        "build/logs/x/y.js": "@logs",
        "x/build/logs/y": "@all",
        "docs/a.md": "docs@example.com",
        "docs/a/b.md": "@all",
        "x/apps/a/b": "@apps",
        "apps": "@all",
        "a/b/tmp/c": "@tmp",
        "apps/free/a": "",
        "lib/a/b": "@acme/lib @second",
        "library": "@all",
        "my notes/[id].txt": "@notes",
        "a.go": "@all",
    }
    windows = "\ufeff" + clean.replace("\n", "\r\n").replace(" @", "\t@")
    for content in (clean.encode(), windows.encode(), clean.encode("utf-16")):
        found = {path: claims_of(parse(content), [path]).paths for path in owned}
        assert {path: " ".join(next(iter(f), ())) for path, f in found.items()} == owned
    crowd = b"* " + b" ".join(b"@a%d" % number for number in range(1001))
    assert "too many" in claims_of(parse(crowd), ["a"]).problem
