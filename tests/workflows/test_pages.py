"""The Actions tab, as a person uses it."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_accessible, sign_in
from tests.support.pages import words
from tests.support.workflows import ONE_JOB, StandIn, files_of, push, states

CI = f"name: CI\non: push\n{ONE_JOB}"


def test_a_log_is_text_with_colours_and_never_markup(stand_in, work, owner, repository):
    push(work, repository, ci="name: <b>CI</b>\non: push\njobs: {a: {STEPS, name: <i>a</i>}}")
    held = stand_in.take()
    link = "\x1b]8;;javascript:alert(1)\x07click\x1b]8;;\x07"
    held.print(
        "\x1b[1;31m<script>red</script>\x1b[0m",
        link,
        "\x1b[2K\x1b[38;5;999999mx",
        "##[error]<u>",
        step="<s>",
    )

    page = owner.pages.get(held.job.get_absolute_url()).text

    assert '<span class="ansi1 ansi31">&lt;script&gt;red&lt;/script&gt;</span>' in page
    assert not re.search(r"<(b|i|s|u)>|javascript:|\x1b", page)
    assert "<b>" not in owner.pages.get(f"/{repository}/actions/workflows/ci.yml/badge.svg").text


def test_a_long_log_comes_a_window_at_a_time_and_any_line_has_a_link(
    stand_in, work, owner, repository
):
    push(work, repository, ci=CI)
    held = stand_in.take()
    held.print("before", step="First")
    held.print(step="Long")
    for start in range(1, 30_000, 5000):
        held.print(*(f"line {number} {'.' * 80}" for number in range(start, start + 5000)))
    held.finish("failure")

    def shown(query):
        page = owner.pages.get(held.job.get_absolute_url() + query).text
        pairs = re.findall(r'<div id="step:2:(\d+)".*?line (\d+) ', page)
        assert all(number == said for number, said in pairs)
        return int(pairs[0][0]), int(pairs[-1][0])

    assert shown("") == (29_001, 30_000)
    assert shown("?step=2&line=17000") == (16_980, 17_979)
    assert shown("?step=2&from=1") == (1, 1000)


def test_a_public_repositorys_runs_are_open_and_its_logs_need_a_sign_in(
    server, owner, stranger, anonymous
):
    repository = owner.create(is_private=False)
    runner, work = StandIn(owner, repository), owner.init(repository)
    badge = f"/{repository}/actions/workflows/ci.yml/badge.svg"
    push(work, repository, ci=CI)
    assert "CI: no status" in anonymous.get(badge).text
    (held := runner.take()).print("hunter22", step="Only")
    held.finish()
    work.git("switch", "-qc", "topic")
    push(work, repository)
    runner.take().finish("failure")

    page, raw = (
        f"{held.job.get_absolute_url()}?step=1",
        f"/{repository}/actions/download/jobs/{held.job.pk}",
    )
    for url in (page, f"{held.job.get_absolute_url()}/steps/1", raw):
        assert ["hunter22" in each.get(url).text for each in (anonymous, stranger.pages)] == [
            False,
            True,
        ]
    assert "CI: passing" in anonymous.get(badge).text
    assert "CI: failing" in anonymous.get(f"/{repository}/workflows/CI/badge.svg?branch=topic").text
    listed = words(anonymous.get(f"/{repository}/actions?status=failure").text)
    assert ("CI #2" in listed, "CI #1" in listed) == (True, False)


def test_a_secret_typed_in_a_browser_reaches_a_job_as_it_was_pasted(
    stand_in, work, owner, repository
):
    owner.pages.submit(
        f"/{repository}/settings/secrets/secret", {"name": " key ", "value": " a\r\nb\r\n"}
    )
    owner.pages.submit(
        f"/{repository}/settings/secrets/secret/KEY", {"name": "RENAMED", "value": ""}
    )

    push(
        work,
        repository,
        ci="on: push\njobs: {a: {runs-on: ubuntu-latest, steps: [run: '${{ secrets.RENAMED }}']}}",
    )

    assert stand_in.take().assignment["secrets"]["RENAMED"] == " a\nb"


@pytest.mark.needs("chromium")
def test_a_run_is_started_followed_cancelled_and_run_again_in_a_browser(
    server, stand_in, work, owner, repository, browser_page
):
    page, inputs = (
        browser_page,
        "{who: {description: Greet whom, required: true}, loud: {type: boolean}}",
    )
    work.push_commit(
        files_of(ci=f"name: CI\non: {{workflow_dispatch: {{inputs: {inputs}}}}}\n{ONE_JOB}")
    )
    sign_in(page, server, owner)
    page.goto(f"{server.url}/{repository}/actions")
    page.get_by_role("link", name="CI").click()
    page.get_by_text("Run this workflow by hand").click()
    page.get_by_label("Greet whom").fill("you")
    assert_accessible(page)

    page.get_by_role("button", name="Run workflow").dblclick()

    page.locator("#live").get_by_role("link", name="CI").click()
    run = repository.workflow_runs.get()
    assert run.inputs == {"who": "you", "loud": False}
    page.get_by_role("link", name="test").click()
    expect(page.get_by_text("Waiting for a runner to be free")).to_be_visible()
    (held := stand_in.take()).print("one", step="First")
    expect(page.locator(".log > div")).to_have_text(["1one"])
    held.print("two")
    held.print("three", step="Second")
    expect(page.locator(".log > div")).to_have_text(["1one", "2two", "1three"])
    assert_accessible(page)

    page.get_by_role("link", name="CI #1").click()
    page.get_by_role("button", name="Cancel run").click()
    expect(page.get_by_role("button", name="Force cancel")).to_be_visible()
    held.finish()
    page.get_by_role("button", name="Re-run all jobs").click()
    expect(page.get_by_role("link", name="Attempt 2")).to_be_visible()
    assert_accessible(page)
    assert states(run) == {"test": "queued"}

    page.goto(f"{server.url}{held.job.get_absolute_url()}")
    page.get_by_text("First").click()
    page.get_by_role("link", name="2", exact=True).click()
    expect(page.locator(":target")).to_have_text("2two")
