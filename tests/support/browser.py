"""What the tests in Chromium share."""

from axe_playwright_python.sync_playwright import Axe


def sign_in(page, server, person):
    cookie = {"name": "sessionid", "value": person.pages.cookies["sessionid"], "url": server.url}
    page.context.add_cookies([cookie])


def assert_accessible(page):
    """axe finds nothing serious on the page as it now stands."""
    page.wait_for_load_state()
    found = Axe().run(page, options={"resultTypes": ["violations"]}).response["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == [], page.url
