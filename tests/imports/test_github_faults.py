"""What GitHub is reported to do to an importer, and what the import makes of it."""

import json
import re
from uuid import uuid4

import pytest

from repos.comments.hiding import hide_comment
from repos.comments.models import CommitComment
from repos.imports.github.mentions import JOINER, link_mentions, rewrite_mentions
from repos.imports.github.totals import ONLY_IN_GRAPHQL
from repos.issues.deletion import delete_issue
from repos.issues.models import Comment
from repos.issues.transfers import transfer_issue
from tests.support.importing import ok
from tests.support.pages import links, words
from tests.support.programs import wait_until
from tests.support.pulls import open_pull

BAD_GATEWAY = (502, {}, {"message": "Server Error"})


def bodies(rows):
    return [row["body"] for row in rows]


def lost(move):
    """The source's owner is mostly not mapped, and so is no collaborator here."""
    return {key: why for key, why in move.left_behind().items() if key[0] != "collaborators"}


def test_a_list_that_fails_is_read_in_smaller_pages_or_left_for_later(move):
    move.write("issues", title="Long")
    for number in range(7):
        move.write("issues/1/comments", body=f"Said {number}")
    move.write("labels", name="bug")

    def upset(url, body, ask):
        is_large = url.path.endswith("/issues/comments") and int(url.query["per_page"]) > 5
        return BAD_GATEWAY if is_large or url.path.endswith("/labels") else None

    move.github.upset = upset
    assert move.start(ends="error")["failed_step"] == "labels"
    move.retry(skip=True)
    assert bodies(move.get("issues/1/comments")) == [f"Said {number}" for number in range(7)]
    assert not move.github.times_of("issues/1/comments")
    assert "502" in move.left_behind()["parts", "Labels"]
    assert move.counts()["labels"] == (1, 0)

    move.github.upset = lambda *call: None
    move.catch_up()
    assert (move.counts()["labels"], lost(move)) == ((1, 1), {})


def test_what_lies_past_the_cap_of_a_list_is_fetched_another_way_or_reported(move, work):
    for number in (1, 2, 3):
        move.write("issues", title=f"Issue {number}")
        move.write("issues/1/comments", body=f"Said {number}")
        move.write("releases", tag_name=f"v{number}")
        move.write("milestones", title=f"Plan {number}")

    def upset(url, body, ask):
        if re.search(r"/(releases|milestones|issues|issues/comments)$", url.path):
            status, _, rows = ask()
            return status, {}, rows[:2]
        return None

    move.github.upset = upset
    move.start()
    counts = move.counts()
    assert [counts[kind] for kind in ("issues", "comments", "releases")] == [(3, 3)] * 3
    assert counts["milestones"] == (3, 2)
    assert "1 fewer" in move.left_behind()["milestones", "The difference"]


def test_events_past_the_cap_of_their_list_are_asked_of_each_older_issue(move, owner):
    for number in (1, 2):
        move.write("issues", title="First")
        for title in ("Second", "Third"):
            ok(owner.api.patch(f"{move.there}/issues/{number}", json={"title": title}))

    def upset(url, body, ask):
        if not url.path.endswith("/issues/events"):
            return None
        if "page" in url.query:
            return 422, {}, {"message": "Pagination is limited", "documentation_url": ""}
        return ask(url.update_query(per_page=1))

    move.github.upset = upset
    move.start()
    for number in (1, 2):
        events = move.get(f"issues/{number}/events")
        assert sorted(event["rename"]["to"] for event in events) == ["Second", "Third"]
    assert (move.counts()["timeline events"], lost(move)) == ((4, 4), {})


def test_an_issue_that_is_deleted_meanwhile_hides_no_other(move, owner, repository):
    for number in range(1, 6):
        move.write("issues", title=f"Issue {number}")

    def upset(url, body, ask):
        if url.path.endswith("/issues") and url.query["direction"] == "asc":
            if url.query.get("page") == "2":
                delete_issue(owner.caller, repository.issues.get(number=1))
            return ask(url.update_query(per_page=2))
        return None

    move.github.upset = upset
    move.start()
    assert {2, 3, 4, 5} <= {issue["number"] for issue in move.get("issues")}
    assert move.github.times_of("/issues/3")


def private_picture(move, owner):
    """Serve one to the token alone, and return its URL."""
    path = f"/user-attachments/assets/{uuid4()}"

    def upset(url, body, ask):
        has_token = move.github.calls[-1][1]["Authorization"] == f"Bearer {owner.token}"
        is_served = url.path == path and has_token
        return (200, {"Content-Type": "image/png"}, b"picture") if is_served else None

    move.github.upset = upset
    return move.github.url + path


