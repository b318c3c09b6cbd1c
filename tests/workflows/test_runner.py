"""`forge runner` with real act: starting, isolation, stopping, and a whole pull request."""

import os
import subprocess
import uuid

import pytest
from django.conf import settings

from tests.support.programs import find, wait_until
from tests.support.protection import add_ruleset, checks_rule, rule
from tests.support.pulls import reread
from tests.support.queues import moves_of_main, queue_url
from tests.support.server import FORGE
from tests.support.workflows import (
    ONE_JOB,
    ended,
    files_of,
    marked,
    push,
    said,
    script,
    states,
    url_of,
    wait_for_line,
)

pytestmark = pytest.mark.needs("act", "bwrap", "slirp4netns", "node")


def test_a_pull_request_goes_through_a_matrix_and_the_queue_onto_main(
    runner, work, owner, repository
):
    text = """
        on: [pull_request, merge_group]
        jobs:
          test:
            runs-on: ubuntu-latest
            strategy: {matrix: {python: ['3.11', '3.12']}}
            steps:
              - run: |
                  CHECKOUT
              - run: cat base.txt topic.txt && echo "tested $(git rev-parse HEAD)"
        """
    work.push_commit(files_of(ci=text))
    work.git("branch", "old")
    work.push_commit({"base.txt": "base\n"})
    add_ruleset(owner, repository, rule("merge_queue"), checks_rule("test (3.11)", "test (3.12)"))
    work.git("switch", "-qc", "topic", "old")
    work.push_commit({"topic.txt": "topic\n"})
    body = {"title": "Topic", "head": "topic", "base": "main"}
    owner.api.post(f"/repos/{repository}/pulls", json=body).raise_for_status()
    pull = repository.issues.get().pull

    assert ended(wait_until(repository.workflow_runs.first)).conclusion == "success"
    owner.api.put(queue_url(pull), json={}).raise_for_status()
    wait_until(lambda: reread(pull).merged_at, "the merge", seconds=120)

    group = repository.workflow_runs.get(event="merge_group")
    assert said(owner, group).count(f"tested {moves_of_main(repository)[-1]}") == 2


def test_a_job_sees_neither_the_site_nor_its_runner_nor_another_job(
    work, owner, repository, start_runner
):
    runner, mark = start_runner(owner, repository, HOST_SECRET="hunter22"), uuid.uuid4().hex
    [credential] = runner.folder.rglob("credential")
    stubborn = "cd; for _ in {1..25}; do mkdir $(printf %0200d 0); cd -P 0*; done; chmod 0 ."
    steps = f"echo {mark} | tee ~/left /tmp/left left", stubborn
    first = ended(push(work, repository, ci=script(*steps)))
    targets = [settings.FORGE_DATA_DIR / "secret-key", credential, "/etc/shadow"]
    assert all(map(os.path.exists, targets))

    run = push(
        work,
        repository,
        ci=script(
            *(f"test ! -e '{path}'" for path in targets),
            "! cat /proc/[0-9]*/environ | grep -a 'HOST_[S]ECRET\\|FORGE_[RD]'",
            "! cat /proc/[0-9]*/cmdline | grep -a 'manage[.]py'",
            'test -z "$(find /forge /tmp -name left -o -name credential)"',
            "! touch /usr/left /etc/hosts",
        ),
    )

    assert (first.conclusion, ended(run).conclusion) == ("success", "success"), said(owner, run)
    assert credential.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("isolation", ["bubblewrap", "none"])
@pytest.mark.parametrize("how", ["cancelled", "timed_out", "success"])
def test_a_job_leaves_no_process_however_it_ends(
    work, owner, repository, start_runner, isolation, how
):
    start_runner(owner, repository, "--isolation", isolation)
    mark = f"9{uuid.uuid4().int % 10**8}"
    steps = [
        f"setsid nohup sleep {mark} >/dev/null 2>&1 &\n"
        "until grep -q ^sleep /proc/$!/comm; do :; done; echo started"
    ]
    steps += [f"trap '' INT TERM; sleep {mark}"] * (how != "success")
    limit = {"timeout-minutes": 0.15} if how == "timed_out" else {}

    run = push(
        work, repository, ci=script(*steps, {"if": "always()", "run": "echo tidied"}, **limit)
    )
    wait_for_line(owner, run, "started")
    if how == "cancelled":
        assert marked(mark)
        owner.api.post(f"{url_of(run)}/cancel").raise_for_status()

    assert states(ended(run)) == {"test": how}
    assert (marked(mark), "tidied" in said(owner, run)) == ([], True)


def test_a_stopped_runner_says_so_and_needs_no_token_to_start_again(
    runner, work, owner, repository
):
    run = push(work, repository, ci=script("echo started; sleep 300"))
    wait_for_line(owner, run, "started")

    runner.process.terminate()

    assert (runner.process.wait(90), ended(run).jobs.get().problem) == (
        0,
        "The runner was stopped.",
    )
    assert not repository.runners.get().is_online
    runner.start()
    assert ended(push(work, repository, ci=f"on: push\n{ONE_JOB}")).conclusion == "success"
    repository.runners.get().delete()
    runner.process.terminate()
    assert runner.process.wait(30) == 0


def test_a_runner_says_in_one_line_what_is_missing(server, tmp_path):
    def complaint(*programs, token="", options=()):
        (folder := tmp_path / uuid.uuid4().hex).mkdir()
        for program in (*programs, "chmod", "rm"):
            (folder / program).symlink_to(find(program))
        environment = {"PATH": str(folder), "FORGE_RUNNER_DIR": str(tmp_path / "state")}
        environment |= {"FORGE_RUNNER_TOKEN": token, "DOCKER_HOST": f"unix://{folder}/none"}
        command = [*FORGE, "runner", "--url", server.url, *options]
        done = subprocess.run(
            command, env=environment, capture_output=True, text=True, cwd=folder, timeout=60
        )
        assert (done.returncode, done.stderr.count("\n"), (folder / "data").exists()) == (
            1,
            1,
            False,
        )
        return done.stderr

    every = ("act", "bash", "git", "sed", "setsid", "tar", "slirp4netns", "bwrap")
    assert "needs act" in complaint(*every[1:])
    assert "needs bubblewrap" in complaint(*every[:-1])
    assert "needs slirp4netns" in complaint(*every[:-2], "bwrap")
    assert "no Docker engine answers" in complaint(*every, options=["--isolation", "docker"])
    assert "set FORGE_RUNNER_TOKEN" in complaint(*every)
    assert "token is wrong" in complaint(*every, token="wrong")
