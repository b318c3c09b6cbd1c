"""What stands between real act and a step: every shell gets a shim, and texts stay texts."""

import json

import pytest

from tests.support.workflows import CHECKOUT, ended, push, said, script, set_secret

pytestmark = pytest.mark.needs("act", "bwrap", "slirp4netns", "node")

TEXT = "${{ github.sha }} ${{ 'open"
SHOW = 'printf "%s\\n"'
INNER = """\
inputs: {text: {}}
outputs: {text: {value: '${{ inputs.text }}'}}
runs:
  using: composite
  steps:
    - shell: /bin/sh {0}
      env: {GIVEN: '${{ inputs.text }}'}
      run: printf '%s\\n' "inner $GIVEN" "inherited $INHERITED"
    - shell: bash
      run: |
        cat <<'END'
        script ${{ inputs.text }}
        END
"""
OUTER = """\
inputs: {json: {}}
outputs: {text: {value: '${{ steps.inner.outputs.text }}'}}
runs:
  using: composite
  steps:
    - {id: inner, uses: ./inner, with: {text: '${{ fromJSON(inputs.json).text }}'}}
"""


def test_a_text_is_never_evaluated_whichever_way_it_goes(runner, work, owner, repository):
    set_secret(owner, f"/repos/{repository}/actions", "KEY", "${{ github.job }}")
    escaped = json.dumps({"text": TEXT}).replace("${", "\\u0024\\u007b", 1)
    files = {
        "text": TEXT,
        "text.json": escaped,
        "inner/action.yml": INNER,
        "outer/action.yml": OUTER,
        "node/action.yml": "{inputs: {a-b: {}}, runs: {using: node20, main: a.js, post: b.js}}",
        "node/a.js": "const {env} = process; console.log('node', env['INPUT_A-B']);"
        "require('fs').appendFileSync(env.GITHUB_STATE, `kept=${env['INPUT_A-B']}\\n`)",
        "node/b.js": "console.log('state', process.env.STATE_kept)",
    }
    read = (
        'echo "file=$(cat text)" >> $GITHUB_OUTPUT\n'
        'echo "json=$(cat text.json)" >> $GITHUB_OUTPUT\n'
        'echo "SET=$(cat text)" >> $GITHUB_ENV; printf %s "::set-output name=line::$(cat text)"'
    )
    of_file, of_line = "${{ steps.read.outputs.file }}", "${{ steps.read.outputs.line }}"
    steps = [
        CHECKOUT,
        {"id": "read", "run": read},
        f'{SHOW} "env $SET"',
        {"uses": "./inner", "with": {"text": of_file}, "env": {"INHERITED": of_line}},
        {"id": "outer", "uses": "./outer", "with": {"json": "${{ steps.read.outputs.json }}"}},
        {"uses": "./node", "with": {"a-b": of_file}},
        {"uses": "./inner", "with": {"text": "${{ secrets.KEY }}"}},
    ]
    outputs = {"text": "${{ steps.outer.outputs.text }}"}

    run = ended(push(work, repository, files, ci=script(*steps, outputs=outputs)))

    lines = said(owner, run)
    assert (run.conclusion, run.jobs.get().outputs) == ("success", {"text": TEXT}), lines
    assert [line.removesuffix(f" {TEXT}") for line in lines[1:] if line != "inherited "] == [
        *("env", "inner", "inherited", "script", "inner", "script", "node"),
        *("inner ***", "script ***", "state"),
    ]


def test_parts_that_join_to_an_expression_fail_their_step(runner, work, owner, repository):
    steps = [
        CHECKOUT,
        {"id": "read", "run": "echo 'price={{ github.sha }}' >> $GITHUB_OUTPUT"},
        {"uses": "./inner", "with": {"text": "${{ format('${{{0}}}', steps.read.outcome) }}"}},
        {"uses": "./inner", "with": {"text": "$${{ steps.read.outputs.price }}"}},
    ]

    run = ended(push(work, repository, {"inner/action.yml": INNER}, ci=script(*steps)))

    lines = said(owner, run)
    assert (run.conclusion, "inner ${success}" in lines) == ("failure", True), lines
    assert "which act would evaluate in turn" in run.jobs.get().problem
    assert work.head not in "".join(lines)


def test_what_a_killed_step_has_set_is_kept_as_text(runner, work, owner, repository):
    killed = (
        'echo "SET=$(cat text)" >> $GITHUB_ENV\n'
        'until test -s "${GITHUB_ENV%.step}"; do sleep 0.05; done\n'
        "kill -KILL $(cut -d' ' -f6 /proc/$PPID/stat); sleep 600"
    )
    steps = CHECKOUT, {"run": killed, "continue-on-error": True}, f'{SHOW} "$SET"'

    run = ended(push(work, repository, {"text": TEXT}, ci=script(*steps)))

    assert said(owner, run)[-1] == TEXT