def test_private_attachments_are_copied_and_hidden_comments_stay_hidden(move, server, owner):
    ok(owner.api.patch(move.there, json={"private": True}))
    lost = f"{move.github.url}/user-attachments/files/7/log.txt"
    move.write("issues", title="Look", body=f'<img src="{private_picture(move, owner)}"> {lost}.')
    abuse = move.write("issues/1/comments", body="Rude")
    hide_comment(owner.caller, Comment.objects.get(pk=abuse["id"]), reason="abuse")
    move.start()
    copy = move.jobs.get().repository
    address = copy.attachments.get().get_absolute_url()
    assert move.get("issues/1")["body"] == f'<img src="{server.url}{address}"> {lost}.'
    picture = owner.pages.get(address)
    assert (picture.headers["Content-Type"], picture.content) == ("image/png", b"picture")
    assert move.counts()["attachments"] == (2, 1)
    assert "still leads to the source" in move.left_behind()["attachments", lost]
    assert Comment.objects.get(issue__repository=copy).hidden_as == "abuse"


def hide_one(move, owner):
    """In a public source."""
    ok(owner.api.patch(move.there, json={"private": False}))
    move.write("issues", title="Heated")
    move.write("issues/1/comments", body="Polite")
    abuse = move.write("issues/1/comments", body="Rude")
    hide_comment(owner.caller, Comment.objects.get(pk=abuse["id"]), reason="abuse")


def hidden(move):
    comments = Comment.objects.filter(issue__repository=move.jobs.get().repository)
    return dict(comments.values_list("body", "hidden_as"))


def test_without_a_token_no_hidden_comment_is_published(move, owner):
    hide_one(move, owner)
    job = move.start(vcs_password="", ends="auth_failed")
    assert "hidden" in job["error_message"]
    assert owner.api.get(f"{move.here}/issues/1/comments").status_code == 409
    move.retry()
    assert (hidden(move), lost(move)) == ({"Polite": "", "Rude": "abuse"}, {})

    move.write("issues/1/comments", body="Later")
    assert "hidden" in move.catch_up(vcs_password="", ends="auth_failed")["error_message"]
    assert "Later" not in hidden(move)


def test_rest_tells_what_is_hidden_on_issues_but_not_on_commits(move, owner, work):
    def upset(url, body, ask):
        if not url.path.endswith("/issues/comments"):
            return None
        status, headers, (polite, rude) = ask()
        rows = [polite | {"minimized": None}, rude | {"minimized": {"reason": "ABUSE"}}]
        return status, headers, rows

    hide_one(move, owner)
    rude = move.write(f"commits/{work.head}/comments", body="Rude too")
    hide_comment(owner.caller, CommitComment.objects.get(pk=rude["id"]), reason="spam")
    move.github.upset = upset
    assert move.start(vcs_password="", ends="auth_failed")["failed_step"] == "other reactions"
    assert hidden(move) == {"Polite": "", "Rude": "abuse"}
    move.retry()
    assert move.jobs.get().repository.commit_comments.get().hidden_as == "spam"
    assert list(lost(move)) == [("parts", ONLY_IN_GRAPHQL)]


@pytest.mark.parametrize("token", ["is lacking", "is given"])
def test_an_import_goes_on_without_graphql_only_when_told_to(move, owner, token):
    hide_one(move, owner)
    move.write("issues", title="Look", body=private_picture(move, owner))
    serve = move.github.upset
    move.github.upset = lambda url, *call: (
        BAD_GATEWAY if url.path == "/api/graphql" else serve(url, *call)
    )
    if token == "is lacking":
        move.credentials = {}
    job = move.start(ends="error" if move.credentials else "auth_failed")
    assert "hidden at the source would be shown" in job["error_message"]
    move.retry(skip=True)
    assert hidden(move) == {"Polite": "", "Rude": ""}
    assert any("hidden at the source would be shown" in why for why in move.left_behind().values())
    assert "reactions" not in move.counts()
    assert move.counts()["attachments"] == (1, 0)  # It is still known that the source is public.

    move.github.upset = serve
    move.catch_up(vcs_password=owner.token)
    assert hidden(move) == {"Polite": "", "Rude": "abuse"}


def test_a_link_in_a_public_repository_cannot_borrow_the_token(move, owner):
    ok(owner.api.patch(move.there, json={"private": False}))
    move.write("issues", title="Look", body=private_picture(move, owner))
    move.start()
    assert move.counts()["attachments"] == (1, 0)


def test_a_name_links_to_nobody_until_it_is_mapped(move, owner, teammate):
    move.write("issues", title="Ask", body=f"@{teammate.login} and @{owner.login}")
    move.write("issues/1/reactions", content="heart")
    move.start()

    def mentioned():
        html = owner.api.get(
            f"{move.here}/issues/1", headers={"Accept": "application/vnd.github.html+json"}
        ).json()["body_html"]
        return [each.login for each in (owner, teammate) if links(html, f"/{each.login}")]

    assert mentioned() == []
    refused = owner.api.post(f"{move.here}/import/users", json={"users": {"a": teammate.login}})
    assert "Only an administrator" in refused.text
    page = f"/{owner.login}/copy/import"
    owner.pages.submit(f"{page}/authors", {"users": f"{owner.login},{owner.login}"}, form_at=page)
    assert mentioned() == [owner.login]
    [reaction] = move.get("issues/1/reactions")
    assert move.get("issues/1")["user"]["login"] == reaction["user"]["login"] == owner.login

    ok(owner.api.patch(f"{move.there}/issues/1", json={"body": "Changed there"}))
    move.catch_up()
    assert (move.get("issues/1")["body"], lost(move)) == ("Changed there", {})


