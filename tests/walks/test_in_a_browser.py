import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_accessible, sign_in
from tests.support.clones import Clone, git, refs_at
from tests.support.people import PASSWORD
from tests.support.programs import wait_until

SQUARE = b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'

pytestmark = pytest.mark.needs("chromium")


def test_a_newcomer_goes_from_the_first_link_to_a_push_an_edit_and_a_restored_branch(
    migrated_site, serve_new_site, browser_page, tmp_path
):
    server, page = serve_new_site(), browser_page

    def press(role, name):
        page.wait_for_load_state()
        assert_accessible(page)
        page.get_by_role(role, name=name, exact=True).first.click()

    page.goto(re.search(r"http\S+/setup\S+", server.output)[0])
    page.get_by_label("User name").fill("first")
    page.get_by_label("E-mail address").fill("first@example.com")
    page.get_by_label("Password").fill(PASSWORD)
    press("button", "Create administrator")
    press("link", "Make a token")
    page.get_by_label("Name").fill("laptop")
    press("button", "Create token")
    token = page.get_by_label("Your new token").input_value()
    press("link", "New")
    page.get_by_label("Name").fill("hello")
    press("button", "Create repository")
    url = page.get_by_label("Clone URL").input_value()
    expect(page.locator("main")).to_contain_text(f"git remote add origin {url}")
    assert_accessible(page)

    git("init", "-b", "main", tmp_path / "hello")
    work, remote = Clone(tmp_path / "hello"), url.replace("://", f"://first:{token}@")
    work.commit({"README.md": "# Hello, Forge\n- [ ] task", "src/app.py": "print(1)\r\n"}, "Begin")
    work.git("push", remote, "HEAD")
    page.reload()
    expect(page.locator(".markdown h1")).to_have_text("Hello, Forge")
    expect(page.locator(".files li").first).to_contain_text("Begin")
    press("link", "src")
    press("link", "app.py")
    press("link", "Edit")
    page.get_by_label("Content").fill("print(1)\nprint(2)\n")
    page.get_by_label("Commit message").fill("Count to two")
    press("button", "Commit changes")
    press("link", "Count to two")
    expect(page.locator(".code.added")).to_have_text(["print(2)"])

    edited = refs_at(remote)
    work.git("push", "--force", remote, "HEAD")
    press("link", "Activity")
    expect(page.locator(".rows li").first).to_contain_text("Force push")
    press("button", "Restore")
    expect(page.locator(".notice.success")).to_be_visible()
    assert refs_at(remote) == edited != work.refs

    page.locator("summary", has_text="first").click()
    press("link", "Administration")
    page.get_by_role("button", name="Log out").click()
    page.wait_for_load_state()
    page.goto(f"{server.url}/settings/tokens")
    expect(page.locator("h1")).to_have_text("Sign in to Forge")
    assert_accessible(page)


def test_code_is_read_by_keyboard_in_the_dark(work, server, owner, repository, browser_page):
    text = "".join(f'def f{n}(): return "{n}"  # {n}\n' for n in range(60))
    work.commit({"src/app.py": text})
    work.commit({"src/app.py": text.replace('"40"  # 40', '"forty"  # 41')})
    work.git("push", "origin", "HEAD", "HEAD~:refs/heads/fix/#42")
    page, home = browser_page, f"{server.url}/{repository}"
    page.emulate_media(color_scheme="dark")
    sign_in(page, server, owner)

    page.goto(home)
    page.keyboard.press("t")
    page.get_by_label("Go to file").fill("sapy")
    expect(page.locator("#matches a")).to_have_text(["src/app.py"])
    page.keyboard.press("Enter")
    page.locator("#L5 a").click()
    page.locator("#L3 a").click(modifiers=["Shift"])
    page.keyboard.press("y")
    page.wait_for_url(f"{home}/blob/{work.head}/src/app.py#L3-L5")
    expect(page.locator(".chosen")).to_have_count(3)

    page.locator("summary", has_text=work.head[:7]).click()
    page.get_by_label("Find a branch or a tag").fill("42")
    expect(page.locator("#ref-links a")).to_have_text(["fix/#42"])
    assert_accessible(page)
    page.keyboard.press("Enter")
    page.wait_for_url(f"{home}/blob/fix/%2342/src/app.py")

    page.goto(f"{home}/commit/{work.head}?diff=split")
    page.get_by_role("link", name="Previous 20").click()
    expect(page.get_by_role("link", name="17 unchanged lines")).to_be_visible()
    expect(page.locator(".diff tr:not(.gap)")).to_have_count(27)
    assert_accessible(page)
    for path in ("blame/main/src/app.py", "commits", "branches", "settings"):
        page.goto(f"{home}/{path}")
        assert_accessible(page)


def test_an_issue_is_opened_discussed_and_closed_by_a_push(
    work, server, owner, teammate, repository, browser_page
):
    repository.collaborators.create(user=teammate.user)
    owner.api.post(f"/repos/{repository}/labels", json={"name": "bug"})
    page = browser_page
    sign_in(page, server, teammate)

    page.goto(f"{server.url}/{repository}/issues")
    page.get_by_role("link", name="New issue").click()
    page.get_by_label("Description").fill(f"- [ ] Tell @{owner.login}\n")
    picture = {"name": "a.svg", "mimeType": "image/svg+xml", "buffer": SQUARE}
    page.get_by_label("choose files").set_input_files(picture)
    expect(page.get_by_label("Description")).to_have_value(re.compile("/attachments/"))
    page.get_by_role("button", name="Preview").click()
    expect(page.locator(".preview .mention")).to_have_text(f"@{owner.login}")
    page.get_by_label("bug").check()
    assert_accessible(page)
    page.get_by_label("Title").fill("It crashes")
    page.keyboard.press("Enter")

    page.get_by_role("checkbox", name="Task").click()
    expect(page.get_by_role("checkbox", name="Task")).to_be_checked()
    expect(page.locator(".markdown img")).to_have_js_property("naturalWidth", 9)
    page.get_by_role("textbox", name="Comment").fill("On every start")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".post")).to_have_count(2)

    sign_in(page, server, owner)
    wait_until(lambda: "It crashes" in owner.pages.get("/notifications").text, "the inbox")
    fix = work.push_commit(message="Stop crashing\n\nFixes #1")
    wait_until(lambda: repository.issues.get().is_closed, "the issue to close")
    page.goto(f"{server.url}/notifications")
    assert_accessible(page)
    page.get_by_role("link", name="It crashes").click()
    expect(page.locator(".state")).to_have_text("Closed")
    expect(page.locator(".timeline-event").last).to_contain_text(fix[:7])
    assert_accessible(page)
    page.keyboard.press("/")
    page.keyboard.type("Project")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="README.md")).to_be_visible()
    assert_accessible(page)
    page.goto(f"{server.url}/{repository}/issues?q=is:closed+label:bug")
    expect(page.locator(".issues li")).to_contain_text(["It crashes"])
    assert_accessible(page)
