"""The files and the arguments with which act runs one job."""

import json
import os
import ssl
from pathlib import Path
from typing import Any

import yaml

from runner import shims
from runner.isolation import PLATFORM, Docker, Isolation

CERTIFICATES = ("SSL_CERT_FILE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE")
# Here act can make no folder, so it fails where it would fetch an action by itself.
WORKING_DIRECTORY = "/proc"


def prepare(
    assignment: dict[str, Any],
    folder: Path,
    isolation: Isolation,
    *,
    actions: dict[str, Path],
    env: dict[str, str],
    mark: str,
) -> list[str]:
    """Write act's files into the job's folder, and return its command."""
    inside = isolation.seen_as(folder)
    for name in ("home", "work"):
        (folder / name).mkdir()
    job = {"name": mark, "runs-on": PLATFORM, **assignment["job"]}
    secrets = assignment["secrets"]
    if isolation.has_shims:
        shims.write_shims(folder, inside, isolation.search_path(), env)
        job = shims.shimmed_job(job, inside / shims.FOLDER)
        secrets = {
            name: text.replace(shims.OPENING, shims.DEFUSED_OPENING)
            for name, text in secrets.items()
        }
    jobs = {assignment["key"]: job}
    env = assignment["env"] | isolation.step_environment() | env
    files = {
        "workflows": {"name": assignment["workflow"], "on": "push", "jobs": jobs},
        "env-file": env | _certificates(folder, isolation),
        "secret-file": secrets,
    }
    command = [*isolation.command(folder), assignment["event_name"], "--job", assignment["key"]]
    for option, content in files.items():
        (folder / f"{option}.yml").write_text(yaml.dump(content, Dumper=_Dumper, sort_keys=False))
        command += [f"--{option}", f"{inside}/{option}.yml"]
    (folder / "event.json").write_text(json.dumps(assignment["event"]))
    for uses, path in actions.items():
        command += ["--local-repository", f"{uses}={inside / path.relative_to(folder)}"]
    return [
        *command,
        *isolation.options(),
        *("--eventpath", f"{inside}/event.json", "--directory", f"{inside}/work"),
        *(f"--actor={assignment['actor']}", "--action-cache-path=", "--use-new-action-cache"),
        # The runner masks secrets itself, as act leaves those in commands and summaries.
        *("--json", "--insecure-secrets", "--no-skip-checkout", "--no-cache-server"),
    ]


class _Dumper(yaml.SafeDumper):
    """Go reads more plain words as numbers than Python does, so every text is quoted."""


_Dumper.add_representer(
    str, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, '"')
)


def _certificates(folder: Path, isolation: Isolation) -> dict[str, str]:
    """A site with a certificate of its own is trusted by jobs as it is by their runner."""
    if "SSL_CERT_FILE" not in os.environ or isinstance(isolation, Docker):
        return {}
    bundles = {os.environ["SSL_CERT_FILE"], ssl.get_default_verify_paths().openssl_cafile}
    bundles.add("/etc/ssl/certs/ca-certificates.crt")
    found = filter(Path.is_file, map(Path, sorted(bundles)))
    (folder / "certificates.pem").write_bytes(b"\n".join(map(Path.read_bytes, found)))
    return dict.fromkeys(CERTIFICATES, f"{isolation.seen_as(folder)}/certificates.pem")
