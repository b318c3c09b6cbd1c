"""The command line, and the runner's settings."""

import argparse
import asyncio
import logging
import os
import platform
import socket
import sys
from pathlib import Path

from yarl import URL

from forge.config.environment import networks, setting
from forge.errors import SetupError
from forge.runtime.kernel import adopt_orphans, bar_inspection
from runner.errors import Refused
from runner.isolation import MODES, choose_isolation
from runner.loop import Runner
from runner.state import take_slot

ARCHITECTURES = {"x86_64": "x64", "aarch64": "arm64"}
# So that workflows written for GitHub's own machines find a runner.
USUAL_LABELS = "ubuntu-latest,ubuntu-24.04,ubuntu-22.04,ubuntu-slim"
USUAL_IMAGE = "catthehacker/ubuntu:act-latest"


def run(arguments: list[str]) -> None:
    options = _parser().parse_args(arguments)
    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.INFO, stream=sys.stdout)
    bar_inspection()
    adopt_orphans()
    try:
        asyncio.run(_serve(options))
    except (SetupError, Refused) as error:
        sys.exit(f"forge: {error}")


async def _serve(options: argparse.Namespace) -> None:
    token = os.environ.pop("FORGE_RUNNER_TOKEN", "").strip()
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "forge-runner"
    state = Path(os.environ.get("FORGE_RUNNER_DIR") or state).resolve()
    private = [state, Path(os.environ.get("FORGE_DATA_DIR") or "data").resolve()]
    allowed = setting("FORGE_RUNNER_ALLOW", networks, networks(""))
    isolation = await choose_isolation(
        options.isolation, options.image, options.mount, private, allowed
    )
    slot = take_slot(state, str(options.url))
    machine = ARCHITECTURES.get(platform.machine(), platform.machine())
    labels = [
        "self-hosted",
        "linux",
        machine,
        *filter(None, map(str.strip, options.labels.split(","))),
    ]
    name = options.name or f"{socket.gethostname()}-{slot.folder.name}"
    await Runner(options.url, slot, isolation, name, labels).serve(token)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "forge runner",
        description="Run the jobs of a site's workflows, one at a time. The first start takes a "
        "registration token from FORGE_RUNNER_TOKEN.",
    )
    add = parser.add_argument
    add("--url", required=True, type=_site, help="the site, such as https://git.example.com")
    add("--labels", default=USUAL_LABELS, help="A,B: besides self-hosted, linux and x64 or arm64")
    add("--name", help="what the site calls it")
    add("--isolation", choices=MODES, default="bubblewrap", help="by default bubblewrap")
    add("--image", default=USUAL_IMAGE, help="with docker, the image of a job that names none")
    add(
        "--mount",
        action="append",
        default=[],
        type=lambda text: Path(text).resolve(),
        help="with bubblewrap, another folder of tools that jobs may read",
    )
    return parser


def _site(text: str) -> URL:
    """GitHub's runner takes a repository's or an organisation's URL, so a path is let pass."""
    if not ((url := URL(text.strip())).scheme in ("http", "https") and url.host):
        raise argparse.ArgumentTypeError("give a URL such as https://git.example.com")
    return url.origin()
