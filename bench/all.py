"""Runs the benchmarks one after another. This is `make bench`.

Without a repository, one of 5,000 commits is generated. It fails if any of them does.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from made_up import project
from sites import git

# Each benchmark, whether it takes the repository, and the programs that it needs.
BENCHMARKS = {
    "everyday": (True, ["gitea"]),
    "warm_storm": (True, ["nginx", "curl"]),
    "team_mix": (True, []),
    "growth": (True, []),
    "clone_storm": (True, ["gitea", "k6"]),
    "overload": (True, []),
    "writers": (False, []),
    "webhooks": (False, ["gitea"]),
    "histories": (True, []),
    "lfs": (False, ["git-lfs"]),
    "search": (True, []),
    "issue_list": (False, []),
    "graphql_cost": (False, []),
    "merge_queue": (False, []),
    "replay_merges": (True, []),
    "ssh": (True, ["gitea", "ssh"]),
}


def bare_copy(repository: Path, copy: Path) -> Path:
    try:
        git("clone", "--quiet", "--bare", "--no-local", repository, copy)
        git("-C", copy, "rev-parse", "--verify", "--quiet", "HEAD")
    except subprocess.CalledProcessError:
        sys.exit(f"{repository} is no git repository with a commit")
    return copy


def fails(name: str, source: Path) -> bool:
    print(f"\n## {name}", flush=True)
    script = Path(__file__).with_name(f"{name}.py")
    start = time.monotonic()
    status = subprocess.call([sys.executable, script, *[source] * BENCHMARKS[name][0]])
    print(f"That took {time.monotonic() - start:.0f} s.", flush=True)
    return status != 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", nargs="?", type=Path)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    arguments = parser.parse_args()
    needed = {program for name in arguments.only for program in BENCHMARKS[name][1]}
    if missing := sorted(program for program in needed if not shutil.which(program)):
        parser.error(f"not on PATH: {', '.join(missing)}. See docs/reference/performance.md.")
    with tempfile.TemporaryDirectory(prefix="forge-bench-") as scratch:
        path = Path(scratch) / "source.git"
        source = bare_copy(arguments.repository, path) if arguments.repository else project(path)
        failed = [name for name in arguments.only if fails(name, source)]
    sys.exit(f"\nThese failed: {', '.join(failed)}" if failed else None)


if __name__ == "__main__":
    main()
