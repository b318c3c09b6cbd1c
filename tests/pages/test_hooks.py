import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from api.webhooks.actions import ping_hook
from tests.support.browser import sign_in
from tests.support.programs import wait_until


@pytest.mark.needs("chromium")
def test_an_owner_adds_a_hook_sees_it_fail_and_mends_it(
    work, server, owner, repository, receiver, browser_page
):
    page, receiver.reply = browser_page, 500
    sign_in(page, server, owner)
    page.goto(f"{server.url}/{repository}")
    page.get_by_role("link", name="Settings").click()
    page.get_by_role("link", name="Webhooks").click()
    page.get_by_role("link", name="Add webhook").click()
    page.get_by_label("Payload URL").fill(receiver.url)
    page.get_by_label("Secret").fill("hunter2")
    page.get_by_role("button", name="Add webhook").click()
    work.push_commit()
    wait_until(lambda: "is failing" in owner.pages.get("/").text, "the warning")

    page.get_by_role("link", name="Code").click()
    page.get_by_role("link", name=receiver.url).click()
    page.get_by_role("link", name="Invalid HTTP Response: 500").click()
    expect(page.locator("main")).to_contain_text("X-Hub-Signature-256: sha256=")
    expect(page.locator("main")).to_contain_text("<b>thanks</b>")
    page.get_by_role("button", name="Skip").click()
    wait_until(lambda: "is failing" in owner.pages.get("/").text, "the push to fail in turn")
    page.reload()
    receiver.reply = 200
    page.get_by_role("button", name="Redeliver all").click()
    assert receiver.wait_for("push")[0]["after"] == work.head

    page.locator(".rows a").first.click()
    wait_until(lambda: not repository.hooks.get().line.pending.exists())
    page.get_by_role("button", name="Redeliver").click()
    receiver.wait_for("push", 2)
    page.get_by_role("link", name=receiver.url).click()
    page.get_by_role("link", name="Edit").click()
    page.get_by_role("button", name="Save webhook").click()
    page.get_by_role("button", name="Send a ping").click()
    receiver.wait_for("ping")
    assert "X-Hub-Signature-256" in receiver.calls[-1].headers

    page.get_by_role("link", name="Edit").click()
    page.get_by_text("Delete this webhook").click()
    page.get_by_role("button", name="Delete webhook").click()
    expect(page.locator("main")).to_contain_text("No webhooks yet")


def test_a_refused_form_keeps_what_was_typed_but_the_secret(server, owner, repository):
    form = {"url": "ci.invalid/hook", "content_type": "json", "secret": "hunter2", "events": "push"}
    page = owner.pages.submit(f"/{repository}/settings/hooks/new", form).text
    assert "starts with https://" in page
    assert 'value="ci.invalid/hook"' in page
    assert "Type the secret again" in page
    assert "hunter2" not in page


def test_the_form_keeps_events_that_forge_never_sends_and_can_remove_the_secret(
    hook, owner, receiver
):
    owner.api.patch(
        f"/repos/{hook.repository}/hooks/{hook.pk}", json={"add_events": ["deployment"]}
    )
    form = {
        "url": receiver.url,
        "content_type": "json",
        "events": ["deployment"],
        "remove_secret": "on",
    }
    owner.pages.submit(f"{hook.get_absolute_url()}/edit", form)
    hook.refresh_from_db()
    assert (hook.events, hook.encrypted_secret, hook.is_active) == (["deployment"], None, False)


def test_only_an_administrator_of_the_repository_reaches_the_pages(
    hook, teammate, stranger, repository
):
    repository.collaborators.create(user=teammate.user)
    base, delivery = hook.get_absolute_url(), hook.messages.get().get_absolute_url()
    paths = [f"/{repository}/settings/hooks{tail}" for tail in ("", "/new")]
    paths += [base + tail for tail in ("", "/edit", "/ping", "/delete", "/redeliver")]
    for path in [*paths, delivery, f"{delivery}/redeliver", f"{delivery}/skip"]:
        statuses = [p.pages.submit(path, form_at="/new").status_code for p in (teammate, stranger)]
        assert statuses == [403, 404], path
    assert "Webhooks" not in teammate.pages.get(f"/{repository}").text


def test_the_queries_of_a_hooks_page_do_not_grow_with_its_deliveries(hook, owner, client):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert client.get(hook.get_absolute_url()).status_code == 200
        return len(captured)

    client.force_login(owner.user)
    queries()  # The first request of a session makes more.
    few = queries()
    for _ in range(10):
        ping_hook(owner.caller, hook)
    assert queries() == few
