"""Drafts, double clicks and uploads, in Chromium on a slow network."""

import re
from contextlib import contextmanager

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect, sync_playwright

from repos.pulls.models import ReviewComment
from tests.support.browser import assert_accessible, sign_in
from tests.support.people import PASSWORD
from tests.support.programs import find
from tests.support.pulls import open_pull

pytestmark = pytest.mark.needs("chromium")

TEXT = "An hour of work: <b>é</b>\n\nand 完成"
LATENCY_MS = 200


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find("chromium"))


@pytest.fixture
def page(browser, server, owner):
    """The owner's. An error in a script fails the test."""
    with browser.new_context(base_url=server.url) as context:
        errors = []
        context.on("weberror", lambda each: errors.append(each.error.stack))
        page = context.new_page()
        sign_in(page, server, owner)
        yield page
    assert errors == []


class Network:
    def __init__(self, page):
        self.session = page.context.new_cdp_session(page)
        self.session.send("Network.enable")
        self.set()

    def set(self, *, offline=False, upload=-1):
        conditions = {"latency": LATENCY_MS, "downloadThroughput": -1, "uploadThroughput": upload}
        self.session.send("Network.emulateNetworkConditions", {"offline": offline, **conditions})

    @contextmanager
    def cut(self):
        self.set(offline=True)
        yield
        self.set()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True).first


def double_click(page, control):
    """Both land on one spot, whatever lies there by the second."""
    control.click()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


def stored(page):
    return page.evaluate("JSON.stringify(localStorage)")


def issue_page(owner, repository):
    owner.api.post(f"/repos/{repository}/issues", json={"title": "One"})
    return f"/{repository}/issues/1"


# Each opens a form, and gives its text's field, its button, and how often the text was saved.


def editor(page, owner, repository, work):
    page.goto(f"/{repository}/edit/main/README.md")

    def saved():
        work.git("pull", "origin", "main")
        assert work.git("show", "HEAD:README.md") == TEXT
        return int(work.git("rev-list", "--count", "HEAD")) - 1

    return "content", "Commit changes", saved


def issue(page, owner, repository, work):
    page.goto(f"/{repository}/issues/new")
    page.get_by_label("Title").fill("One")
    return "body", "Open issue", repository.issues.filter(title="One", body=TEXT).count


def comment(page, owner, repository, work):
    page.goto(issue_page(owner, repository))
    return "body", "Comment", repository.issues.get().comments.filter(body=TEXT).count


def line_comment(page, owner, repository, work):
    pull = open_pull(owner, repository, work, "topic", {"app.py": "one\ntwo\n"})
    page.goto(f"{pull.get_absolute_url()}/files")
    page.locator("[data-lines=R2] a").click()
    comments = ReviewComment.objects.filter(author=owner.user, body=TEXT)
    return "body", "Add single comment", comments.count


def release(page, owner, repository, work):
    page.goto(f"/{repository}/releases/new")
    page.locator("[name=tag_name]").fill("v1")
    return "body", "Publish release", repository.releases.filter(body=TEXT).count


@pytest.mark.parametrize("place", [editor, issue, comment, line_comment, release])
def test_a_text_outlasts_a_reload_a_cut_and_its_session_and_is_saved_once(
    place, page, server, work, owner, administrator, repository
):
    name, label, times_saved = place(page, owner, repository, work)
    network, address, is_in_place = Network(page), page.url, place is line_comment
    field = page.locator(f"{'.thread' if is_in_place else 'main'} textarea[name={name}]")
    field.fill(TEXT)

    page.reload()
    expect(field).to_have_value(TEXT)
    expect(page.locator(".draft-note")).to_contain_text("your draft")

    with network.cut():
        button(page, label).click()
        if is_in_place:
            expect(page.locator(".thread .form-problem")).to_contain_text("connection")
        else:
            expect(page.locator("body.neterror")).to_be_visible()
    other = page.context.new_page()
    sign_in(other, server, administrator)
    other.goto(address)
    expect(other.locator(".top")).to_contain_text(administrator.login)
    assert other.evaluate("drafts.count()") == 0
    assert TEXT not in [each.input_value() for each in other.locator("textarea").all()]
    other.close()
    sign_in(page, server, owner)
    page.goto(address)
    expect(field).to_have_value(TEXT)

    Session.objects.filter(pk=owner.pages.cookies["sessionid"]).delete()
    button(page, label).click()
    page.get_by_role("link", name="Sign in, and go back").click()
    page.locator("[name=login]").fill(owner.login)
    page.locator("[name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(field).to_have_value(TEXT)
    assert page.url == address
    expect(page.locator(".draft-note")).not_to_contain_text("no answer")

    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request))
    double_click(page, button(page, label))
    expect(page.locator(".draft-note")).to_have_count(0)
    page.wait_for_load_state()
    assert (len(posts), times_saved()) == (1, 1)
    assert "An hour" not in stored(page)


