"""What the merge box keeps, says and writes, and what lists show of a pull request."""

import html
import re
import subprocess

import pytest
from playwright.sync_api import expect

from repos.pulls import actions
from repos.pulls.merging.waiting import enable_auto_merge
from repos.pulls.reviews.reviewing import submit_review
from tests.support.browser import sign_in
from tests.support.clones import ENVIRONMENT
from tests.support.forms import PageForm
from tests.support.pages import words
from tests.support.pulls import merge, open_pull, reread

CY, DEE = "Co-authored-by: Cy <cy@example.org>", "Signed-off-by: Dee <dee@example.org>"
AUTHOR = "Co-authored-by: Author <author@example.com>"


def report(person, pull, state):
    url = f"/repos/{pull.repository}/statuses/{pull.head_sha}"
    person.api.post(url, json={"state": state}).raise_for_status()


def review(person, pull, state):
    pull.repository.collaborators.get_or_create(user=person.user)
    return submit_review(person.caller, pull, state=state, body="So", commit_id=pull.head_sha)


@pytest.mark.parametrize(
    ("written", "others"),
    [(None, ["Refs: #7"]), (f"Mine\r\n\r\n{CY}\r\n\r\nMore\r\n\r\nTicket: 9", ["Ticket: 9"])],
    ids=["usual", "written"],
)
def test_a_squash_ends_with_each_credit_once(work, owner, repository, written, others):
    pull = open_pull(owner, repository, work, "topic")
    work.commit(message=f"First\n\nWhy.\n---\nNotes\n\n{CY}\n{DEE}")
    work.commit(message="Second\n\nRefs: #7\nco-authored-by: C. Y. <CY@example.org>")
    work.push_commit(message=f"Third\n\n{DEE}\n\nAn afterthought.")

    merge(owner, pull, merge_method="squash", commit_message=written).raise_for_status()

    work.git("fetch", "origin")
    message = work.git("log", "-1", "--format=%B", "origin/main")
    found = work.git("interpret-trailers", "--parse", stdin=f"{message}\n".encode())
    assert sorted(found.splitlines()) == sorted([CY, DEE, AUTHOR, *others])
    assert message.lower().count("cy@example.org") == 1
    assert ("More" if written else "An afterthought.") in message


def test_the_commands_for_a_conflict_resolve_it_whatever_the_names(work, owner, repository):
    pull = open_pull(owner, repository, work, "it's$HOME;<b>&`x`", {"README.md": "Ours\n"})
    work.git("switch", "--quiet", "main")
    work.push_commit({"README.md": "Theirs\n"})
    work.git("config", f"url.{owner.url(repository)}.insteadOf", repository.clone_url)
    page = owner.pages.get(pull.get_absolute_url()).text
    before, after = re.findall(r'<pre class="commands">([^<]*)</pre>', page)

    script = html.unescape(f"{before}\necho Both > README.md\n{after}")
    subprocess.run(["sh", "-c", script], cwd=work.path, env=ENVIRONMENT, check=True)

    assert merge(owner, pull).status_code == 200
    assert owner.pages.get(f"/{repository}/raw/main/README.md").text == "Both\n"


def test_lists_show_checks_and_verdicts_and_those_that_i_review(work, owner, teammate, repository):
    good, bad = (open_pull(owner, repository, work, name) for name in ("good", "bad"))
    report(owner, good, "success"), review(teammate, good, "APPROVED")
    report(owner, bad, "failure"), review(teammate, bad, "CHANGES_REQUESTED")

    for path in ("/pulls", f"/{repository}/pulls"):
        page = teammate.pages.get(path).text
        assert re.findall(r'title="(Passed|Failed)"|>(Approved|Changes requested)<', page) == [
            *(("Failed", ""), ("", "Changes requested"), ("Passed", ""), ("", "Approved"))
        ]


def test_a_stale_or_refused_form_keeps_what_was_typed(work, owner, teammate, repository):
    work.git("push", "origin", "main:refs/heads/one", "main:refs/heads/two")
    pull = open_pull(owner, repository, work, "topic")
    review(teammate, pull, "APPROVED")
    page = owner.pages.get(pull.get_absolute_url())
    base, dismiss, merging = (
        PageForm(owner.pages, page, button) for button in ("Change base", "Dismiss", "Merge pull")
    )
    actions.change_base(owner.caller, pull, "one")

    conflict = base.send(base="two")
    assert "their version, which is: one" in words(conflict.text)
    assert PageForm(owner.pages, conflict, "Change base").send().status_code == 302
    assert reread(pull).base_branch == "two"

    refused = dismiss.send(message="Why " * 20_000)
    assert "The review is not dismissed" in refused.text
    assert 'value="Why Why ' in refused.text

    merge(owner, pull).raise_for_status()
    assert "My long message" in merging.send(commit_message="My long message").text
    late = PageForm(owner.pages, page, "Dismiss")
    assert "My reason" in late.send(message="My reason", _key=None).text


@pytest.mark.needs("chromium")
def test_the_page_follows_a_merge_and_keeps_what_is_being_typed(
    browser_page, server, work, owner, teammate, repository
):
    pull, page = open_pull(owner, repository, work, "topic"), browser_page
    review(teammate, pull, "APPROVED")
    report(owner, pull, "pending")
    enable_auto_merge(owner.caller, pull)
    sign_in(page, server, owner)
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(server.url + pull.get_absolute_url())
    page.locator("#reply textarea").fill("Half a comment")
    page.locator(".dismiss summary").click()
    reason = page.get_by_label("Why it is dismissed")
    reason.fill("Half a reason")

    page.evaluate("document.getElementById('merge').dataset.old = 'yes'")
    expect(page.locator("#merge[data-old]")).to_have_count(0)
    expect(reason).to_have_value("Half a reason")
    expect(reason).to_be_focused()
    box = reason.bounding_box()
    assert 0 <= box["x"] < box["x"] + box["width"] <= 390

    report(owner, pull, "success")
    expect(page.locator(".timeline").get_by_text("this into")).to_have_count(1)
    expect(page.locator("#standing")).to_contain_text("Merged")
    expect(page.get_by_text("Close pull request")).to_have_count(0)
    expect(page.locator("#reply textarea")).to_have_value("Half a comment")
