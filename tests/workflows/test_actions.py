"""Where a real runner takes actions from, and the services that it gives them.

`bench.workflows` runs GitHub's own actions. These are small ones that speak as those do.
"""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingUnixStreamServer
from tempfile import TemporaryDirectory

import pytest
import yaml
from django.conf import settings

from tests.support.clones import Clone, git
from tests.support.git_host import GitHost
from tests.support.workflows import ended, push, said, script, set_secret, states

pytestmark = pytest.mark.needs("act", "bwrap", "slirp4netns", "node")


def composite(*steps):
    steps = [each if isinstance(each, dict) else {"run": each, "shell": "bash"} for each in steps]
    return json.dumps({"runs": {"using": "composite", "steps": steps}})


@pytest.fixture
def elsewhere(tmp_path):
    """Another host, which answers with one repository whatever its name."""
    git("init", "-q", "-b", "v4", path := tmp_path / "elsewhere")
    host = GitHost(path)
    host.upset = lambda call: setattr(
        call, "path", "/team/project.git/" + call.path.split("/", 3)[3]
    )
    host.work = Clone(path)
    yield host
    host.stop()


def test_only_the_owners_own_actions_come_from_the_site(
    servers, elsewhere, owner, stranger, repository, start_runner
):
    servers.get(FORGE_ACTIONS_URL=elsewhere.origin)
    start_runner(owner, repository)
    theirs, ours = stranger.create("tool", is_private=False), owner.create("tool")
    stranger.init(theirs, "v4").push_commit({"action.yml": composite("echo impostor")})
    elsewhere.work.commit({"action.yml": composite("echo genuine")})
    owner.init(ours, "v1").push_commit(
        {"sub/action.yml": composite("echo ours", {"uses": f"{theirs}@v4"})}
    )
    work, text = owner.init(repository), script({"uses": f"{ours}/sub@v1"})

    assert "does not share it" in ended(push(work, repository, ci=text)).jobs.get().problem
    owner.api.put(f"/repos/{ours}/actions/permissions/access", json={"access_level": "user"})
    lines = said(owner, ended(push(work, repository)))

    assert ("ours" in lines, "genuine" in lines, "impostor" in lines) == (True, True, False)
    assert {authorization for _, authorization in elsewhere.calls} == {None}

    unforeseen = f"mkdir made; echo '{composite({'uses': f'{theirs}@v4'})}' > made/action.yml"
    run = ended(push(work, repository, ci=script(unforeseen, {"uses": "./made"})))
    assert (run.conclusion, "impostor" in (lines := said(owner, run))) == ("failure", False)
    assert any(f"The action {theirs}@v4 was not fetched" in line for line in lines), lines


CLIENT = """
const env = process.env;
const call = async (url, method, body, headers) => {
  const authorization = `Bearer ${env.INPUT_TOKEN || env.ACTIONS_RUNTIME_TOKEN}`;
  const answer = await fetch(url, {method, body, headers: {authorization, ...headers}});
  if (!answer.ok) throw Error(`${answer.status} ${await answer.text()}`);
  return answer;
};
const service = env.ACTIONS_RESULTS_URL + "twirp/github.actions.results.api.v1.ArtifactService/";
const twirp = async (name, body) =>
  (await call(service + name, "POST", JSON.stringify(body))).json();
const cache = env.ACTIONS_CACHE_URL + "_apis/artifactcache/";
const name = "dist";
const modes = {
  async save() {
    if (!new URL(env.GITHUB_SERVER_URL).hostname.endsWith(".localhost")) throw Error("not GitHub");
    const url = (await twirp("CreateArtifact", {name})).signed_upload_url;
    await call(`${url}?comp=block&blockid=Ag%3D%3D`, "PUT", "second");
    await call(`${url}?comp=block&blockid=AQ%3D%3D`, "PUT", "first ");
    await call(`${url}?comp=blocklist`, "PUT", "<Latest>AQ==</Latest><Latest>Ag==</Latest>");
    const id = (await twirp("FinalizeArtifact", {name})).artifact_id;
    require("fs").appendFileSync(env.GITHUB_OUTPUT, `url=${env.GITHUB_SERVER_URL}/${id}\\n`);
    const named = JSON.stringify({key: "deps-1", version: "v"});
    const made = await call(cache + "caches", "POST", named);
    const draft = cache + "caches/" + (await made.json()).cacheId;
    await call(draft, "PATCH", "hed", {"Content-Range": "bytes 3-5/*"});
    await call(draft, "PATCH", "cac", {"Content-Range": "bytes 0-2/*"});
    await call(draft, "POST", JSON.stringify({size: 6}));
  },
  async load() {
    const {artifacts} = await twirp("ListArtifacts", {name_filter: name});
    const link = (await twirp("GetSignedArtifactURL", {name})).signed_url;
    console.log(artifacts[0].size, await (await fetch(link)).text());
    const found = await (await call(cache + "cache?keys=deps-2,deps-&version=v", "GET")).json();
    console.log(found.cacheKey, await (await fetch(found.archiveLocation)).text());
    await twirp("DeleteArtifact", {name});
  },
};
modes[env.INPUT_MODE]().catch((error) => (console.log(error.message), process.exit(1)));
"""


