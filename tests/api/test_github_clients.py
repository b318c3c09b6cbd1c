"""GitHub's own clients, unmodified, given only a base URL and a token."""

import base64
import json
import os
import socket
import ssl
import subprocess

import pytest
import trustme
from github import Auth, Github, GithubException, InputGitTreeElement

from tests.support.programs import find


def test_pygithub_takes_a_change_from_an_empty_repository_to_a_release(
    server, owner, teammate, tmp_path, monkeypatch
):
    monkeypatch.setenv("no_proxy", "*")
    mine, theirs = (
        Github(
            base_url=f"{server.url}/api/v3",
            auth=Auth.Token(person.token),
            seconds_between_requests=None,
            seconds_between_writes=None,
        )
        for person in (owner, teammate)
    )
    repository = mine.get_user().create_repo("project", private=True)
    repository.add_to_collaborators(teammate.login, "push")
    written = repository.create_file("README.md", "Begin", "# Project\n")
    first = repository.get_git_commit(written["commit"].sha)

    ref = repository.create_git_ref("refs/heads/topic", first.sha)
    blob = repository.create_git_blob("print('hello')\n", "utf-8")
    file = InputGitTreeElement("src/hello.py", "100644", "blob", sha=blob.sha)
    tree = repository.create_git_tree([file], first.tree)
    commit = repository.create_git_commit("Say hello", tree, [first])
    ref.edit(commit.sha)
    repository.get_branch("main").edit_protection(
        strict=True, contexts=["ci"], required_approving_review_count=1, enforce_admins=True
    )
    pull = repository.create_pull(base="main", head="topic", title="Say hello")
    with pytest.raises(GithubException) as refused:
        pull.merge()
    assert (refused.value.status, pull.mergeable_state) == (405, "blocked")

    repository.get_commit(commit.sha).create_status("success", context="ci")
    theirs.get_repo(repository.full_name).get_pull(pull.number).create_review(event="APPROVE")
    with pytest.raises(GithubException) as stale:
        pull.merge(sha=first.sha)
    assert stale.value.status == 409
    merged = pull.merge(sha=commit.sha, merge_method="squash")
    assert (pull.update(), pull.merged) == (True, True)

    release = repository.create_git_release("v1", "One", "Notes", target_commitish="main")
    (tmp_path / "hello.txt").write_text("hello")
    release.upload_asset(str(tmp_path / "hello.txt"))
    latest = repository.get_latest_release()
    [asset] = latest.get_assets()
    assert (latest.update(), asset.name) == (False, "hello.txt")
    assert b"".join(asset.download_asset()[2]) == b"hello"
    assert repository.get_commit("v1").sha == merged.sha
    assert repository.get_contents("src/hello.py", "v1").decoded_content == b"print('hello')\n"


@pytest.fixture
def gh(serve, tmp_path):
    """It wants HTTPS. Its proxy for any host but this server is a port that nobody listens on."""
    authority, site = trustme.CA(), tmp_path / "site.pem"
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(site)
    trust = ssl.create_default_context(cafile=tmp_path / "ca.pem")
    server = serve(FORGE_TLS_CERT=site, FORGE_TLS_KEY=site, verify=trust)
    with socket.socket() as nowhere:
        nowhere.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{nowhere.getsockname()[1]}"
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(tmp_path),
            "GH_HOST": f"127.0.0.1:{server.port}",
            "SSL_CERT_FILE": str(tmp_path / "ca.pem"),
            "GH_TELEMETRY": "false",
            "GH_NO_UPDATE_NOTIFIER": "1",
            **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), proxy),
            "NO_PROXY": "127.0.0.1",
        }

        def call(person, path, *options, stdin=""):
            return subprocess.run(
                [find("gh"), "api", path, *options],
                input=stdin,
                env=environment | {"GH_ENTERPRISE_TOKEN": person.token},
                cwd=tmp_path,
                capture_output=True,
                text=True,
                timeout=60,
            )

        yield call


@pytest.mark.needs("gh")
def test_gh_takes_a_change_from_an_empty_repository_to_a_release(gh, owner, teammate):
    base = f"repos/{owner.login}/project"

    def send(method, path, person=owner, **body):
        done = gh(person, f"{base}/{path}", "-X", method, "--input", "-", stdin=json.dumps(body))
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout or "null")

    def write(path, **fields):
        content = base64.b64encode(b"hello\n").decode()
        return send("PUT", f"contents/{path}", message="Write", content=content, **fields)["commit"]

    assert gh(owner, "user/repos", "-f", "name=project", "-F", "private=true").returncode == 0
    send("PUT", f"collaborators/{teammate.login}")
    send("POST", "git/refs", ref="refs/heads/topic", sha=write("README.md")["sha"])
    head = write("hello.txt", branch="topic")["sha"]
    send(
        "PUT",
        "branches/main/protection",
        required_status_checks={"strict": True, "contexts": ["ci"]},
        required_pull_request_reviews={"required_approving_review_count": 1},
        enforce_admins=True,
        restrictions=None,
    )
    pull = f"pulls/{send('POST', 'pulls', title='Hello', head='topic', base='main')['number']}"
    assert "(HTTP 405)" in gh(owner, f"{base}/{pull}/merge", "-X", "PUT").stderr

    send("POST", f"statuses/{head}", state="success", context="ci")
    send("POST", f"{pull}/reviews", teammate, event="APPROVE")
    merged = send("PUT", f"{pull}/merge", sha=head)["sha"]
    uploads = send("POST", "releases", tag_name="v1")["upload_url"].partition("{")[0]
    plain = ("-H", "Content-Type: text/plain", "--input", "-", "--jq", ".url")
    asset = gh(owner, f"{uploads}?name=hello.txt", *plain, stdin="an asset").stdout.strip()

    assert gh(owner, asset, "-H", "Accept: application/octet-stream").stdout == "an asset"
    paged = gh(owner, f"{base}/commits?sha=v1&per_page=1", "--paginate", "--jq", ".[].sha")
    assert paged.stdout.split()[0] == merged
    assert len(paged.stdout.split()) == 3
