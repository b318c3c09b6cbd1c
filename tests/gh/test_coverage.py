"""Each of gh's commands is run by a test here, or the docs say why it cannot work."""

import ast
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.programs import find

pytestmark = pytest.mark.needs("gh")

HERE = Path(__file__).parent
GROUPS = (
    *("auth", "cache", "issue", "label", "org", "pr", "release", "repo", "ruleset", "run"),
    *("search", "secret", "status", "variable", "workflow", "ssh-key", "gpg-key"),
)


def commands_under(command, home):
    environment = {"HOME": str(home), "GH_TELEMETRY": "0", "GH_NO_UPDATE_NOTIFIER": "1"}
    text = subprocess.check_output(
        [find("gh"), *command.split(), "--help"], env=environment, text=True
    )
    sections = re.findall(r"^[A-Z ]*COMMANDS\n(.*?)\n\n", text, re.MULTILINE | re.DOTALL)
    names = re.findall(r"^  ([\w-]+):", "\n".join(sections), re.MULTILINE)
    return [each for name in names for each in commands_under(f"{command} {name}", home)] or [
        command
    ]


def given_to_calls():
    """How each text starts that a test passes to a function, unless it expects a refusal."""
    for file in (*HERE.glob("test_*.py"), HERE.parent / "oauth" / "test_real_clients.py"):
        for call in ast.walk(ast.parse(file.read_text())):
            if isinstance(call, ast.Call) and "refused" not in ast.unparse(call.func):
                for argument in call.args:
                    start = argument.values[0] if isinstance(argument, ast.JoinedStr) else argument
                    if isinstance(start, ast.Constant):
                        yield str(start.value)


def documented():
    page = (HERE.parents[1] / "docs/moving/github-clients.md").read_text()
    section = page.partition("## Commands that cannot work")[2].partition("\n## ")[0]
    cells = re.findall(r"^\|([^|]+)", section, re.MULTILINE)
    return re.findall(r"`gh ([a-z -]+)`", " ".join(cells))


def starts_with(text, command):
    return text.split()[: len(command.split())] == command.split()


def test_each_command_is_either_run_or_said_not_to_work(tmp_path):
    commands = [each for group in GROUPS for each in commands_under(group, tmp_path)]
    texts, rows = set(given_to_calls()), documented()
    run = {each for each in commands if any(starts_with(text, each) for text in texts)}
    excused = {each for each in commands if any(starts_with(each, row) for row in rows)}

    assert sorted(set(commands) - run - excused) == []
    assert sorted(run & excused) == []
    assert [row for row in rows if not any(starts_with(each, row) for each in commands)] == []
