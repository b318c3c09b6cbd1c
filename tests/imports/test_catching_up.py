"""An import that is run again brings what has changed, and keeps what was changed here."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.utils import timezone

from repos.imports.github.mentions import JOINER
from tests.imports.test_from_another_forge import END_LEASES, fill
from tests.support.github_mock import Relay
from tests.support.importing import ok
from tests.support.pages import words
from tests.support.people import PASSWORD
from tests.support.programs import wait_until
from tests.support.pulls import open_pull
from tests.support.server import forge

POST = "body author { login } reactions(first: 9) { nodes { content user { login } } }"
COMMENTS = f"comments(first: 9) {{ nodes {{ {POST} createdAt minimizedReason }} }}"
SHARED = f"""number title state locked closedAt {POST} {COMMENTS} milestone {{ title }}
    labels(first: 9) {{ nodes {{ name }} }} assignees(first: 9) {{ nodes {{ login }} }}"""
EVERYTHING = f"""query($owner: String!, $name: String!) {{ repository(owner: $owner, name: $name) {{
    issues(first: 20) {{ nodes {{ {SHARED} stateReason isPinned
        subIssues(first: 9) {{ nodes {{ number }} }} }} }}
    pullRequests(first: 9) {{ nodes {{ {SHARED} headRefOid mergedAt mergeCommit {{ oid }} isDraft
        changedFiles reviews(first: 9) {{ nodes {{ {POST} state }} }}
        reviewRequests(first: 9) {{ nodes {{ requestedReviewer {{ ... on User {{ login }} }} }} }}
        reviewThreads(first: 9) {{ nodes {{ path line resolvedBy {{ login }} {COMMENTS} }} }} }} }}
    commitComments(first: 9) {{ nodes {{ {POST} commit {{ oid }} minimizedReason }} }}
    labels(first: 9) {{ nodes {{ name color }} }}
    milestones(first: 9) {{ nodes {{ number title state }} }}
    releases(first: 9) {{ nodes {{ tagName description isDraft
        reactions(first: 9) {{ nodes {{ content }} }}
        releaseAssets(first: 9) {{ nodes {{ name size }} }} }} }} }} }}"""


def picture(ask, get, owner, name):
    """All that the API says of a repository's discussions."""
    found = ask({"query": EVERYTHING, "variables": {"owner": owner, "name": name}})
    assert "errors" not in found, found
    found = found["data"]["repository"]
    for rows in (found["issues"]["nodes"], found["pullRequests"]["nodes"]):
        rows.sort(key=lambda row: row["number"])
        for row in rows:
            timeline = get(f"/repos/{owner}/{name}/issues/{row['number']}/timeline?per_page=100")
            row["timeline"] = sorted(
                (entry["created_at"], entry["event"], entry["actor"]["login"]) for entry in timeline
            )
    return found


