import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_accessible, sign_in
from tests.support.pulls import open_pull, settled

pytestmark = pytest.mark.needs("chromium")


def test_a_reviewer_asks_for_a_change_sees_only_that_after_a_rebase_and_merges(
    server, work, owner, administrator, repository, browser_page
):
    text = "".join(f"step_{n} = {n}\n" for n in range(1, 41))
    work.push_commit({"app.py": text})
    first = text.replace("= 20\n", "= 'twenty'\n").replace("= 21\n", "= 'twnety-one'\n")
    pull = open_pull(owner, repository, work, "topic", {"app.py": first})
    page, files = browser_page, f"{server.url}{pull.get_absolute_url()}/files"
    sign_in(page, server, administrator)

    def review(verdict):
        page.locator("summary", has_text="Review changes").click()
        page.get_by_label(verdict, exact=True).check()
        page.get_by_role("button", name="Submit review").click()
        page.wait_for_url("**#pullrequestreview-*")

    page.goto(files)
    page.locator("[data-lines=R20] a").click()
    draft = page.locator(".thread textarea")
    draft.fill("There is a slip here.")
    page.locator("[data-lines=R21] a").click(modifiers=["Shift"])
    expect(page.get_by_label("Last line")).to_have_value("21")
    page.get_by_role("link", name="16 unchanged lines").first.click()
    expect(page.locator("[data-lines='L1 R1']")).to_be_visible()
    expect(draft).to_have_value("There is a slip here.")
    assert_accessible(page)
    page.get_by_role("button", name="Add to review").click()
    expect(page.locator("#pending")).to_have_text("(1 pending)")
    expect(page.locator(".thread")).to_contain_text("lines 20 to 21")
    page.get_by_role("button", name="Mark as viewed").click()
    expect(page.locator(".changed .diff")).to_be_hidden()
    review("Request changes")
    expect(page.locator(".thread")).to_contain_text("There is a slip here.")

    work.git("switch", "main")
    work.push_commit({"app.py": f"import noise\n{text}", "noise.py": "pass\n"})
    work.git("switch", "topic")
    work.git("rebase", "main")
    work.commit({"app.py": f"import noise\n{first.replace('twnety', 'twenty')}"})
    work.git("push", "--force", "origin", "topic")
    settled(pull)

    page.goto(files)
    page.get_by_role("link", name="Changes since your last review").click()
    changed = page.locator("[data-lines] .code:not(.same)")
    expect(changed).to_have_text(["step_21 = 'twnety-one'", "step_21 = 'twenty-one'"])
    expect(page.locator(".thread")).to_contain_text("Outdated")
    assert_accessible(page)
    page.get_by_role("button", name="Resolve").click()
    expect(page.locator(".thread")).to_contain_text("Resolved by")
    review("Approve")

    page.get_by_role("button", name="Merge pull request").click()
    expect(page.locator(".state")).to_contain_text("Merged")
    work.git("fetch", "origin")
    assert work.git("rev-parse", "origin/main^2") == work.head


def test_on_a_phone_a_range_is_tapped_and_no_half_written_comment_is_lost(
    server, work, owner, repository, browser_page
):
    text = "".join(f"step_{n} = {n}\n" for n in range(1, 9))
    work.push_commit({"app.py": text})
    changed = text.replace("= 3", "= 30").replace("= 4", "= 40")
    pull = open_pull(owner, repository, work, "topic", {"app.py": changed})
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True}
    page = browser_page.context.browser.new_context(**phone).new_page()
    sign_in(page, server, owner)
    page.goto(f"{server.url}{pull.get_absolute_url()}/files?diff=split")
    draft = page.locator(".thread textarea")

    def submit():
        page.locator("summary", has_text="Review changes").tap()
        page.get_by_role("button", name="Submit review").tap()

    cells = [
        (each.bounding_box(), each.text_content())
        for each in page.locator(".diff .code:not(.same)").all()
    ]
    in_order = [code for _, code in sorted(cells, key=lambda cell: cell[0]["y"])]
    assert in_order == ["step_3 = 3", "step_4 = 4", "step_3 = 30", "step_4 = 40"]
    assert min(box["width"] for box, _ in cells) > 300

    page.locator("[data-lines] a[href$=R3]").tap()
    expect(page.get_by_text("tap another line")).to_be_visible()
    page.locator("[data-lines] a[href$=R4]").tap()
    page.get_by_role("button", name="Suggest a change").tap()
    expect(draft).to_have_value(suggestion := "```suggestion\nstep_3 = 30\nstep_4 = 40\n```\n")
    page.reload()
    expect(draft).to_have_value(suggestion)
    submit()
    expect(page.locator(".thread")).to_contain_text("Your review is not submitted yet")
    expect(draft).to_be_in_viewport()
    page.get_by_role("button", name="Add to review").tap()
    expect(page.locator(".thread summary")).to_contain_text("lines 3 to 4")

    page.get_by_role("link", name="Reply").tap()
    draft.fill("And another thing")
    page.reload()
    expect(draft).to_have_value("And another thing")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("link", name="Cancel").tap()
    expect(draft).to_have_count(0)
    submit()
    page.wait_for_url("**#discussion_r*")
    assert [each.comments.count() for each in pull.reviews.filter(state="COMMENTED")] == [1]
