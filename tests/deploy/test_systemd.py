"""The units are checked, and not run: that would take a machine that systemd has booted."""

import json
import os
import re
import shutil
import subprocess

import pytest

from forge.config.environment import size
from forge.outbox.shares import threads_for
from tests.support.server import ROOT, forge

DEPLOY = ROOT / "deploy/systemd"
MIB = 1 << 20


def verify(units):
    names = sorted(path for path in units.iterdir() if path.is_file())
    command = ["systemd-analyze", "verify", "--recursive-errors=no", *names]
    return subprocess.run(command, capture_output=True, text=True)


def values(path):
    return dict(re.findall(r"^(\w+)=(.*)", (DEPLOY / path).read_text(), re.MULTILINE))


@pytest.mark.needs("systemd-analyze")
def test_systemd_accepts_the_units_but_not_a_misspelt_key(tmp_path):
    units = shutil.copytree(DEPLOY / "system", tmp_path / "system")
    shutil.copytree(DEPLOY / "runner", units, dirs_exist_ok=True)
    for unit in units.glob("*.service"):  # The programs have to exist.
        unit.write_text(re.sub("/opt/forge/bin/forge|/bin/kill", "/bin/true", unit.read_text()))

    result = verify(units)
    assert (result.returncode, result.stderr) == (0, "")

    for name, key in {"forge-git.service": "TasksMax", "*-.*.d/*": "ProtectHome"}.items():
        [file] = units.glob(name)
        sound = file.read_text()
        file.write_text(sound.replace(key, f"{key}x"))
        result = verify(units)
        file.write_text(sound)
        assert result.returncode != 0
        assert f"{key}x" in result.stderr


@pytest.mark.needs("systemd-analyze")
def test_a_runner_beside_the_site_gets_neither_its_user_nor_its_secrets(tmp_path):
    units = shutil.copytree(DEPLOY / "system", tmp_path / "system")
    shutil.copytree(DEPLOY / "runner", units, dirs_exist_ok=True)

    def settings_of(name):
        command = ["systemd-analyze", "verify", "--recursive-errors=no", units / name]
        loud = os.environ | {"SYSTEMD_LOG_LEVEL": "debug"}
        dump = subprocess.run(command, capture_output=True, text=True, env=loud).stdout
        return re.findall(r"^\s*(?:User|EnvironmentFile): (.*)", dump, re.MULTILINE)

    assert {"forge", "/etc/forge/secrets.env"} < set(settings_of("forge-web.service"))
    assert set(settings_of("forge-runner.service")) == {"forge-runner", "/etc/forge-runner.env"}


def test_the_limits_of_the_units_cover_what_the_example_settings_allow(tmp_path):
    example = values("etc/forge.env") | {"FORGE_DATA_DIR": str(tmp_path), "FORGE_NODE_DIR": ""}
    names = ["LANES", "WORKER_THREADS", "GIT_POOL_THREADS", "WEB_POOL_THREADS"]
    script = (
        "import json; from django.conf import settings;"
        f"print(json.dumps([getattr(settings, name) for name in {names}]))"
    )
    printed = forge("shell", "--no-imports", "--command", script, **example)
    lanes, workers, git_threads, web_threads = json.loads(printed.stdout)
    processes = int(example["FORGE_WEB_PROCESSES"])
    packing = sum(
        lanes[name]["slots"] + lanes[name]["priority_slots"] for name in ("push", "fetch")
    )
    needs = {
        "git": (git_threads, packing),
        "web": (processes * web_threads, processes * lanes["fork"]["slots"]),
        "worker-core": (threads_for("core"), threads_for("core")),
        "worker-bulk": (threads_for("bulk"), workers["bulk"] + 1),
        "worker-outbound": (workers["outbound"], 0),
    }

    for name, (threads, large_gits) in needs.items():
        unit = values(f"system/forge-{name}.service")
        memory = (200 + threads) * MIB + large_gits * size(example["FORGE_GIT_MEMORY"])
        assert size(unit["MemoryMax"]) >= memory, name
        assert int(unit["TasksMax"]) >= 2 * (threads + 16 * large_gits), name
    patience = values("system/forge-.service.d/common.conf")["TimeoutStopSec"]
    assert int(patience) > int(example["FORGE_DRAIN_SECONDS"])
