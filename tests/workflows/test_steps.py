"""What real act, on a real runner, makes of a job."""

import pytest

from repos.checks.models import CheckRun
from tests.support.workflows import (
    CHECKOUT,
    ended,
    files_of,
    new_runs,
    push,
    said,
    script,
    set_secret,
    states,
)

pytestmark = pytest.mark.needs("act", "bwrap", "slirp4netns", "node")


def test_steps_see_the_graph_and_give_outputs(runner, work, owner, repository):
    owner.api.post(
        f"/repos/{repository}/actions/variables", json={"name": "colour", "value": "red"}
    )
    run = push(
        work,
        repository,
        {
            ".github/actions/hello/action.yml": """\
inputs: {who: {}}
runs: {using: composite, steps: [{run: 'echo "hello ${{ inputs.who }}"', shell: bash}]}
"""
        },
        ci="""
        name: CI
        on: push
        env: {WHERE: '${{ github.workspace }}/out', FROM: '${{ vars.COLOUR }}'}
        defaults: {run: {shell: bash}}
        jobs:
          plan:
            runs-on: ubuntu-latest
            outputs:
              legs: ${{ steps.make.outputs.legs }}
              text: it's ${{ steps.make.outputs.text }}
            steps:
              - id: make
                run: |
                  echo 'legs=[{"v": 3.12, "os": {"name": "a"}}]' >> $GITHUB_OUTPUT
                  printf 'text<<END\\na::b %%0A "é"\\nsecond\\nEND\\n' >> $GITHUB_OUTPUT
          test:
            needs: plan
            runs-on: ubuntu-latest
            strategy: {matrix: {include: '${{ fromJSON(needs.plan.outputs.legs) }}'}}
            steps:
              - name: Check out
                run: |
                  CHECKOUT
              - run: echo "v=${{ matrix.v }} ${{ matrix.os.name }} ${{ strategy.job-total }} $FROM"
              - if: contains(needs.*.result, 'failure') || env.ACT
                run: echo never
              - run: printf '%s\\n' "$TEXT"
                env: {TEXT: '${{ needs.plan.outputs.text }}'}
              - run: echo "$GITHUB_SHA $GITHUB_RUN_ID $GITHUB_JOB ${{ github.triggering_actor }}"
              - run: test "$WHERE" = "$PWD/out" && git log -1 --format=%H
              - uses: ./.github/actions/hello
                with: {who: '${{ hashFiles(''README.md'') != '''' }}'}
              - if: contains(needs.*.result, 'success') && env.FROM && !(env.NONE != matrix.none)
                uses: $/.github/actions/hello
                with: {who: '${{ join(needs.*.result) }} ${{ 12345678901234 }}'}
        """,
    )

    lines = said(owner, run := ended(run))
    assert states(run) == {"plan": "success", "test (3.12, a)": "success"}, (run.problem, lines)
    for line in (
        "v=3.12 a 1 red",
        'it\'s a::b %0A "é"',
        "second",
        f"{work.head} {run.pk} test {owner.login}",
        work.head,
        "hello true",
        "hello success 12345678901234",
    ):
        assert line in lines
    assert "never" not in lines
    steps = [(step["name"], step["conclusion"]) for step in run.current_jobs.last().steps]
    assert steps[:2] == [("Set up job", "success"), ("Check out", "success")]
    assert steps[3] == ("Run echo never", "skipped")
    assert (steps[7], steps[-1][0]) == (("Run ./.github/actions/hello", "success"), "Complete job")


def test_a_failure_has_its_step_annotations_and_summary_and_no_secret(
    runner, work, owner, repository
):
    set_secret(owner, f"/repos/{repository}/actions", "KEY", "first-line\nsecond-line")
    run = push(
        work,
        repository,
        ci="""
        on: push
        jobs:
          test:
            runs-on: ubuntu-latest
            outputs: {leak: '${{ secrets.KEY }}', fine: fine}
            steps:
              - env: {KEY: '${{ secrets.KEY }}'}
                run: |
                  echo "key: $KEY"; printf %s "x:$KEY" | base64
                  echo "::add-mask::made-up"; echo "made-up!"
                  echo "## Report $KEY" >> $GITHUB_STEP_SUMMARY
                  echo "::warning file=a.py,line=3,title=Style::std::made-up%0Atwo"
                  printf '10%%\\r100%%\\nnul\\0byte\\n'
              - run: exit 3
                continue-on-error: true
              - name: Break
                run: exit 4
              - run: echo never
              - if: failure()
                run: echo tidied
        """,
    )

    lines, job = said(owner, run := ended(run)), run.jobs.get()
    check = CheckRun.objects.get(pk=job.pk)
    assert (run.conclusion, job.outputs) == ("failure", {"fine": "fine"}), lines
    assert {"key: ***", "***", "***!", "100%", "nulbyte", "tidied"} <= set(lines)
    assert "never" not in lines
    for secret in ("first-line", "second-line", "made-up", "cnN0LWxpbmUKc2Vj"):
        assert secret not in "".join([*lines, check.summary])
    assert check.summary.startswith("## Report ***")
    assert [step["conclusion"] for step in job.steps] == [
        *("success", "success", "success", "failure", "skipped", "success", "success")
    ]
    noted = list(
        check.annotations.order_by("pk").values_list("path", "start_line", "title", "message")
    )
    assert noted[0] == ("a.py", 3, "Style", "std::***\ntwo")
    assert noted[-1] == (".github", 0, "", "Process completed with exit code 4.")


