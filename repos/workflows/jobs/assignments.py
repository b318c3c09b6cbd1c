"""All that a runner is told of a job that it has claimed."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from yarl import URL

from forge.accounts.models import Token
from forge.accounts.tokens import derived_secret, digest_of
from forge.errors import NotFound
from repos.content.revisions import entry_at, path_of
from repos.workflows.access import workflows_account
from repos.workflows.files import source_of
from repos.workflows.graph.legs import Leg, value_of
from repos.workflows.graph.reading import Graph
from repos.workflows.jobs.act_expressions import defused
from repos.workflows.jobs.act_workflow import Home, job_for_act, with_gh_token
from repos.workflows.jobs.holding import lock_held, while_held
from repos.workflows.models import Job, Run
from repos.workflows.syntax.definitions import ACTION
from repos.workflows.syntax.documents import Node, read_document
from repos.workflows.syntax.expressions import Contexts
from repos.workflows.syntax.permissions import AREAS
from repos.workflows.syntax.templates import expressions_in
from repos.workflows.syntax.values import WorkflowError, to_text
from repos.workflows.variables import values_for

# A job's end deletes its token. The expiry is for a job that is itself deleted.
TOKEN_OUTLASTS = timedelta(minutes=5)
MAX_LOCAL_ACTIONS = 100
SSH_PORT = 22
# Only the runner knows these, and a job's `env` may name them.
LEFT_TO_ACT = {"workspace": "\0workspace\0"}


def assignment_for(job: Job) -> dict[str, Any]:
    """Raise WorkflowError if it cannot run."""
    with transaction.atomic():
        job = lock_held(job)
        run, leg = job.run, Graph(job.run).leg_at(job.path)
        if leg.environment and not (run.is_from_fork or job.environment):
            raise WorkflowError(f"The environment {leg.environment} has been deleted.")
        token = _token_for(job, leg)
        secrets, variables = _secrets(job, leg, token), _values(job, is_secret=False)
    github = {**leg.contexts["github"], "job": leg.job.id}
    contexts = defused({**leg.contexts, "github": github, "vars": variables})
    own = {**contexts, "github": contexts["github"] | LEFT_TO_ACT | {"token": token}}
    env = _env(leg, own := own | {"secrets": secrets})
    containers = _containers(leg.job.node, own | {"env": env})
    home = _home_of(run, leg)
    return {
        "id": job.pk,
        "name": f"{run.repository}: {run} / {job}",
        "key": leg.job.id,
        "workflow": contexts["github"]["workflow"],
        "event_name": run.event,
        "event": contexts["github"]["event"],
        "actor": run.actor.handle,
        "job": job_for_act(leg, contexts, home)
        | _for_act({"env": with_gh_token(env), **containers}),
        "step_names": [*map(_step_name, leg.job.node["steps"].sequence())],
        "env": _default_env(contexts["github"]),
        "site_urls": _site_urls(),
        "secrets": _named_in(leg, secrets),
        "actions": [*map(home.resolve, _actions(run, leg.job.node["steps"]))],
        "timeout_seconds": job.timeout_seconds,
        "max_log_bytes": settings.FORGE_MAX_LOG_SIZE,
        "max_upload_bytes": max(settings.FORGE_ARTIFACT_QUOTA, settings.FORGE_CACHE_QUOTA),
    }


def _site_urls() -> list[str]:
    if not settings.FORGE_SSH_HOST:
        return [settings.FORGE_URL]
    ssh = URL(f"ssh://{settings.FORGE_SSH_HOST}")
    return [settings.FORGE_URL, str(ssh.with_port(ssh.port or SSH_PORT))]


def _home_of(run: Run, leg: Leg) -> Home:
    if named := ACTION.fullmatch(leg.scope.source):
        return Home(f"{named['owner']}/{named['name']}", named["ref"])
    return Home(run.repository.full_name, run.sha)


def _step_name(step: Node) -> str:
    command = to_text(step["uses"].value or step["run"].value).strip().partition("\n")[0]
    return to_text(step["name"].value) or f"Run {command}"


def _token_for(job: Job, leg: Leg) -> str:
    """It follows from the lease, so a claim that is sent again gets the same one."""
    wanted = {area: level for area, level in leg.permissions.items() if area in AREAS}
    permissions = dict.fromkeys(wanted, "read") if job.run.is_from_fork else wanted
    secret = derived_secret(f"lease {job.lease} of job {job.pk}, {job.started_at}")
    if job.token_id is None:
        token = Token.objects.create(
            user=workflows_account(),
            name=f"Job {job.pk}",
            digest=digest_of(secret),
            scopes=[permissions.get("contents", "read")],
            permissions=permissions,
            repository_id=job.repository_id,
            expires_at=timezone.now() + timedelta(seconds=job.timeout_seconds) + TOKEN_OUTLASTS,
        )
        while_held(job).update(token=token)
    return secret


def _values(job: Job, *, is_secret: bool) -> dict[str, str]:
    own = values_for(job.environment, is_secret=is_secret) if job.environment else {}
    return {} if job.run.is_from_fork else values_for(job.repository, is_secret=is_secret) | own


def _secrets(job: Job, leg: Leg, token: str) -> dict[str, str]:
    """A called workflow has those that each call above it passes on, and its environment's."""

    def passed_to(inner: Leg) -> dict[str, str]:
        if (call := inner.scope.caller) is None:
            stored = {} if job.run.is_from_fork else values_for(job.repository, is_secret=True)
            return stored | {"GITHUB_TOKEN": token}
        if (node := call.job.node["secrets"]).value == "inherit":
            return passed_to(call)
        github = call.contexts["github"] | {"token": token}
        given = (
            value_of(node, {**call.contexts, "github": github, "secrets": passed_to(call)}) or {}
        )
        return {name.upper(): to_text(each) for name, each in given.items()} | {
            "GITHUB_TOKEN": token
        }

    return passed_to(leg) | (values_for(job.environment, is_secret=True) if job.environment else {})


