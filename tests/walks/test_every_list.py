"""What each list costs, with a few rows and with more. The cache is cold both times."""

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from forge.accounts.actions import create_organization, create_user
from forge.accounts.bots import create_bot
from forge.accounts.callers import Caller
from forge.accounts.organizations import add_member, add_to_team
from forge.accounts.organizations.actions import allow_new_accounts
from forge.accounts.organizations.teams import create_team
from forge.accounts.tokens import create_token
from forge.outbox.models import Delivery
from forge.runtime import memo
from repos.git import idle_readers
from repos.imports.models import Import
from repos.issues.actions import open_issue
from repos.issues.attachments import attach
from repos.issues.comments import add_comment
from repos.issues.labels import create_label
from repos.issues.milestones import create_milestone
from repos.pulls.actions import open_pull
from repos.pulls.anchors import anchor_at
from repos.pulls.queries import pull_in
from repos.pulls.reviews.comments import add_thread
from repos.pulls.reviews.requests import request_reviews
from repos.repositories.actions import create_repository
from repos.repositories.stars import set_starred
from tests.support.checks import gits_started
from tests.support.furnished_workflows import FILES, Furnished
from tests.support.oauth import App
from tests.support.people import PASSWORD, unique
from tests.support.programs import wait_until
from tests.support.protection import add_ruleset, annotation, checks_rule, run_check
from tests.support.readers import close_idle_readers
from tests.support.receiver import add_hook
from tests.support.releases import release, upload
from tests.support.workflows import set_secret

# Queries, and git processes.
COSTS = {
    "/": (21, 0),
    "/explore": (7, 0),
    "/{org}": (10, 0),
    "/{repo}": (18, 1),
    "/{repo}/last-commits/main": (8, 4),
    "/{repo}/find/main": (11, 2),
    "/{repo}/refs": (13, 1),
    "/{repo}/commits/main": (14, 2),
    "/{repo}/compare/start...main": (20, 6),
    "/{repo}/blame/main/log": (13, 2),
    "/{repo}/branches": (16, 2),
    "/{repo}/tags": (12, 1),
    "/{repo}/activity": (12, 0),
    "/{repo}/stargazers": (12, 0),
    "/{me}?tab=stars": (9, 0),
    "/api/v3/repos/{repo}/stargazers": (6, 0),
    "/api/v3/user/starred": (4, 0),
    "/{repo}/settings/access": (17, 0),
    "/{repo}/import": (14, 0),
    "/api/v3/repos/{repo}/import/left_behind": (9, 0),
    "/{repo}/settings/hooks": (11, 0),
    "/{repo}/issues": (22, 0),
    "/{repo}/issues/1": (32, 1),
    "/{repo}/labels": (15, 0),
    "/{repo}/milestones": (14, 0),
    "/{repo}/milestone/1": (22, 0),
    "/pulls": (14, 0),
    "/issues": (13, 0),
    "/notifications": (6, 0),
    "/notifications/watching": (6, 0),
    "/search?q={org}&type=code": (9, 1),
    "/search?q={org}&type=issues": (16, 0),
    "/search?q={org}&type=repositories": (6, 0),
    "/api/v3/repos/{repo}/issues": (19, 0),
    "/api/v3/repos/{repo}/issues/1/timeline": (25, 0),
    "/api/v3/notifications": (5, 0),
    "/api/v3/users/{me}/received_events?per_page=100": (49, 6),
    "/{repo}/pulls": (23, 0),
    "/{repo}/pull/2": (69, 5),
    "/{repo}/pull/2/commits": (24, 4),
    "/{repo}/pull/2/checks": (23, 0),
    "/{repo}/pull/2/files": (35, 5),
    "/{repo}/settings/branches": (11, 0),
    "/api/v3/repos/{repo}/pulls": (20, 0),
    "/api/v3/repos/{repo}/pulls/2/comments": (21, 6),
    "/{repo}/settings/rules": (13, 0),
    "/{repo}/rules": (14, 0),
    "/organizations/{org}/settings/rules/insights": (9, 0),
    "/api/v3/repos/{repo}/rulesets": (6, 0),
    "/api/v3/repos/{repo}/commits/refs/pull/2/head/check-runs": (11, 1),
    "/{repo}/releases": (20, 0),
    "/api/v3/repos/{repo}/releases": (10, 0),
    "/{repo}/actions": (17, 0),
    "/{repo}/settings/actions": (12, 0),
    "/{repo}/settings/secrets": (14, 0),
    "/api/v3/repos/{repo}/actions/runs": (10, 1),
    "/api/v3/repos/{repo}/actions/artifacts": (6, 0),
    "/api/v3/repos/{repo}/environments": (8, 0),
    "/orgs/{org}/people": (9, 0),
    "/orgs/{org}/teams": (9, 0),
    "/orgs/{org}/teams/crew": (15, 0),
    "/orgs/{org}/invitations": (15, 0),
    "/organizations/{org}/settings/bots": (9, 0),
    "/settings/attachments": (8, 0),
    "/{repo}/issues/attachments": (15, 0),
    "/settings/tokens": (7, 0),
    "/settings/applications": (6, 0),
    "/settings/developers": (6, 0),
    "/settings/emails": (5, 0),
    "/settings/organizations": (7, 0),
    "/settings/deleted-repositories": (6, 0),
    "/admin/accounts/user/?q={org}": (5, 0),
    "/admin/accounts/auditentry/?q={org}": (5, 0),
    "/admin/repositories/repository/?q={org}": (5, 0),
    "/api/v3/user/repos": (4, 0),
    "/api/v3/orgs/{org}/members": (4, 0),
    "/api/v3/orgs/{org}/teams": (5, 0),
    "/api/v3/orgs/{org}/teams/crew/teams": (6, 0),
    "/api/v3/repos/{repo}/collaborators": (8, 0),
    "/api/v3/repos/{repo}/commits": (8, 3),
    "/api/v3/repos/{repo}/tags": (6, 1),
    "/api/v3/repos/{repo}/activity": (5, 0),
}