def test_only_what_would_be_linked_is_rewritten():
    login_of = {"old": "new"}.get
    for same in ("`@old`", "    @other", "```\n@old\n```", "a@old.com", "@org/team", "[@a](/b)"):
        assert rewrite_mentions(same, login_of) == same
    text = rewrite_mentions("@old, _@other_ and &#64;third", login_of)
    assert text == f"@new, _@{JOINER}other_ and &#64;{JOINER}third"
    assert link_mentions(text, {"other": "here"}.get).startswith("@new, _@here_")


def test_the_number_of_a_transferred_issue_is_never_given_out(move, owner, repository):
    for title in ("Stays", "Moves"):
        move.write("issues", title=title)
    transfer_issue(owner.caller, repository.issues.get(number=2), owner.create("other"))
    move.start()
    assert [issue["title"] for issue in move.get("issues")] == ["Stays"]
    assert ok(owner.api.post(f"{move.here}/issues", json={"title": "Next"}))["number"] == 3


def test_the_number_of_a_discussion_is_never_given_out(move, owner):
    def upset(url, body, ask):
        if url.path == f"/api/v3{move.there}":
            status, headers, about = ask()
            return status, headers, about | {"has_discussions": True}
        if url.path == "/api/graphql" and b"discussions(" in body:
            asked = json.loads(body)
            asked["query"] = re.sub(r"(?s)discussions\(.*?} }", "", asked["query"])
            status, headers, found = ask(body=json.dumps(asked).encode())
            found["data"]["repository"]["discussions"] = {"totalCount": 1, "nodes": [{"number": 6}]}
            return status, headers, found
        return None

    move.github.upset = upset
    move.start()
    assert move.counts()["discussions"] == (1, 0)
    assert ok(owner.api.post(f"{move.here}/issues", json={"title": "Next"}))["number"] == 7


def test_a_missed_issue_is_asked_for_whatever_the_source_is_called(move, owner, repository):
    for title in ("Moves", "Missed"):
        move.write("issues", title=title)
    ok(owner.api.patch(move.there, json={"name": "disabled"}))
    delete_issue(owner.caller, repository.issues.get(number=1))
    move.github.upset = lambda url, *_: (200, {}, []) if url.path.endswith("/issues") else None
    move.start(vcs_url=f"{move.github.url}/{owner.login}/disabled")
    assert [issue["title"] for issue in move.get("issues")] == ["Missed"]


def test_a_pull_request_from_a_fork_keeps_its_commits_under_another_number(
    move, owner, stranger, repository, work
):
    def push(branch):
        work.git("switch", "--quiet", branch)
        work.commit({branch: str(uuid4())})
        work.git("push", stranger.url(fork), branch)
        return work.head

    def pull_refs():
        refs = move.jobs.get().repository.refs.filter(name__regex="^refs/pull/.*/head")
        return {int(name.split("/")[2]): sha for name, sha in refs.values_list("name", "sha")}

    ok(owner.api.patch(move.there, json={"private": False}))
    move.start()
    copy = move.jobs.get().repository
    ours = open_pull(owner, copy, owner.clone(copy), "ours")
    fork, heads = ok(stranger.api.post(f"{move.there}/forks"))["full_name"], []
    for branch in ("one", "two"):
        work.git("branch", branch, "main")
        heads.append(push(branch))
        offer = {"title": branch, "base": "main", "head": f"{stranger.login}:{branch}"}
        ok(stranger.api.post(f"{move.there}/pulls", json=offer))

    def take_a_number(url, body, ask):
        if url.path.endswith("/labels"):  # The source's refs have come by now.
            ok(owner.api.post(f"{move.here}/issues", json={"title": "Our second"}))

    move.github.upset = take_a_number
    move.catch_up()
    move.github.upset = lambda *call: None
    assert pull_refs() == {1: ours.head_sha, 3: heads[0], 4: heads[1]}

    heads = [push("one"), push("two")]
    moved = repository.refs.filter(name__endswith="/head", sha__in=heads)
    wait_until(lambda: moved.count() == 2, "their new heads")
    move.catch_up()
    assert pull_refs() == {1: ours.head_sha, 3: heads[0], 4: heads[1]}
    assert [file["filename"] for file in move.get("pulls/3/files")] == ["one"]
    assert {kind for kind, what in lost(move) if what != "The difference"} == {"numbers"}


def test_a_mistyped_url_is_corrected(move, owner, administrator):
    move.start(vcs_url=f"{move.url}-typo", ends="error")
    listed = administrator.pages.get("/admin/repositories/repository/", params={"q": owner.login})
    assert "Import failed" in listed.text
    assert "Being imported" not in words(listed.text).partition("Import failed")[2][:200]
    assert "cannot finish" in owner.api.patch(f"{move.here}/import", json={"skip": True}).text
    page = f"/{owner.login}/copy/import"
    owner.pages.submit(f"{page}/retry", {"url": move.url, "token": owner.token}, form_at=page)
    assert move.ended("complete")["vcs_url"] == move.url
