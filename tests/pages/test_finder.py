import pytest
from playwright.sync_api import expect

from tests.support.browser import sign_in


def test_the_finder_and_the_menu_of_refs_open_the_first_match(work, owner, repository):
    work.push_commit({"src/app.py": "", "src/apple/x.py": ""})

    def opened(tail):
        return owner.pages.get(f"/{repository}/{tail}&go=1").headers.get("Location")

    assert opened("find/main?q=app") == f"/{repository}/blob/main/src/app.py"
    assert opened("refs?view=tree&path=src&q=ai") == f"/{repository}/tree/main/src"
    assert opened("find/main?q=zzz") is opened("refs?q=zzz") is None


@pytest.mark.needs("chromium")
def test_on_a_phone_a_file_is_found_and_its_lines_are_chosen(
    work, server, owner, repository, browser_page
):
    first = work.commit({"app.py": "a\nb\nc\nd\ne\n"})
    work.push_commit({"app.py": "new\na\nb\nC\nD\ne\n"})
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True}
    page, home = browser_page.context.browser.new_page(**phone), f"{server.url}/{repository}"
    sign_in(page, server, owner)

    page.goto(f"{home}/find/main")
    page.keyboard.type("apy\n")
    page.wait_for_url(f"{home}/blob/main/app.py")
    page.go_back()
    expect(page.get_by_label("Go to file")).to_have_value("apy")
    expect(page.locator("#matches a")).to_have_text(["app.py"])

    page.goto(f"{home}/blob/main/app.py")
    for line, chosen in ((4, "#L4"), (2, "#L2-L4"), (5, "#L5")):
        page.locator(f"#L{line} a").tap()
        expect(page).to_have_url(f"{home}/blob/main/app.py{chosen}")
    page.get_by_role("link", name="Blame").tap()
    page.wait_for_url(f"{home}/blame/main/app.py#L5")
    page.get_by_role("link", name="Blame from before this change").last.tap()
    page.wait_for_url(f"{home}/blame/{first}/app.py#L4")