def test_a_branch_or_a_message_never_becomes_an_expression(runner, work, owner, repository):
    set_secret(owner, f"/repos/{repository}/actions", "KEY", "hunter22")
    text = """
        on: push
        env: {MESSAGE: '${{ github.event.head_commit.message }}', KEY: '${{ secrets.KEY }}'}
        jobs:
          test:
            runs-on: ubuntu-latest
            steps:
              - run: printf '%s\\n' "$MESSAGE" "$GITHUB_REF_NAME" | rev
        """
    work.git("checkout", "-q", "-b", branch := "${{secrets.KEY}}$(id)")
    message = "${{ secrets.KEY }} ${{ 'open"

    [run] = new_runs(repository, lambda: work.push_commit(files_of(ci=text), message))

    lines = said(owner, ended(run))
    assert {message[::-1], branch[::-1]} <= set(lines)


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        (
            "STEPS, services: {db: {image: postgres}}",
            "`services` needs a runner with `--isolation docker`",
        ),
        ("STEPS, container: python", "`container` needs a runner with `--isolation docker`"),
        (
            "runs-on: ubuntu-latest, steps: [uses: 'docker://alpine']",
            "docker://alpine needs a runner",
        ),
    ],
)
def test_what_needs_docker_fails_with_that_reason(runner, work, repository, keys, reason):
    run = ended(push(work, repository, ci=f"on: push\njobs: {{test: {{{keys}}}}}"))

    assert run.conclusion == "failure"
    assert reason in run.jobs.get().problem


def test_an_endless_log_meets_its_limit(servers, owner, repository, start_runner):
    servers.get(FORGE_MAX_LOG_SIZE="100k")
    start_runner(owner, repository)
    step = "head -c 70000 /dev/zero | tr '\\0' x; echo; seq 20000"
    text = f"on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - run: {step}"

    run = ended(push(owner.init(repository), repository, ci=text))

    lines = said(owner, run)
    assert run.conclusion == "success"
    assert "x" * (1 << 15) + " [cut]" in lines
    assert lines[-1] == "##[warning]The log ends here, at FORGE_MAX_LOG_SIZE."
    assert 100_000 < run.jobs.get().log_bytes < 104_000


@pytest.mark.parametrize("place", ["run", "env", "outputs", "a step that is skipped"])
def test_an_expression_that_cannot_be_evaluated_fails_its_job(runner, work, repository, place):
    broken = "${{ fromJSON(steps.none.outputs.json).a }}"
    step = {
        "run": {"run": f"echo {broken}"},
        "env": {"run": "true", "env": {"A": broken}},
        "a step that is skipped": {"if": "false", "run": f"echo {broken}", "env": {"A": broken}},
    }.get(place, "true")
    text = script(step, "true", outputs={"a": broken} if place == "outputs" else {})

    job = ended(push(work, repository, ci=text)).jobs.get()

    is_fault = place != "a step that is skipped"
    assert job.conclusion == ("failure" if is_fault else "success")
    assert ("An expression cannot be evaluated" in job.problem) == is_fault


def test_a_step_that_fails_keeps_its_last_words(runner, work, owner, repository):
    action = {
        "a/action.yml": "{name: a, inputs: {a-b: {default: c}}, runs: {using: node20, main: a.js}}",
        "a/a.js": 'console.log("node", process.env["INPUT_A-B"]); process.exitCode = 4',
    }
    failing = [
        {"run": "seq 2000; printf 'no line feed'; exit 3"},
        {"run": "print(*range(2001, 4001), sep='\\n'); exit(1)", "shell": "python3 {0}"},
        {"uses": "./a"},
    ]
    steps = [each | {"continue-on-error": True} for each in failing]
    first = f"{CHECKOUT}; echo /usr/bin >> $GITHUB_PATH; echo PATH=$PATH >> $GITHUB_ENV"

    run = ended(push(work, repository, action, ci=script(first, *steps)))

    numbers = [*map(str, range(1, 4001))]
    assert said(owner, run)[1:] == [*numbers[:2000], "no line feed", *numbers[2000:], "node c"]


def test_a_step_has_no_terminal_and_its_daemon_outlives_it_unless_it_is_stopped(
    runner, work, owner, repository
):
    daemon = "mkfifo ask tell; (read word < ask; echo noise; echo $word > tell) &"
    # As act does at a step's `timeout-minutes`, it kills the program that it has started.
    killed = "echo $$ > pid; kill -KILL $(cut -d' ' -f6 /proc/$PPID/stat); sleep 600"
    steps = [
        "[[ ! -t 0 && ! -t 1 ]] || exit; cat",
        daemon,
        "echo alive > ask; cat tell",
        {"run": killed, "continue-on-error": True},
        "while kill -0 $(cat pid) 2>/dev/null; do sleep 0.01; done; echo stopped",
    ]

    run = ended(push(work, repository, ci=script(*steps)))

    assert run.conclusion == "success"
    assert [line for line in said(owner, run)[1:] if "##" not in line] == ["alive", "stopped"]
