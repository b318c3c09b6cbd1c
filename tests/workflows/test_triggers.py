"""Which events start which runs."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from forge.outbox import lines
from forge.outbox.models import Delivery
from repos.checks.queries import checks_on
from repos.operations import housekeeping
from repos.workflows.starting.dispatching import keep_schedules
from tests.support.pulls import merge, open_pull, settled
from tests.support.workflows import ONE_JOB, StandIn, files_of, new_runs, push, settle, states


def on(**triggers):
    return files_of(
        **{name: f"name: {name}\non: {text}\n{ONE_JOB}" for name, text in triggers.items()}
    )


@pytest.fixture
def started(repository):
    return lambda action: sorted(run.name for run in new_runs(repository, action))


def test_nothing_runs_or_waits_until_a_runner_could_take_it(work, owner, repository, started):
    StandIn(owner, owner.create("other"))

    assert started(lambda: work.push_commit(on(ci="push"))) == []
    assert checks_on(repository, work.head).all == []
    assert not Delivery.objects.filter(line=f"workflows repository:{repository.pk}").exists()

    StandIn(owner, repository)
    assert started(work.push_commit) == ["ci"]
    url = f"/repos/{repository}/actions/permissions"
    owner.api.put(url, json={"enabled": False}).raise_for_status()
    assert (started(work.push_commit), owner.api.get(url).json()["enabled"]) == ([], False)


def test_a_push_passes_the_filters_of_branches_tags_and_paths(stand_in, work, started):
    files = on(
        any="push",
        main="{push: {branches: main}}",
        others="{push: {branches-ignore: [main]}}",
        tags="{push: {tags: ['v*', '!v0*'], paths: [never]}}",
        docs="{push: {branches: ['**'], paths: ['docs/**', '!docs/draft.md']}}",
        code="{push: {branches: ['**'], paths-ignore: ['docs/**']}}",
    )

    def tag(*names):
        for name in names:
            work.git("tag", "-am", name, name)
        work.git("push", "--tags")

    assert started(lambda: work.push_commit(files)) == ["any", "code", "main"]
    assert started(lambda: work.push_commit({"docs/draft.md": "1"})) == ["any", "main"]
    work.git("switch", "-qc", "topic/a")
    assert started(lambda: work.push_commit({"docs/a.md": "1"})) == ["any", "docs", "others"]
    assert started(lambda: tag("v1")) == ["any", "tags"]
    assert started(lambda: tag("v0")) == ["any"]
    assert started(lambda: tag("v2", "v3", "v4", "v5")) == []
    assert started(lambda: work.git("push", "origin", ":topic/a")) == []
    for message in ("Tidy [skip ci]", "[CI SKIP]", "Tidy\n\n\nskip-checks: true"):
        assert started(lambda message=message: work.push_commit(message=message)) == []


def test_a_file_that_cannot_be_read_is_a_failed_run_that_names_the_line(
    stand_in, work, owner, repository
):
    run = push(work, repository, ci="on: push\njobs:\n  test:\n    run-on: x\n")

    assert (run.conclusion, states(run)) == ("failure", {})
    assert run.problem == ".github/workflows/ci.yml, line 4: A job has no key 'run-on'."
    assert checks_on(repository, work.head).state == "failure"
    [notice] = owner.api.get("/notifications").json()
    assert "ci.yml has failed on main" in notice["subject"]["title"]


def test_a_run_keeps_its_test_merge_when_the_ref_moves_on(
    stand_in, work, owner, repository, monkeypatch
):
    monkeypatch.setattr(housekeeping, "YOUNG_OBJECTS_STAY", timedelta(seconds=-5))
    work.push_commit(on(ci="{pull_request: {types: [opened, labeled]}}"))
    [first] = new_runs(repository, lambda: open_pull(owner, repository, work, "topic"))
    work.git("switch", "main")
    base, labels = work.push_commit({"later": "1"}), f"/repos/{repository}/issues/1/labels"

    [second] = new_runs(repository, lambda: owner.api.post(labels, json={"labels": ["bug"]}))
    housekeeping.housekeep(repository, prune=True)

    work.git("fetch", "origin", first.sha, second.sha)
    assert work.git("rev-parse", f"{first.sha}^") != work.git("rev-parse", f"{second.sha}^") == base


def test_a_pull_request_is_tested_as_its_merge_commit(stand_in, work, owner, repository, started):
    base = work.push_commit(
        on(
            usual="pull_request",
            target="pull_request_target",
            closed="{pull_request: {types: [closed]}}",
            elsewhere="{pull_request: {branches: [stable]}}",
            docs="{pull_request: {paths: ['*.md']}}",
        )
    )

    usual, target = new_runs(repository, lambda: open_pull(owner, repository, work, "topic"))

    pull, head = repository.issues.get().pull, work.head
    work.git("fetch", "-q", "origin", "refs/pull/1/merge")
    assert work.git("log", "-1", "--format=%H %P", "FETCH_HEAD") == f"{usual.sha} {base} {head}"
    assert (usual.ref, usual.head_sha, usual.title) == ("refs/pull/1/merge", head, "Add topic")
    assert (target.ref, target.sha, target.head_sha) == ("refs/heads/main", base, head)
    env = stand_in.take().assignment["env"]
    assert (env["SHA_REF"], env["GITHUB_HEAD_REF"], env["GITHUB_BASE_REF"]) == (
        usual.sha,
        "topic",
        "main",
    )
    assert started(lambda: work.push_commit(message="[skip ci]")) == ["target"]
    assert started(lambda: work.push_commit({"a.md": "1"})) == ["docs", "target", "usual"]
    [closed] = new_runs(repository, lambda: (merge(owner, pull), settled(pull)))
    assert (closed.ref, closed.sha) == ("refs/heads/main", settled(pull).merge_commit)


def test_each_push_is_tested_even_if_another_has_followed_it(stand_in, work, owner, repository):
    work.push_commit(on(ci="pull_request"))
    pull = open_pull(owner, repository, work, "topic")
    settle()
    lines.pause(line := f"workflows issue:{pull.pk}")
    heads = [work.push_commit(), work.push_commit()]
    settled(pull)

    lines.resume(line)
    settle()

    for run, head in zip(repository.workflow_runs.order_by("pk")[1:], heads, strict=True):
        work.git("fetch", "-q", "origin", run.sha)
        assert work.git("rev-parse", "FETCH_HEAD^2") == head == run.head_sha


@pytest.mark.both_databases("is delivered twice")
def test_an_event_that_is_delivered_again_makes_no_second_run(stand_in, work, repository, started):
    work.push_commit(on(ci="push"))
    key = f"workflows repository:{repository.pk}"

    assert started(lambda: lines.retry(key, Delivery.objects.filter(state="done"))) == []
    assert repository.workflow_runs.count() == 1


def test_issues_comments_releases_and_custom_events_start_runs(
    stand_in, work, owner, repository, started
):
    work.push_commit(
        on(
            opened="{issues: {types: opened}}",
            comment="issue_comment",
            release="{release: {types: [published]}}",
            custom="{repository_dispatch: {types: [deploy]}}",
            create="create",
            starred="{watch: {types: [started]}}",
        )
    )

    def post(path, **body):
        return lambda: owner.api.post(f"/repos/{repository}/{path}", json=body).raise_for_status()

    assert started(post("issues", title="Crash")) == ["opened"]
    assert started(post("issues/1/comments", body="Again")) == ["comment"]
    assert started(post("releases", tag_name="v0", draft=True)) == []
    assert started(post("releases", tag_name="v1")) == ["create", "release"]
    assert repository.workflow_runs.get(name="release").ref == "refs/tags/v1"
    assert started(lambda: owner.api.put(f"/user/starred/{repository}")) == ["starred"]
    assert started(post("dispatches", event_type="other")) == []
    [run] = new_runs(
        repository, post("dispatches", event_type="deploy", client_payload={"to": "a"})
    )
    assert (run.title, run.payload["client_payload"]) == ("deploy", {"to": "a"})


def test_a_dispatch_takes_typed_inputs(stand_in, work, owner, repository):
    text = """
        run-name: For ${{ inputs.who }}
        on:
          workflow_dispatch:
            inputs:
              who: {required: true}
              loud: {type: boolean}
              to: {type: choice, options: [a], default: a}
        jobs: {test: {STEPS}}
        """
    work.push_commit(files_of(ci=text) | on(other="workflow_dispatch"))

    def dispatch(ref="main", **inputs):
        url = f"/repos/{repository}/actions/workflows/ci.yml/dispatches"
        return owner.api.post(url, json={"ref": ref, "inputs": inputs})

    [run] = new_runs(repository, lambda: dispatch(who="you", loud="true"))

    assert (run.title, run.inputs) == ("For you", {"who": "you", "loud": True, "to": "a"})
    assert run.payload["inputs"] == {"who": "you", "loud": "true", "to": "a"}
    for refused, reason in (
        (dispatch(), "The input who is required"),
        (dispatch(who="x", to="b"), "The input to is one of a"),
        (dispatch(who="x", extra="1"), "has no input 'extra'"),
        (dispatch("gone", who="x"), "No ref found"),
    ):
        assert (refused.status_code, reason in refused.text) == (422, True)


@pytest.mark.both_databases("races")
def test_a_schedule_that_is_due_runs_once(stand_in, work, owner, repository, started):
    work.push_commit(on(nightly="{schedule: [cron: '0 3 * * *']}"))
    list(keep_schedules())
    due = repository.workflows.get().due_at
    assert (due.hour, due.minute, due > timezone.now()) == (3, 0, True)

    def miss_three_nights():
        repository.workflows.update(due_at=due - timedelta(days=3))
        with ThreadPoolExecutor() as nodes:
            list(nodes.map(lambda _: (list(keep_schedules()), connection.close()), range(3)))

    [run] = new_runs(repository, miss_three_nights)

    assert (run.event, run.payload["schedule"]) == ("schedule", "0 3 * * *")
    assert repository.workflows.get().due_at == due
    owner.api.put(f"/repos/{repository}/actions/workflows/nightly.yml/disable").raise_for_status()
    assert started(miss_three_nights) == []


def test_a_run_starts_those_that_follow_it_to_three_levels(stand_in, work, repository, started):
    after = "{workflow_run: {workflows: [ci, after], types: [completed], branches: [main]}}"
    work.push_commit(on(ci="push", after=after, other=after.replace("main", "stable")))
    settle()

    rounds = [started(lambda: stand_in.take().finish("failure")) for _ in range(4)]

    assert rounds == [["after"], ["after"], ["after"], []]
    assert repository.workflow_runs.last().payload["workflow_run"]["conclusion"] == "failure"


def test_what_a_job_does_starts_no_run_but_for_a_dispatch(stand_in, work, repository, started):
    files = on(other="[issues, create, repository_dispatch]")
    push(work, repository, files, ci=f"on: push\npermissions: write-all\n{ONE_JOB}")
    api = stand_in.take().api

    def post(path, **body):
        return lambda: api.post(f"/repos/{repository}/{path}", json=body).raise_for_status()

    assert started(post("issues", title="Crash")) == []
    assert started(post("git/refs", ref="refs/heads/new", sha=work.head)) == []
    assert started(post("dispatches", event_type="go")) == ["other"]