def _named_in(leg: Leg, secrets: dict[str, str]) -> dict[str, str]:
    """A job can read whatever its runner is given, so that gets only the secrets that it names."""
    job = {key: value for key, value in leg.job.node.value.items() if key != "if"}
    written = expressions_in([job, leg.scope.definition.node["env"].value])
    named = {r.property for each in written for r in each.references if r.context == "secrets"}
    if None in named:
        return secrets
    return {
        name: each for name, each in secrets.items() if name.lower() in {*named, "github_token"}
    }


def _env(leg: Leg, contexts: Contexts) -> dict[str, str]:
    found: dict[str, str] = {}
    for node in (leg.scope.definition.node["env"], leg.job.node["env"]):
        if not isinstance(given := value_of(node, contexts) or {}, dict):
            raise node.error("`env` must be a mapping.")
        found |= {name: to_text(value) for name, value in given.items()}
    return found


def _containers(job: Node, contexts: Contexts) -> dict[str, Any]:
    """Evaluated, so that the runner can vet their options. One with no image is left out."""

    def container(node: Node, given: Any) -> dict[str, Any] | None:
        given = given if isinstance(given, dict) else {"image": given}
        if not isinstance(given.get("volumes", []), list):
            raise node.error("A container's `volumes` must be a list.")
        return given if given.get("image") else None

    own, services = job["container"], job["services"]
    if not isinstance(listed := value_of(services, contexts) or {}, dict):
        raise services.error("`services` must be a mapping.")
    others = {name: found for name, each in listed.items() if (found := container(services, each))}
    found = {"container": container(own, value_of(own, contexts)), "services": others}
    return {key: value for key, value in found.items() if value}


def _for_act(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _for_act(item) for key, item in value.items()}
    if isinstance(value, list):
        return [*map(_for_act, value)]
    text = defused(to_text(value))
    for name, mark in LEFT_TO_ACT.items():
        text = text.replace(mark, f"${{{{ github.{name} }}}}")
    return text


def _default_env(github: dict[str, Any]) -> dict[str, str]:
    """act takes its `github` context from these, and the commit from SHA_REF."""
    unset = ("event", "repositoryUrl", "secret_source")
    named = {f"GITHUB_{key.upper()}": to_text(v) for key, v in github.items() if key not in unset}
    return named | {
        "SHA_REF": github["sha"],
        "GH_HOST": URL(settings.FORGE_URL).host_port_subcomponent or "",
    }


def _actions(run: Run, steps: Node) -> list[str]:
    """The other repositories' actions that it uses, or that its own do."""
    waiting, seen = [steps], set[str]()
    while waiting:
        for step in waiting.pop().sequence():
            if (uses := to_text(step["uses"].value).strip()) and uses not in seen:
                seen.add(uses)
                if uses.startswith(".") and len(seen) <= MAX_LOCAL_ACTIONS:
                    waiting += _local_steps(run, uses)
    return sorted(uses for uses in seen if not uses.startswith("."))


def _local_steps(run: Run, uses: str) -> list[Node]:
    """The repository may be checked out in a folder, so the path's first part may be that."""
    path = path_of(uses)
    for folder in (path, path[1:]):
        for name in (b"action.yml", b"action.yaml"):
            with suppress(NotFound, WorkflowError):
                if (entry := entry_at(run.repository, run.sha, (*folder, name))).is_file:
                    text = source_of(run.repository, uses, entry.id)
                    return [read_document(uses, text)["runs"]["steps"]]
    return []
