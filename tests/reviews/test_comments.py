import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from repos.issues.links import link_to
from repos.pulls.models import Thread
from repos.pulls.reviews.positions import positions_now
from repos.pulls.reviews.queries import visible_threads
from tests.support.checks import gits_started
from tests.support.pulls import open_pull
from tests.support.receiver import add_hook
from tests.support.reviews import at, comment, lines, on_line, review


def test_a_thread_is_answered_edited_resolved_and_deleted(pull, owner, teammate, repository):
    first = comment(teammate, pull, 4, start_line=2).json()
    replies = at(pull, f"/comments/{first['id']}/replies")
    second = owner.api.post(replies, json={"body": "Because"}).json()
    third = comment(teammate, pull, body="I see", in_reply_to=second["id"]).json()

    assert (first["start_line"], first["line"], first["side"]) == (2, 4, "RIGHT")
    assert first["diff_hunk"].endswith("-line 3\n+new 3\n line 4")
    assert [each.get("in_reply_to_id") for each in (first, second, third)] == [
        None,
        *[first["id"]] * 2,
    ]

    edit = {"body": "Why so?", "version": 1}
    assert [teammate.api.patch(first["url"], json=edit).status_code for _ in range(2)] == [200, 409]
    resolution = at(pull, f"/threads/{first['thread_id']}/resolution")
    assert owner.api.put(resolution).json()["resolved_by"]["login"] == owner.login
    assert owner.api.delete(resolution).json()["resolved"] is False
    listed = owner.api.get(f"/repos/{repository}/pulls/comments", params={"direction": "desc"})
    assert [each["body"] for each in listed.json()] == ["I see", "Because", "Why so?"]

    owner.api.delete(first["url"])
    assert owner.api.get(third["url"]).json()["in_reply_to_id"] == second["id"]
    for each in (second, third):
        owner.api.delete(each["url"])
    assert (pull.threads.count(), pull.reviews.count()) == (0, 0)


def test_comments_follow_their_lines_or_are_outdated(pull, work, teammate):
    comment(teammate, pull, 3)
    comment(teammate, pull, None, position=13)
    comment(teammate, pull, 3, side="LEFT")
    comment(teammate, pull, None, subject_type="file")

    def places():
        listed = teammate.api.get(at(pull, "/comments")).json()
        return [(each["original_line"], each["line"], each["position"]) for each in listed]

    assert places() == [(3, 3, 4), (25, 25, 13), (3, 3, 3), (None, None, 1)]
    work.push_commit({"a.txt": "top\n" + lines(25).replace("line 3\n", "other\n")})
    assert places() == [(3, None, None), (25, 26, 14), (3, 3, 4), (None, None, 1)]
    threads = teammate.api.get(at(pull, "/threads")).json()
    assert [each["outdated"] for each in threads] == [True, False, False, False]


def test_a_comment_on_a_latin_1_line_is_saved(work, owner, repository):
    text = "Le café de la crème brûlée est déjà fermé\n".encode("latin-1")
    pull = open_pull(owner, repository, work, "topic", {"café.txt".encode("latin-1"): text})

    url = comment(owner, pull, 1, "Ça va", path="café.txt").json()["url"]

    saved = owner.api.get(url).json()
    assert (saved["path"], saved["body"]) == ("café.txt", "Ça va")
    assert saved["diff_hunk"].endswith("+Le café de la crème brûlée est déjà fermé")


@pytest.mark.both_databases("sends odd text")
def test_a_bad_comment_is_refused_with_its_field(pull, teammate):
    huge = 10**30
    bad = [
        ("body", {"body": " "}),
        ("body", {"body": "\0"}),
        ("path", {"path": "README.md"}),
        ("path", {"path": ""}),
        ("line", {"line": None}),
        ("line", {"line": huge}),
        ("position", {"line": None, "position": huge}),
        ("start_line", {"start_line": 4}),
        ("start_side", {"start_line": 2, "start_side": "LEFT"}),
        ("side", {"side": "UP"}),
        ("commit_id", {"commit_id": "f" * 40}),
        ("in_reply_to", {"in_reply_to": huge}),
    ]
    for field, change in bad:
        answer = comment(teammate, pull, **change)
        assert (answer.status_code, answer.json()["errors"][0]["field"]) == (422, field)
    for comments in (["text"], [None], [{}], [on_line(body="")], "text"):
        assert review(teammate, pull, "COMMENT", comments=comments).status_code == 422
    for path in (at(pull, f"/reviews/{huge}"), at(pull, f"/threads/{huge}")):
        assert teammate.api.get(path).status_code == 404
    assert not pull.reviews.exists()