def test_a_local_action_is_shimmed_whoever_wrote_it_and_whatever_came_before(
    runner, work, owner, repository
):
    def composite(*steps):
        return json.dumps({"runs": {"using": "composite", "steps": steps}})

    def setting(name, shell="/bin/sh {0}"):
        return {"shell": shell, "run": f'echo "{name}=$(cat text)" >> $GITHUB_ENV'}

    killed = {
        "shell": "bash",
        "continue-on-error": True,
        "run": 'echo /usr/bin >> $GITHUB_PATH; until grep -qx /usr/bin "${GITHUB_PATH%.step}"\n'
        "do sleep 0.05; done; kill -KILL $(cut -d' ' -f6 /proc/$PPID/stat); sleep 600",
    }
    fetched = owner.create("tool", is_private=False)
    owner.init(fetched, "v1").push_commit({"action.yml": composite({"uses": "./made/c"})})
    files = {
        "text": TEXT,
        "a/action.yml": composite({"shell": "bash", "run": "true"}),
        "new/a.yml": composite(setting("CHANGED"), killed, {"uses": "./made/b"}),
        "new/b/action.yaml": composite(setting("NESTED")),
        "new/c/action.yml": composite(setting("FETCHED")),
    }
    steps = [
        f"{CHECKOUT}; cp -r new made; cp new/a.yml a/action.yml",
        {"uses": "./a", "env": {"KEY": "${{ hashFiles('text') }}"}},
        {"uses": f"{fetched}@v1"},
        killed,
        setting("NAMED", "sh"),
        f'{SHOW} "$CHANGED" "$NESTED" "$FETCHED" "$NAMED"; cmp new/a.yml a/action.yml',
    ]

    run = ended(push(work, repository, files, ci=script(*steps)))

    lines = said(owner, run)
    assert (run.conclusion, lines[-4:]) == ("success", [TEXT] * 4), lines
    shown = [each for each in run.jobs.get().steps if not each["name"].startswith("Post ")]
    assert len(shown) == len(["Set up job", *steps, "Complete job"])


def test_a_local_action_that_cannot_be_shimmed_is_not_run(runner, work, owner, repository):
    step = "{shell: '/bin/sh {0}', run: echo unshimmed}"
    files = {
        "merging/action.yml": f"runs: {{using: composite, steps: [{{<<: {step}}}]}}",
        "plain/action.yml": "runs: {using: composite, steps: [{shell: sh, run: echo plain}]}",
        "fixed/action.yml": f"runs: {{using: composite, steps: [{step}]}}",
    }
    steps = [
        CHECKOUT,
        {"uses": "./merging", "continue-on-error": True},
        "chmod a-w */action.yml",
        {"uses": "./plain"},
        {"uses": "./fixed", "if": "always()"},
    ]

    run = ended(push(work, repository, files, ci=script(*steps)))

    log = "\n".join(said(owner, run))
    assert (run.conclusion, "unshimmed" in log) == ("failure", False), log
    assert "The action ./merging cannot be run. Its manifest has a merge key" in log
    assert "\nplain\n" in log
    assert "fixed/action.yml must be writable" in log


def test_a_shell_keeps_its_last_words_and_its_daemon_however_it_is_named(
    runner, work, owner, repository
):
    def starting(name, **keys):
        daemon = f"mkfifo /tmp/{name}; (read word < /tmp/{name}; echo {name} > /tmp/tell) &"
        run = f"test -t 1 && echo terminal\n{daemon}\nseq -f {name}%g 1000; exit 3"
        return {"run": run, "continue-on-error": True, **keys}

    def composite(step):
        return json.dumps({"runs": {"using": "composite", "steps": [step]}}, indent=1)

    fetched = owner.create("tool", is_private=False)
    manifest = composite(starting("fetched", shell="/bin/sh {0}"))
    owner.init(fetched, "v1").push_commit({"action.yml": manifest})
    files = {"a/action.yml": composite(starting("local", shell="/usr/bin/env dash {0}"))}
    names = ["own-path", "default", "path", "local", "fetched"]
    steps = [
        starting("own-path", shell="bash", env={"PATH": "/usr/bin:/bin"}),
        starting("default"),
        starting("path", shell="'/bin/bash' -e {0}"),
        {"run": f"{CHECKOUT}; echo SHELL_NAME=bash >> $GITHUB_ENV", "shell": "bash"},
        {"uses": "./a"},
        {"uses": f"{fetched}@v1"},
        "git status --short; mkfifo /tmp/tell",
        *(f"timeout 20 sh -c 'echo > /tmp/{name}; cat /tmp/tell'" for name in names),
    ]
    keys = {"defaults": {"run": {"shell": "${{ env.SHELL_NAME }}"}}}
    keys["env"] = {"SHELL_NAME": "/bin/sh {0}"}

    run = ended(push(work, repository, files, ci=script(*steps, **keys)))

    counted = [f"{name}{at}" for name in names for at in range(1, 1001)]
    assert [line for line in said(owner, run)[2:] if "##" not in line] == [*counted, *names]
    assert run.conclusion == "success"