def renamed(value, names):
    if isinstance(value, dict):
        return {key: renamed(each, names) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [renamed(each, names) for each in value]
    return names.get(value, value.replace(JOINER, "")) if isinstance(value, str) else value


@pytest.mark.both_databases("crashes")
def test_a_second_site_that_catches_up_through_kills_is_the_same(
    server, owner, stranger, repository, work, migrated_site, serve_new_site, tmp_path
):
    def send(method, path, **fields):
        return ok(owner.api.request(method, f"/repos/{repository}/{path}", json=fields or None))

    def ask(body):
        return ok(owner.api.post(f"{server.url}/api/graphql", json=body))

    def mutate(name, given):
        found = ask({"query": f"mutation {{ {name}(input: {{{given}}}) {{ clientMutationId }} }}"})
        assert "errors" not in found, found

    fill(owner, stranger, repository, work)
    ok(owner.api.put(f"/repos/{repository}/collaborators/{stranger.login}"))
    one, two, three = (send("GET", f"issues/{number}") for number in (1, 2, 3))
    first, second, third, *_ = send("GET", "issues/comments")
    asked, answered = send("GET", "pulls/5/comments")
    [release], head = send("GET", "releases"), send("GET", "commits/main")["sha"]
    on_commit = send("POST", f"commits/{head}/comments", body="On a commit")
    for path in (
        *("issues/1", "issues/5", f"issues/comments/{first['id']}", f"releases/{release['id']}"),
        *(f"pulls/comments/{asked['id']}", f"comments/{on_commit['id']}"),
    ):
        send("POST", f"{path}/reactions", content="heart")
    send("PATCH", "issues/1", title="Renamed", body=f"See #2, @{stranger.login}")
    send("POST", "issues/1/assignees", assignees=[owner.login])
    send("POST", "issues/1/sub_issues", sub_issue_id=three["id"])
    send("POST", "pulls/5/requested_reviewers", reviewers=[owner.login])
    mutate("pinIssue", f'issueId: "{one["node_id"]}"')
    mutate("minimizeComment", f'subjectId: "{second["node_id"]}", classifier: ABUSE')
    its_threads = "... on PullRequest { reviewThreads(first: 1) { nodes { id } } }"
    found = ask(
        {"query": f'{{ node(id: "{send("GET", "pulls/5")["node_id"]}") {{ {its_threads} }} }}'}
    )
    thread = found["data"]["node"]["reviewThreads"]["nodes"][0]["id"]
    mutate("resolveReviewThread", f'threadId: "{thread}"')

    site = serve_new_site()
    account = ("mover", "--email", "mover@example.com", "--password", PASSWORD)
    forge("user", "create", *account, **migrated_site)
    token = forge("token", "create", "mover", **migrated_site).stdout.strip()
    headers = {"Authorization": f"token {token}"}
    (users := tmp_path / "users.csv").write_text(f"{owner.login},mover\n")

    def run(*options, kills=()):
        nonlocal site
        arguments = (
            "import",
            f"{relay.url}/{repository}",
            "mover/copy",
            "--github",
            "--users",
            users,
        )
        relay.holds = lambda url: bool(left) and url.path.endswith(left[0])
        left = list(kills)
        command = pool.submit(
            forge, *arguments, *options, **migrated_site, FORGE_IMPORT_TOKEN=owner.token
        )
        while left:
            assert relay.is_holding.wait(60), command.result()
            site.kill()
            left.pop(0)
            relay.go_on.set()
            assert forge("shell", "-c", END_LEASES, **migrated_site).returncode == 0
            relay.go_on.clear()
            relay.is_holding.clear()
            site = serve_new_site()
        assert command.result().returncode == 0, command.result().stderr
        ours = picture(
            lambda body: ok(site.http.post("/api/graphql", json=body, headers=headers)),
            lambda path: ok(site.http.get(f"/api/v3{path}", headers=headers)),
            "mover",
            "copy",
        )
        theirs = picture(ask, lambda path: ok(owner.api.get(path)), owner.login, repository.name)
        names = {"mover": owner.login, f"{stranger.login}[imported]": stranger.login}
        ours, theirs = renamed(ours, names), renamed(theirs, {})
        for kind in theirs:
            for here, there in zip(ours[kind]["nodes"], theirs[kind]["nodes"], strict=True):
                assert here == there
        job = ok(site.http.get("/api/v3/repos/mover/copy/import", headers=headers))
        lines = ok(site.http.get("/api/v3/repos/mover/copy/import/left_behind", headers=headers))
        assert [(row["kind"], row["what"]) for row in lines] == [("collaborators", stranger.login)]
        short = {row["kind"]: row["source"] - row["forge"] for row in job["counts"]}
        assert {kind: count for kind, count in short.items() if count} == {"collaborators": 1}

    with Relay(server.url) as relay, ThreadPoolExecutor() as pool:
        run()
        send("PATCH", "issues/2", state="closed", labels=[], milestone=None)
        send("PATCH", "issues/3", state="open")
        send("PATCH", "labels/bug", new_name="fault", color="00ff00")
        send("PATCH", "milestones/1", title="First", state="closed")
        send("PATCH", f"issues/comments/{first['id']}", body="Edited")
        send("DELETE", f"issues/comments/{third['id']}")
        send("PATCH", f"pulls/comments/{answered['id']}", body="Edited too")
        send("POST", f"pulls/5/comments/{asked['id']}/replies", body="And")
        send("PATCH", f"releases/{release['id']}", body="Newer")
        send("DELETE", f"comments/{on_commit['id']}")
        send("POST", "issues", title="New", labels=["fresh"])
        send("POST", "issues/6/comments", body="New too")
        send("POST", "issues/2/reactions", content="eyes")
        send("POST", "issues/1/sub_issues", sub_issue_id=two["id"])
        mutate("unpinIssue", f'issueId: "{one["node_id"]}"')
        mutate("unresolveReviewThread", f'threadId: "{thread}"')
        send("PUT", "pulls/5/merge")
        run("--catch-up", kills=("/issues/comments", "/issues/events"))


def test_what_was_changed_here_is_kept_and_a_used_number_is_not_taken(
    move, owner, repository, work
):
    def here(method, path, **fields):
        return ok(owner.api.request(method, f"{move.here}/{path}", json=fields or None))

    move.write("issues", title="Both", body="Old", labels=["one"])
    said = [move.write("issues/1/comments", body=text)["id"] for text in ("Edit", "Delete")]
    move.start()
    edited, deleted = (comment["id"] for comment in move.get("issues/1/comments"))
    here("PATCH", "issues/1", title="Ours", labels=["one", "ours"])
    here("PATCH", f"issues/comments/{edited}", body="Our edit")
    here("DELETE", f"issues/comments/{deleted}")
    here("POST", "git/refs", ref="refs/heads/ours", sha=work.head)
    here("PUT", "contents/ours.txt", message="Ours", content="b3Vycw==", branch="ours")
    ours = here("POST", "pulls", title="Our second", head="ours", base="main")

    theirs = {"title": "Theirs", "body": "New", "labels": ["theirs"]}
    ok(owner.api.patch(f"{move.there}/issues/1", json=theirs))
    for key in said:
        ok(owner.api.patch(f"{move.there}/issues/comments/{key}", json={"body": "Their edit"}))
    pull = open_pull(owner, repository, work, "topic")
    move.write("issues/2/comments", body="On #2, not #1, `#2` or other/one#2")
    move.write("issues", title="Their third")
    page = f"/{owner.login}/copy/import"
    owner.pages.submit(f"{page}/catch-up", {"token": owner.token}, form_at=page)
    assert move.ended("complete")["round"] == 2

    issue = move.get("issues/1")
    assert (issue["title"], issue["body"]) == ("Ours", "New")
    assert [label["name"] for label in issue["labels"]] == ["ours", "theirs"]
    assert [comment["body"] for comment in move.get("issues/1/comments")] == ["Our edit"]
    assert [move.get(f"issues/{n}")["title"] for n in (2, 3)] == ["Our second", "Their third"]
    for number, head in ((2, ours["head"]["sha"]), (4, pull.head_sha)):
        assert move.get(f"pulls/{number}")["head"]["sha"] == head
        assert move.get(f"git/ref/pull/{number}/head")["object"]["sha"] == head
    [comment] = move.get("issues/4/comments")
    assert comment["body"] == "On #4, not #1, `#2` or other/one#2"
    shown = words(owner.pages.get(page).text)
    for told in ("Both sides changed its title", "It was deleted here", "so it is #4"):
        assert told in shown


def test_stopping_to_catch_up_keeps_the_repository(move, owner):
    move.write("issues", title="Stays")
    move.start()
    move.github.upset = lambda *call: (429, {"Retry-After": "600"}, {"message": "Wait"})
    ok(owner.api.post(f"{move.here}/import/catch_up", json=move.credentials))
    wait_until(move.jobs.exclude(not_before=None).exists, "the rate limit")
    assert move.get("issues/1")["title"] == "Stays"
    ok(owner.api.delete(f"{move.here}/import"))
    assert move.get("issues/1")["title"] == "Stays"
    assert [what for kind, what in move.left_behind() if kind == "parts"] == ["Catching up"]
    assert not move.jobs.get().encrypted_credentials

    move.jobs.update(can_catch_up=False)
    assert "earlier version" in owner.api.post(f"{move.here}/import/catch_up").json()["message"]


def test_a_repository_that_is_archived_while_it_catches_up_takes_no_more(move, owner):
    move.start()
    move.write("issues", title="Late")
    move.github.upset = lambda *call: (429, {"Retry-After": "600"}, {"message": "Wait"})
    ok(owner.api.post(f"{move.here}/import/catch_up", json=move.credentials))
    wait_until(move.jobs.exclude(not_before=None).exists, "the rate limit")
    ok(owner.api.patch(move.here, json={"archived": True}))
    move.jobs.update(not_before=timezone.now())
    assert "is archived" in move.ended("error")["error_message"]
    assert ok(owner.api.get(move.here))["archived"]
    assert move.get("issues") == []