def test_a_comment_whose_answer_was_lost_is_saved_once(page, owner, repository):
    def lose_the_answer(route):
        route.fetch(max_redirects=0)
        page.context.clear_cookies(name=re.compile("sent-"))
        route.abort()

    page.goto(address := issue_page(owner, repository))
    page.locator("[name=body]").fill(TEXT)
    page.route("**/comments", lose_the_answer, times=1)
    button(page, "Comment").click()
    expect(page.locator("body.neterror")).to_be_visible()

    page.goto(address)
    expect(page.locator(".draft-note")).to_contain_text("no answer came")
    button(page, "Comment").click()

    expect(page.locator("[name=body]")).to_have_value("")
    assert repository.issues.get().comments.count() == 1


def test_a_draft_overwrites_no_later_change_unseen(page, owner, repository):
    release = owner.api.post(
        f"/repos/{repository}/releases", json={"tag_name": "v1", "draft": True}
    ).json()
    page.goto(f"/{repository}/releases/edit/v1")
    page.locator("[name=body]").fill("Mine")
    owner.api.patch(release["url"], json={"body": "Theirs", "name": "Named"})

    page.reload()
    button(page, "Save draft").click()
    expect(page.locator(".theirs")).to_have_text("Theirs")
    page.goto(page.url)
    button(page, "Save draft").click()

    page.wait_for_url(lambda url: "/edit/" not in url)
    assert repository.releases.values_list("name", "body").get() == ("Named", "Mine")


def test_a_draft_outlasts_a_swap_back_and_a_second_tab_and_goes_when_asked(page, owner, repository):
    page.goto(address := issue_page(owner, repository))
    field = page.locator("[name=body]")
    field.fill("First tab")
    swap = (
        "htmx.ajax('GET', location.href, {target: '#reply', select: '#reply', swap: 'outerHTML'})"
    )
    page.evaluate(swap)
    page.keyboard.type("!")
    expect(field).to_have_value("First tab!")

    page.goto("/explore")
    page.go_back()
    expect(field).to_have_value("First tab!")

    second = page.context.new_page()
    second.goto(address)
    expect(second.locator("[name=body]")).to_have_value("First tab!")
    second.locator("[name=body]").fill("Second tab")
    page.context.clear_cookies(name="csrftoken")  # The next page gets another, as on signing in.
    page.reload()
    expect(field).to_have_value("First tab!")
    button(second, "Comment").click()
    expect(second.locator(".post").last).to_contain_text("Second tab")

    assert_accessible(page)
    button(page, "Discard draft").click()
    expect(field).to_have_value("")
    assert "First tab" not in stored(page)
    button(page, "Undo").click()
    expect(field).to_have_value("First tab!")

    page.goto("/settings/password")
    page.locator("[type=password]").last.fill("hush-hush")
    assert ("First tab" in stored(page), "hush" in stored(page)) == (True, False)
    page.once("dialog", lambda dialog: dialog.accept())
    page.locator("summary", has_text=owner.login).click()
    button(page, "Sign out").click()
    expect(page.locator(".top")).not_to_contain_text(owner.login)
    assert "First tab" not in stored(page)


def test_a_browser_without_storage_says_so_and_still_sends(page, owner, repository):
    page.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw Error() }})")
    page.goto(issue_page(owner, repository))
    page.locator("[name=body]").fill("Kept nowhere")
    expect(page.locator(".draft-note")).to_contain_text("cannot keep a draft")
    button(page, "Comment").click()
    expect(page.locator(".post").last).to_contain_text("Kept nowhere")


def test_a_double_click_spares_the_row_that_moves_under_it(page, work, repository):
    work.git("push", "origin", "HEAD:refs/heads/a", "HEAD:refs/heads/b")
    page.goto(f"/{repository}/branches")
    questions, deletes = page.locator(".deleting > summary"), page.locator(".deleting button")
    questions.first.click()
    deletes.first.click()
    expect(deletes).to_have_count(1)
    questions.click()

    page.evaluate("addEventListener('submit', () => (window.isSent = true), true)")
    deletes.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)

    assert page.evaluate("[window.isSent, document.readyState]") == [None, "complete"]
    expect(deletes).to_have_count(1)


def test_an_upload_shows_its_progress_and_why_it_failed(page, work, repository, tmp_path):
    small, large = tmp_path / "small.bin", tmp_path / "large.bin"
    small.write_bytes(bytes(200_000))
    with large.open("wb") as file:
        file.truncate(41 << 20)
    chooser, problem = page.locator("[type=file]"), page.locator(".form-problem")
    page.goto(f"/{repository}/issues/new")
    network = Network(page)
    chooser.set_input_files(large)
    expect(problem).to_have_text("large.bin is over the limit of 25 MiB.")
    with network.cut():
        chooser.set_input_files(small)
        expect(problem).to_contain_text("connection")

    page.goto(f"/{repository}/releases/new")
    chooser.set_input_files(large)
    expect(problem).to_have_text("large.bin is over the limit of 40 MiB.")
    page.locator("[name=tag_name]").fill("no..tag")
    chooser.set_input_files(small)
    button(page, "Publish release").click()
    expect(page.locator(".errorlist")).to_be_visible()

    page.goto(f"/{repository}/upload/main")
    chooser.set_input_files(small)
    network.set(upload=20_000)
    button(page, "Commit changes").click()
    expect(page.locator(".upload-progress")).to_contain_text("%")
    network.set()
    expect(page.locator(".notice.success")).to_contain_text("Committed")
