"""Fetching the actions that a job uses. act would take each from the site, whoever owns it."""

import asyncio
import json
import os
import re
from functools import partial
from pathlib import Path
from typing import Any

import aiohttp
import yaml

from runner.errors import JobFailed, Refused
from runner.isolation import Isolation, proxies
from runner.processes import run_command
from runner.shims import shimmed_manifest
from runner.site import Site

MAX_ACTIONS = 100
MANIFESTS = ("action.yml", "action.yaml")
CHUNK_BYTES = 1 << 16
USES = re.compile(r"(\w[\w.-]*)/([\w.-]+)(?:/([^@]*))?@([^\s:=+-][^\s:=]*)", re.ASCII)
CERTIFICATES = ("SSL_CERT_FILE", "GIT_SSL_CAINFO")
# These refuse to run unless the server's name is GitHub's or ends in .localhost.
ARTIFACT_ACTIONS = ("actions/upload-artifact", "actions/download-artifact")
STAND_IN_URL = "http://artifacts.localhost"
WRAPPER = """\
const fs = require("fs");
const [standIn, main] = %s;
const { GITHUB_SERVER_URL: site, GITHUB_OUTPUT: outputs } = process.env;
process.env.GITHUB_SERVER_URL = standIn;
process.on("exit", () => {
  fs.writeFileSync(outputs, fs.readFileSync(outputs, "utf8").split(standIn).join(site));
});
import(require("url").pathToFileURL(require("path").join(__dirname, main)));
"""


async def fetch_actions(
    site: Site, isolation: Isolation, wanted: list[str], folder: Path
) -> dict[str, Path]:
    """Map OWNER/REPO@REF to its files, for these and for all that they use in turn."""
    found: dict[str, Path] = {}
    waiting, seen, composites = list(wanted), set[str](), dict[Path, str]()
    while waiting:
        if (uses := waiting.pop()) in seen or uses.startswith("."):
            continue
        seen.add(uses)
        if uses.startswith("docker://"):
            isolation.require_docker(uses)
            continue
        if not (named := USES.fullmatch(uses)) or len(seen) > MAX_ACTIONS:
            raise JobFailed(f"{uses} is not OWNER/REPO@REF, or is beyond {MAX_ACTIONS} actions.")
        owner, name, path, ref = named.groups("")
        if (key := f"{owner}/{name}@{ref}") not in found:
            found[key] = folder / str(len(found))
            await _fetch(site, {"owner": owner, "name": name, "ref": ref}, found[key], uses)
        file, action = _manifest(found[key], path, uses)
        if (runs := action["runs"]).get("using") == "docker":
            isolation.require_docker(uses)
        if f"{owner}/{name}".lower() in ARTIFACT_ACTIONS and "main" in runs:
            _wrap(file, action)
        steps = runs["steps"] if isinstance(runs.get("steps"), list) else []
        using = [step for step in steps if isinstance(step, dict) and "uses" in step]
        for step in (each for each in using if str(each["uses"]).startswith("$/")):
            step["uses"] = f"{owner}/{name}{step['uses'][1:].rstrip('/')}@{ref}"
            file.write_text(yaml.safe_dump(action))
        waiting += (str(step["uses"]).strip() for step in using)
        if steps and isolation.has_shims:
            composites[file.resolve()] = uses
    for file, uses in composites.items():
        try:
            file.write_bytes(shimmed_manifest(file.read_bytes()))
        except JobFailed as error:
            raise JobFailed(f"The action {uses} cannot be run. {error}") from None
    return found


async def _fetch(site: Site, named: dict[str, str], folder: Path, uses: str) -> None:
    folder.mkdir(parents=True)
    archive = folder.with_suffix(".tar.gz")
    try:
        url = await site.read("GET", "action", partial(_save, archive), query=named, is_slow=True)
        if url is None:
            await run_command(
                "tar", "-xzf", archive, "-C", folder, "--strip-components=1", "--no-same-owner"
            )
        else:
            await _clone(url, named["ref"], folder)
        await asyncio.to_thread(_confine, folder)
    except (JobFailed, Refused) as error:
        if isinstance(error, Refused) and error.ends_the_lease:
            raise
        raise JobFailed(f"The action {uses} cannot be fetched. {error}") from None


async def _save(archive: Path, answer: aiohttp.ClientResponse) -> str | None:
    """Return where the action is, if the site does not have it."""
    if answer.content_type == "application/json":
        return str((await answer.json())["url"])
    with archive.open("wb") as file:
        async for chunk in answer.content.iter_chunked(CHUNK_BYTES):
            file.write(chunk)
    return None


async def _clone(url: str, ref: str, folder: Path) -> None:
    """With none of this user's credentials, or a job could read what they can."""
    env = proxies() | {
        name: os.environ[name] for name in ("PATH", *CERTIFICATES) if name in os.environ
    }
    env |= {"GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull, "GIT_TERMINAL_PROMPT": "0"}
    env |= {"HOME": str(folder.parent)}
    git = partial(run_command, "git", f"--git-dir={folder}.git", f"--work-tree={folder}", env=env)
    await git("init", "--quiet")
    await git("fetch", "--quiet", "--depth=1", "--no-tags", "--end-of-options", url, ref)
    await git("checkout", "--quiet", "FETCH_HEAD")


def _confine(root: Path) -> None:
    """Remove whatever leads out of an action. With Docker, act reads it outside any container."""
    for parent, folders, files in os.walk(root):
        for path in (Path(parent, name) for name in (*folders, *files)):
            is_manifest = path.name in MANIFESTS and path.is_file()
            target = path.parent / _image_in(path) if is_manifest else path
            if not all(
                Path(os.path.realpath(each)).is_relative_to(root) for each in (path, target)
            ):
                path.unlink()


def _image_in(file: Path) -> str:
    """One that Python cannot read counts as leading out, since Go might read it."""
    try:
        return str(yaml.safe_load(file.read_bytes())["runs"].get("image", "")).lstrip("/")
    except (yaml.YAMLError, RecursionError, ValueError, LookupError, TypeError, AttributeError):
        return "/"


def _manifest(root: Path, path: str, uses: str) -> tuple[Path, dict[str, Any]]:
    if not Path(os.path.realpath(root / path)).is_relative_to(root):
        raise JobFailed(f"{uses} leads out of its repository.")
    for name in MANIFESTS:
        if (file := root / path / name).is_file():
            return file, yaml.safe_load(file.read_bytes())
    if os.path.lexists(root / path / "Dockerfile"):
        return root, {"runs": {"using": "docker"}}
    raise JobFailed(f"{uses} has no action.yml that can be read.")


def _wrap(file: Path, action: dict[str, Any]) -> None:
    wrapper = file.with_name("forge-main.cjs")
    if action["runs"]["main"] != wrapper.name:
        wrapper.unlink(missing_ok=True)
        wrapper.write_text(WRAPPER % json.dumps([STAND_IN_URL, str(action["runs"]["main"])]))
        action["runs"]["main"] = wrapper.name
        file.write_text(yaml.safe_dump(action))
