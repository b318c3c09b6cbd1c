"""Stand-ins for the programs with which act starts steps. shim.bash says why."""

import json
import posixpath
import re
import shlex
import shutil
from copy import deepcopy
from importlib.resources import files
from pathlib import Path
from typing import Any, cast

import yaml
from yarl import URL

from runner.errors import JobFailed

FOLDER = "shims"
# What act starts for the shells that it knows by name. Any other shell has SCRIPT in it.
NAMED_SHELLS = ("bash", "sh", "node", "python", "pwsh", "powershell")
ANY_SHELL = "forge-step"
LOCAL_ACTION = "forge-local-action"
OWN_STEP = "forge-shims"  # The id of each step that is added here begins so.
SCRIPT = "{0}"
UNFOLDED = 1 << 30
EXPRESSION = re.compile(r"\$\{\{((?:[^'}]|'[^']*'|\}(?!\}))*)\}\}")
OPENING, DEFUSED_OPENING = "${{", "$\N{WORD JOINER}{{"


def write_shims(folder: Path, inside: Path, search_path: str, env: dict[str, str]) -> None:
    """`inside` is where act finds the job's folder, and `env` names the job's services."""
    (shims := folder / FOLDER).mkdir()

    def write(name: str, source: str, **variables: str) -> None:
        values = "".join(f"{key}={shlex.quote(value)}\n" for key, value in variables.items())
        script = (files(__package__) / source).read_text()
        (shims / name).write_text(f"#!/bin/bash -p\n{values}{script}")
        (shims / name).chmod(0o755)

    programs = {name: name for name in NAMED_SHELLS} | {ANY_SHELL: ""}
    # An action keeps the runner's node, whichever a step has since put on PATH.
    programs["action-node"] = shutil.which("node", path=search_path) or "node"
    programs[LOCAL_ACTION] = str(inside / FOLDER / "local_action.bash")
    for name, program in programs.items():
        write(name, "shim.bash", program=program)
    port, token = str(URL(env["ACTIONS_RUNTIME_URL"]).port), env["ACTIONS_RUNTIME_TOKEN"]
    write("local_action.bash", "local_action.bash", port=port, token=token)


def shimmed_job(job: dict[str, Any], shims: Path) -> dict[str, Any]:
    """The first step only puts the shims ahead of any PATH that the job or a step sets."""
    job = deepcopy(job)
    for each in (job.get("defaults", {}).get("run", {}), *job["steps"]):
        if isinstance(each.get("shell"), str):
            each["shell"] = _shimmed(each["shell"])
    shell = f"{shlex.quote(str(shims / ANY_SHELL))} /usr/bin/true {SCRIPT}"
    steps = [{"id": OWN_STEP, "shell": shell, "working-directory": "/", "run": "true"}]
    for at, each in enumerate(job["steps"]):
        steps += _steps_before(each.get("uses"), at)
        steps.append({"id": str(at)} | each)  # act numbers the steps that have no id.
    return job | {"steps": steps}


def shimmed_manifest(written: bytes) -> bytes:
    """Its values stay as they are spelt, as Python and Go read some plain words differently."""
    try:
        root = yaml.compose(written, yaml.SafeLoader)
        lists = {steps for runs in _under(root, "runs") for steps in _under(runs, "steps")}
        lists = {each for each in lists if isinstance(each, yaml.SequenceNode)}
        if root is None or not lists:
            return written
        before = yaml.serialize(root, width=UNFOLDED)
        for step in {step for each in lists for step in each.value}:
            _shim_step(step)
        for each in lists:
            each.value = [node for at, step in enumerate(each.value) for node in _led(step, at)]
        after = yaml.serialize(root, width=UNFOLDED)
        return written if after == before else str(after).encode()
    except (yaml.YAMLError, RecursionError) as error:
        reason = getattr(error, "problem", None) or "it is malformed"
        raise JobFailed(f"Its manifest cannot be read as YAML: {reason}.") from None


def _shimmed(shell: str) -> str:
    if SCRIPT in EXPRESSION.sub("", shell):
        return f"{ANY_SHELL} {shell}"
    if tests := [f"contains({each}, '{SCRIPT}')" for each in EXPRESSION.findall(shell)]:
        return f"${{{{ ({' || '.join(tests)}) && '{ANY_SHELL} ' || '' }}}}{shell}"
    return shell


def _steps_before(uses: object, at: int) -> list[dict[str, str]]:
    """For a local action, one that shims it as it then is. local_action.bash says how.

    Its script is the action's path, escaped so that act evaluates nothing in it.
    """
    if not (isinstance(uses, str) and uses.startswith("./")):
        return []
    if (path := posixpath.normpath(uses)).partition("/")[0] == "..":
        raise JobFailed(f"The action {uses} is outside the workspace.")
    return [
        {
            "id": f"{OWN_STEP}-{at}",
            "if": "always()",
            "shell": f"{LOCAL_ACTION} {SCRIPT}",
            "working-directory": "/",
            "run": "".join(f"\\x{byte:02x}" for byte in path.encode(errors="replace")),
        }
    ]


def _shim_step(step: yaml.Node) -> None:
    """The text gets a node of its own, since an alias may share the old one."""
    for shell in _under(step, "shell"):
        if isinstance(shell.value, str) and (text := _shimmed(shell.value)) != shell.value:
            new = _node(text)
            step.value = [(key, new if key.value == "shell" else old) for key, old in step.value]


def _led(step: yaml.Node, at: int) -> list[yaml.Node]:
    uses = next((each.value for each in _under(step, "uses")), None)
    return [*map(_node, _steps_before(uses, at)), step]


def _node(value: object) -> yaml.Node:
    return cast(yaml.Node, yaml.compose(json.dumps(value, ensure_ascii=False), yaml.SafeLoader))


def _under(node: object, key: str) -> list[yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    if any(name.value == "<<" for name, _ in pairs):
        raise JobFailed("Its manifest has a merge key (`<<`). Write those keys out.")
    return [value for name, value in pairs if name.value == key]