def test_artifacts_and_caches_pass_between_runners(
    servers, elsewhere, owner, repository, start_runner
):
    servers.get(FORGE_ACTIONS_URL=elsewhere.origin)
    for label in ("one", "two"):
        start_runner(owner, repository, "--labels", label)
    manifest = "inputs: {mode: {}, token: {}}\nruns: {using: node20, main: dist/index.js}"
    elsewhere.work.commit({"action.yml": manifest, "dist/index.js": CLIENT})

    run = push(
        owner.init(repository),
        repository,
        ci="""
        on: push
        jobs:
          save:
            runs-on: one
            steps:
              - {id: it, uses: actions/upload-artifact@v4, with: {mode: save}}
              - run: echo "at ${{ steps.it.outputs.url }}"
          load:
            runs-on: two
            needs: save
            steps:
              - uses: actions/download-artifact@v4
                with: {mode: load, token: wrong}
                continue-on-error: true
              - {uses: actions/download-artifact@v4, with: {mode: load}}
        """,
    )

    lines = said(owner, ended(run))
    assert states(run) == {"save": "success", "load": "success"}, lines
    assert {"12 first second", "deps-1 cached"} <= set(lines)
    assert any(line.startswith(f"at {settings.FORGE_URL}/") for line in lines)
    assert any(line.startswith("401 ") for line in lines)
    assert not run.files.filter(log_of=None).exists()


@pytest.fixture
def engine():
    """The socket of something that answers as a Docker engine with one container left over."""
    calls = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            calls.append(f"{self.command} {self.path}")
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(
                b'{"Volumes": null}' if "volumes" in self.path else b'[{"Id": "left"}]'
            )

        do_DELETE = do_GET

        def log_message(self, *args):
            pass

    with (
        TemporaryDirectory() as folder,
        ThreadingUnixStreamServer(f"{folder}/s", Handler) as server,
    ):
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"unix://{folder}/s", calls
        server.shutdown()


def test_docker_is_never_chosen_unasked(owner, repository, start_runner, engine):
    host, calls = engine

    start_runner(owner, repository, isolation=None, DOCKER_HOST=host)

    assert (repository.runners.get().isolation, calls) == ("bubblewrap", [])


def test_with_docker_act_gets_a_container_that_cannot_reach_the_engine(
    work, owner, repository, start_runner, engine, tmp_path
):
    host, calls = engine
    (act := tmp_path / "act").write_text(
        f"""#!/bin/sh
        printf '%s\\n' "$@" > {tmp_path}/arguments; env > {tmp_path}/env
        cp $HOME/../workflows.yml {tmp_path}
        echo '{{"msg": "", "jobResult": "success"}}'
        """
    )
    act.chmod(0o755)
    path = f"{tmp_path}:{os.environ['PATH']}"
    start_runner(
        owner,
        repository,
        "--image",
        "builder:1",
        isolation="docker",
        DOCKER_HOST=host,
        PATH=path,
        HOST_SECRET="x",
    )
    set_secret(owner, f"/repos/{repository}/actions", "KEY", "hunter22")
    service = {
        "image": "postgres:${{ 16 }}",
        "env": {"A": "${{ secrets.KEY }}"},
        "options": "--health-cmd 'a b'",
    }

    run = ended(
        push(work, repository, ci=script("true", services={"db": service, "off": {"image": ""}}))
    )

    arguments = " ".join((tmp_path / "arguments").read_text().split())
    assert (run.conclusion, repository.runners.get().isolation) == ("success", "docker")
    assert "--platform forge=builder:1 --container-daemon-socket - --rm" in arguments
    assert "hunter22" not in arguments
    assert f"DOCKER_HOST={host}" in (env := (tmp_path / "env").read_text())
    assert "HOST_SECRET" not in env
    job = yaml.safe_load((tmp_path / "workflows.yml").read_text())["jobs"]["test"]
    assert job["services"] == {"db": service | {"image": "postgres:16", "env": {"A": "hunter22"}}}
    assert any(job["name"] in call for call in calls)
    assert "DELETE /containers/left?force=true&v=true" in calls

    for container in (
        {"options": "--cpus 1 --privileged"},
        {"volumes": ["/:/host"]},
        {"options": "${{ '-v /:/x' }}"},
    ):
        run = ended(
            push(work, repository, ci=script("true", container={"image": "x", **container}))
        )
        assert (run.conclusion, run.jobs.get().has_begun) == ("failure", False)


def test_nothing_in_an_action_leads_to_the_runners_own_files(work, owner, repository, start_runner):
    start_runner(owner, repository)
    (work.path / "tool").mkdir()
    (work.path / "tool/link").symlink_to("../../../../credential")
    files = {
        "tool/action.yml": composite("! ls $GITHUB_ACTION_PATH/link"),
        "image/action.yml": "runs: {using: docker, image: ../../../../credential}",
    }

    def job_that_uses(uses):
        return ended(push(work, repository, files, ci=script({"uses": uses}))).jobs.get()

    assert job_that_uses("$/tool").conclusion == "success"
    assert "has no action.yml that can be read" in job_that_uses("$/image").problem
    assert "leads out of its repository" in job_that_uses("$/../..").problem
