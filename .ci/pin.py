"""Writes the requirements files: the newest versions that the ranges in pyproject.toml allow."""

import json
import re
import subprocess
import sys
from pathlib import Path

HEADER = "# Written by `make pins` from the ranges in pyproject.toml.\n"


def resolve(target: str) -> set[str]:
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--dry-run", "--ignore-installed"]
    report = json.loads(subprocess.check_output([*pip, "--report=-", target]))
    found = (package["metadata"] for package in report["install"])
    return {
        f"{re.sub(r'[._]', '-', package['name'].lower())}=={package['version']}\n"
        for package in found
        if package["name"] != "forge"
    }


needed = resolve(".")
Path("requirements.txt").write_text(HEADER + "".join(sorted(needed)))
Path("requirements-dev.txt").write_text(
    HEADER + "-r requirements.txt\n" + "".join(sorted(resolve(".[dev]") - needed))
)