def test_no_list_costs_more_for_more_rows(
    server, owner, administrator, receiver, client, monkeypatch
):
    # Other tests leave parked deliveries, so every page is counted as if some hook were failing.
    monkeypatch.setattr("api.webhooks.queries._any_trouble", lambda: True)
    monkeypatch.setattr(idle_readers, "LIFE_SECONDS", 600)
    me = owner.user
    org = create_organization(unique("listed"), owner=me, base_permission="read")
    allow_new_accounts(Caller.system(), org, is_allowed=True)
    crew = create_team(Caller(me), org, name="crew")
    repo = create_repository(Caller(me), org, "project", is_private=False)
    job = Import.objects.create(repository=repo, creator=me, kind="github", state="done")
    work = owner.init(repo)
    work.push_commit({"README.md": "# Project", "log": "", **FILES})
    workflows = Furnished(owner, repo, "notes")
    work.git("push", "origin", "HEAD:refs/heads/start")

    def add_a_row_to_each():
        name = unique(org.login)
        user = create_user(Caller.system(), name, email=f"{name}@example.com", password=PASSWORD)
        add_member(Caller(me), org, user)
        add_to_team(Caller(me), crew, user)
        repo.collaborators.create(user=user)
        repo.team_grants.create(team=create_team(Caller(me), org, name=name, parent_id=crew.pk))
        create_bot(Caller(me), f"{name}-bot", organization=org)
        create_token(
            Caller.system(), me, name=name, scopes=["read"], days=1, repository=repo.full_name
        )
        job.tallies.create(kind=name[-32:], theirs=1, ours=0)
        for kind in ("issues", "secrets"):
            job.left_behind.create(kind=kind, what=name, why="It is gone.")
        App(owner, name=name).given_token(owner)
        me.emailaddress_set.create(email=f"{name}@example.org")
        for each in ("kept", "deleted"):
            create_repository(Caller(me), org, f"{name}-{each}", is_private=False)
        owner.api.delete(f"/repos/{org}/{name}-deleted").raise_for_status()
        other = create_repository(
            Caller(me), create_organization(f"{name}-org", owner=me), name, is_private=False
        )
        set_starred(Caller(me), other, True)
        set_starred(Caller(user), repo, True)
        invitation = {"email": f"{name}@example.net", "team_ids": [crew.pk]}
        owner.api.post(f"/orgs/{org}/invitations", json=invitation).raise_for_status()
        add_hook(owner, f"repos/{repo}", f"{receiver.url}/{name}")
        work.commit({name: name, "log": (work.path / "log").read_text() + f"{name}\n"})
        work.git("commit", "--amend", "--no-edit", f"--author={name} <{user.email}>")
        work.git("push", "origin", "HEAD", f"HEAD:refs/heads/{name}", f"HEAD:refs/tags/{name}")
        upload(owner, release(owner, repo, name, body=f"@{name} #1"))
        about = {
            "labels": [create_label(Caller(me), repo, name=name)],
            "milestone": create_milestone(Caller(me), repo, title=name),
        }
        open_issue(Caller.system(user), repo, title=name, body=f"@{me} #1", assignees=[me], **about)
        attach(Caller(me), repo, [SimpleUploadedFile(f"{name}.txt", name.encode())])
        add_comment(Caller(user), repo.issues.get(number=1), body=f"@{name} {work.head}")
        pull = open_pull(Caller(user), repo, title=name, base="start", head=name)
        request_reviews(Caller(user), pull, users=[me])
        first = pull_in(repo, 2)
        anchor = anchor_at(first, path=b"log", commit_id=first.head_sha, side="RIGHT", line=1)
        add_thread(Caller(user), first, body=name, anchor=anchor, is_pending=False)
        run_check(
            owner, repo, first.head_sha, name=name, output={"annotations": [annotation("log")]}
        )
        for source in (repo, org):
            add_ruleset(owner, source, checks_rule((name, owner)), enforcement="evaluate")
        workflows.failed()
        workflows.call("PUT", f"/repos/{repo}/environments/{name}")
        set_secret(owner, workflows.actions, name.replace("-", "_"), name).raise_for_status()
        status = {"state": "success", "context": name}
        owner.api.post(f"/repos/{repo}/statuses/{first.head_sha}", json=status).raise_for_status()
        owner.api.post(
            f"/repos/{repo}/protection_rules", json={"pattern": f"{name}/*"}
        ).raise_for_status()

    token, panel = {"Authorization": f"token {owner.token}"}, Client()
    for each, person in ((client, owner), (panel, administrator)):
        each.force_login(person.user)
        each.get("/new")  # A first request makes more.

    def cost(path):
        url, asker = path.format(org=org, repo=repo, me=me), panel if "/admin/" in path else client
        memo._store().execute("DELETE FROM memo")
        close_idle_readers()
        before = gits_started()
        with CaptureQueriesContext(connection) as queries:
            assert asker.get(url, headers=token).status_code == 200, path
        return len(queries), int(gits_started() - before)

    # Earlier tests may have left deliveries that wait for good, as on a paused line.
    pending = Delivery.objects.filter(state="pending", failures=0, line__is_paused=False)
    earlier = pending.exclude(event__created_at__gte=owner.user.created_at)
    pending = pending.exclude(pk__in=list(earlier.values_list("pk", flat=True)))
    add_a_row_to_each()
    measured = []
    for rows in (1, 3):
        for _ in range(rows):
            add_a_row_to_each()
        wait_until(lambda: not pending.exists(), "the deliveries")
        measured.append({path: cost(path) for path in COSTS})
    close_idle_readers()
    few, more = measured
    grown = {path: (few[path], more[path]) for path in COSTS if few[path] != more[path]}
    assert not grown, f"these grow with their rows: {grown}"
    changed = {path: each for path, each in more.items() if each != COSTS[path]}
    assert not changed, f"these now cost: {changed}"
