import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from forge.accounts.models import User
from tests.support.browser import assert_accessible, sign_in
from tests.support.clones import Clone, git
from tests.support.https_proxy import HOST, URL
from tests.support.oauth import App, decide
from tests.support.people import PASSWORD
from tests.support.programs import find, free_port, is_listening, wait_until
from tests.support.ssh import new_key

USER_CODE = re.compile(r"\b[A-Z]{4}-[A-Z]{4}\b")


@contextmanager
def running(command, log, **options):
    with log.open("w") as output:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options
        )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@pytest.mark.needs("gh")
def test_gh_signs_in_by_the_device_flow_and_gives_git_its_token(gh, owner, repository, tmp_path):
    environment = {
        name: value
        for name, value in gh.environment(owner).items()
        if not name.startswith(("GIT_CONFIG_COUNT", "GH_ENTERPRISE_TOKEN"))
    } | {"GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig"), "GH_BROWSER": "true"}

    def run(*command):
        return subprocess.run(
            [find("gh"), *command], env=environment, cwd=tmp_path, capture_output=True, text=True
        )

    # This site's cookies are Secure, and this client speaks plain HTTP.
    session = owner.pages.cookies["sessionid"]
    owner.pages.headers["Cookie"] = f"sessionid={session}; csrftoken={'a' * 32}"

    def authorise(command):
        log = tmp_path / command.split()[1]
        with running([find("gh"), *command.split(), "-h", HOST], log, env=environment) as process:
            shown = wait_until(lambda: USER_CODE.search(log.read_text()), "a code")
            assert "GitHub CLI" in decide(owner, {"user_code": shown[0]}).text
            assert process.wait(90) == 0, log.read_text()
        return log.read_text()

    said = authorise("auth login --web")
    assert f"{URL}/login/device" in said
    assert f"Logged in as {owner.login}" in said
    assert run("auth", "status").returncode == 0
    assert "X-Oauth-Scopes: read:org, repo" in run("api", "--include", "user").stdout

    assert run("auth", "setup-git").returncode == 0
    git("clone", "--quiet", f"{URL}/{repository}.git", tmp_path / "clone", **environment)
    clone = Clone(tmp_path / "clone", environment)
    clone.push_commit({"a": "a"})
    assert owner.api.get(f"/repos/{repository}/commits").json()[0]["sha"] == clone.head
    assert repository.name in run("repo", "list").stdout

    assert run("repo", "delete", str(repository), "--yes").returncode != 0
    with pytest.raises(AssertionError, match="without `workflow` scope"):
        clone.push_commit({".github/workflows/notes.txt": "a"})
    authorise("auth refresh --scopes delete_repo,workflow,admin:public_key")
    clone.push_commit()

    # This is the upload that an interactive login ends with.
    (key := tmp_path / "key.pub").write_text(new_key(owner.login))
    account = User.objects.filter(pk=owner.user.pk)
    account.update(is_admin=True)
    refused = run("ssh-key", "add", key)
    account.update(is_admin=False)
    assert "lacks the site_admin scope" in refused.stderr
    assert run("ssh-key", "add", key).returncode == 0

    assert run("repo", "delete", str(repository), "--yes").returncode == 0

    owner.user.oauth_grants.all().delete()
    assert run("auth", "status").returncode != 0
    assert gh.proxy.refused == []


@pytest.mark.needs("chromium")
def test_a_stock_github_client_signs_a_user_in(server, owner, teammate, browser_page, tmp_path):
    page, port = browser_page, free_port()
    site = f"http://127.0.0.1:{port}"
    app = App(teammate, callback_urls=f"{site}/github/login/callback/")
    script = Path(__file__).with_name("stock_client.py")
    command = [sys.executable, script, server.url, app.id, app.secret, str(port), tmp_path / "db"]

    def sign_in_to_forge():
        page.context.clear_cookies()
        page.goto(f"{site}/github/login/")
        page.fill("#login", owner.login)
        page.fill("#password", PASSWORD)
        page.get_by_role("button", name="Sign in", exact=True).click()

    with running(command, tmp_path / "log", env={}) as process:
        wait_until(lambda: is_listening(port) or process.poll(), "the client")
        assert process.poll() is None, (tmp_path / "log").read_text()
        sign_in_to_forge()
        page.get_by_text("Read your e-mail addresses").wait_for()
        assert_accessible(page)
        page.get_by_role("button", name="Authorise").click()
        page.wait_for_url(f"{site}/me")
        expect(page.locator("body")).to_have_text(f"{owner.login} {owner.user.email}")

        # With consent given, it is the sign-in form that leads off the site.
        sign_in_to_forge()
        page.wait_for_url(f"{site}/me")
        expect(page.locator("body")).to_have_text(f"{owner.login} {owner.user.email}")


@pytest.mark.needs("chromium")
def test_a_device_is_connected_in_a_browser(server, app, owner, browser_page):
    page, device = browser_page, app.start_device()
    sign_in(page, server, owner)
    page.goto(device["verification_uri"])
    page.get_by_label("Code", exact=True).fill(device["user_code"])
    page.keyboard.press("Enter")
    page.get_by_text("The request came from").wait_for()
    page.wait_for_load_state()
    assert "draft" not in page.inner_text("body")
    page.get_by_role("button", name="Authorise").click()
    page.get_by_text("Your device is connected").wait_for()
    assert app.works(app.poll(device)["access_token"])