def test_lists_take_no_more_queries_for_more_rows(pull, work, owner, teammate, repository):
    def counts():
        client = Client(headers={"Authorization": f"token {owner.token}", "Host": "127.0.0.1"})
        paths = [at(pull, f"/{name}") for name in ("reviews", "comments", "threads")]
        with CaptureQueriesContext(connection) as queries:
            for path in (*paths, f"/repos/{repository}/pulls/comments"):
                assert client.get(f"/api/v3{path}").status_code == 200
            [
                (one.author, one.review)
                for t in visible_threads(pull, None)
                for one in t.shown_comments
            ]
        return len(queries)

    comment(teammate, pull)
    counts()
    few = counts()
    review(owner, pull, "COMMENT", comments=[on_line(line) for line in (1, 2, 25)])
    comment(owner, open_pull(owner, repository, work, "other", {"a.txt": lines(1)}))

    assert counts() == few


def test_webhooks_tell_of_reviews_comments_and_threads_as_they_stood(
    pull, owner, teammate, repository, receiver
):
    names = [f"pull_request_review{end}" for end in ("", "_comment", "_thread")]
    add_hook(owner, f"repos/{repository}", receiver.url, names)
    url = at(pull, f"/reviews/{review(teammate, pull, comments=[on_line()]).json()['id']}")
    [first] = teammate.api.get(f"{url}/comments").json()
    teammate.api.patch(first["url"], json={"body": "Still pending"})
    teammate.api.post(f"{url}/events", json={"event": "APPROVE"})
    teammate.api.put(url, json={"body": "Fine"})
    teammate.api.patch(first["url"], json={"body": "Edited"})
    owner.api.put(at(pull, f"/threads/{first['thread_id']}/resolution"))
    owner.api.delete(first["url"])
    owner.api.put(f"{url}/dismissals", json={"message": "Stale"})

    reviews, comments, [thread] = map(receiver.wait_for, names, (3, 3, 1))

    assert [(each["action"], each["review"]["state"]) for each in reviews] == [
        ("submitted", "approved"),
        ("edited", "approved"),
        ("dismissed", "dismissed"),
    ]
    assert [(each["action"], each["comment"]["body"]) for each in comments] == [
        ("created", "Still pending"),
        ("edited", "Edited"),
        ("deleted", "Edited"),
    ]
    assert comments[1]["changes"] == {"body": {"from": "Still pending"}}
    assert (thread["action"], thread["thread"]["comments"][0]["line"]) == ("resolved", 3)
    assert thread["pull_request"]["head"]["sha"] == pull.head_sha


def test_threads_are_placed_after_a_push_without_comparing_earlier_versions(pull, work, teammate):
    def gits_after_a_push(number):
        comment(teammate, pull, 3 + number)
        work.push_commit({"a.txt": "top\n" + lines(3, 25), "other.txt": f"{number}\n"})
        teammate.api.get(at(pull))
        before = gits_started()
        found = positions_now(list(Thread.objects.filter(pull=pull.pk)))
        assert [found[pk].line for pk in sorted(found)] == [4, *range(4, 4 + number)]
        return gits_started() - before

    counts = [gits_after_a_push(number) for number in range(4)]

    assert counts[3] <= counts[1]


def test_threads_count_towards_a_page_of_the_conversation(pull, owner, teammate):
    for _ in range(2):
        review(teammate, pull, "COMMENT", comments=[on_line()] * 100).raise_for_status()
    anchor = f"discussion_r{comment(teammate, pull, body='The last word').json()['id']}"

    first = owner.pages.get(f"{pull.get_absolute_url()}?wait").text
    linked = owner.pages.get(link_to(pull.issue, anchor).replace("#", "&wait#")).text

    assert (first.count('class="box thread"'), "The last word" in first) == (200, False)
    assert (linked.count('class="box thread"'), f'id="{anchor}"' in linked) == (1, True)
