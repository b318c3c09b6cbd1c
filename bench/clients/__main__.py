"""Runs real programs that were written for GitHub against a new Forge, and checks what they did.

It needs node 24. The programs are installed with npm, into FOLDER if one is given and lacks them.
"""

import argparse
import shutil
import sys
import tempfile
import traceback
from contextlib import ExitStack
from pathlib import Path

from bench.clients import releasing, renovate
from bench.clients.project import Project
from bench.sites import forge_site, output_of
from tests.support.https_proxy import URL, HttpsProxy

# Each package, its major version, and its check.
CLIENTS = {
    "renovate": (44, renovate.check),
    "semantic-release": (24, releasing.check_semantic_release),
    "release-please": (17, releasing.check_release_please),
    "@changesets/get-github-info": (1, releasing.check_changesets),
}


def install(folder: Path, names: list[str]) -> None:
    missing = [name for name in names if not (folder / "node_modules" / name).exists()]
    if wanted := [f"{name}@{CLIENTS[name][0]}" for name in missing]:
        print(f"Installing {', '.join(wanted)}", flush=True)
        output_of("npm", "install", "--no-audit", "--ignore-scripts", "--prefix", folder, *wanted)


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.clients", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, metavar="FOLDER")
    parser.add_argument("--only", nargs="+", choices=CLIENTS, default=list(CLIENTS))
    arguments, failed = parser.parse_args(), []
    if (
        not shutil.which("node")
        or int(output_of("node", "-p", "parseInt(process.versions.node)")) < 24
    ):
        parser.error("node 24 is not on PATH. docs/developing/contributing.md says where from.")
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="forge-clients-")))
        packages = (arguments.folder or scratch / "packages").resolve()
        install(packages, arguments.only)
        site = stack.enter_context(forge_site(scratch / "site", FORGE_URL=URL))
        proxy = HttpsProxy(scratch, int(site.url.rpartition(":")[2]))
        stack.callback(proxy.stop)
        for name in arguments.only:
            project = Project(site, proxy, scratch / name.rpartition("/")[2], packages)
            try:
                CLIENTS[name][1](project)
            except Exception:
                print(project.last_output, flush=True)
                traceback.print_exc()
                failed.append(name)
            print(f"{name}: {'FAILED' if name in failed else 'passed'}", flush=True)
    sys.exit(f"These failed: {', '.join(failed)}" if failed else None)


if __name__ == "__main__":
    main()
