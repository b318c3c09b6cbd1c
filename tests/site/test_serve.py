import fcntl
import os
import signal
import socket
import ssl
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil
import pytest
import trustme

from forge.disk import file_lock
from tests.support import wire
from tests.support.checks import quarantines, table
from tests.support.programs import free_port, is_listening, wait_until
from tests.support.server import FORGE, forge, is_alive

MAIN = "refs/heads/main"


def try_to_serve(**settings):
    """Another site may have SSH's usual port, which would add a warning."""
    return forge("serve", FORGE_SSH_BIND="off", **settings)


def assert_one_line(result, *words):
    assert result.returncode == 1
    assert result.stdout == ""
    [line] = result.stderr.splitlines()
    assert line.startswith("forge: ")
    for word in words:
        assert word in line


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("FORGE_BIND", "8000"),
        ("FORGE_BIND", "localhost:99999"),
        ("FORGE_BIND", "a..b:8000"),
        ("FORGE_URL", "git.example.com"),
        ("FORGE_URL", "https://example.com/forge"),
        ("FORGE_DATABASE_URL", "mysql://user:hunter2@localhost/forge"),
        ("FORGE_DATABASE_URL", "postgresql://user:hunter2@localhost:port/forge"),
        ("FORGE_MAX_PUSH_SIZE", "lots"),
        ("FORGE_MAX_PUSH_REFS", "0"),
        ("FORGE_PUSH_SLOTS", "0"),
        ("FORGE_PUSH_QUEUE", "-1"),
        ("FORGE_RATE_ANON", "10 per second"),
        ("FORGE_TRUSTED_PROXIES", "proxy.example.com"),
        ("FORGE_REDIS_URL", "localhost:6379"),
        ("FORGE_OUTBOUND_ALLOW", "10.0.0.0/33"),
        ("FORGE_OUTBOUND_CA_BUNDLE", __file__),
        ("FORGE_DEBUG", "perhaps"),
        ("FORGE_TLS_CERT", "/no/such/file"),
        ("FORGE_TLS_KEY", __file__),
    ],
)
def test_a_bad_setting_is_named_in_one_line(new_site, name, value):
    result = try_to_serve(**new_site | {name: value})
    assert_one_line(result, name)
    assert "hunter2" not in result.stderr


def test_a_file_that_is_no_certificate_is_told_in_one_line(new_site):
    assert_one_line(
        try_to_serve(**new_site, FORGE_TLS_CERT=__file__, FORGE_TLS_KEY=__file__), "PEM"
    )


def test_a_database_that_does_not_answer_is_told_in_one_line(new_site):
    url = f"postgresql://forge@127.0.0.1:{free_port()}/forge"
    assert_one_line(try_to_serve(**new_site | {"FORGE_DATABASE_URL": url}), "database", "refused")


def test_a_busy_port_is_told_in_one_line(new_site):
    with socket.create_server(("127.0.0.1", int(new_site["FORGE_BIND"].partition(":")[2]))):
        assert_one_line(try_to_serve(**new_site), new_site["FORGE_BIND"], "in use")


@pytest.mark.parametrize("path", ["/proc/forge", "/proc", __file__])
def test_an_unusable_data_directory_is_told_in_one_line(new_site, path):
    assert_one_line(try_to_serve(**new_site | {"FORGE_DATA_DIR": path}), path, "FORGE_DATA_DIR")


def test_a_missing_or_old_git_is_told_in_one_line(new_site, tmp_path):
    assert_one_line(try_to_serve(**new_site, PATH=str(tmp_path)), "git is not on the PATH")
    (tmp_path / "git").write_text("#!/bin/sh\necho git version 2.9.5\n")
    (tmp_path / "git").chmod(0o755)
    assert_one_line(try_to_serve(**new_site, PATH=str(tmp_path)), "git 2.9 is too old", "2.39")


def test_the_secret_key_is_made_once_and_kept_private(serve_new_site, new_site, migrated_site):
    data = Path(new_site["FORGE_DATA_DIR"])
    serve_new_site().kill()
    key = (data / "secret-key").read_text()

    server = serve_new_site()

    assert len(key) >= 50
    assert (data / "secret-key").read_text() == key
    assert stat.S_IMODE((data / "secret-key").stat().st_mode) == 0o600
    assert stat.S_IMODE(data.stat().st_mode) == 0o700
    assert "DEBUG" not in server.http.get("/no/such/page/at/all").text


def test_a_given_secret_key_is_not_stored_and_must_stay_the_same(new_site):
    data, key = Path(new_site["FORGE_DATA_DIR"]), "k" * 32

    def start(given):
        script = "from django.conf import settings; print(settings.SECRET_KEY)"
        return forge("shell", "--no-imports", "-c", script, **new_site, FORGE_SECRET_KEY=given)

    short = start("hunter2")
    assert_one_line(short, "FORGE_SECRET_KEY is too short")
    assert "hunter2" not in short.stderr
    assert start(key).stdout == f"{key}\n"
    assert not any(key.encode() in file.read_bytes() for file in data.iterdir())
    assert_one_line(start("x" * 32), "not the key that this site has used")
    assert_one_line(start(""), "FORGE_SECRET_KEY, which is not set")
    (data / "secret-key").write_text("an earlier key")
    assert_one_line(start(key), f"not the key in {data}/secret-key")


def test_a_node_that_cannot_work_is_told_in_one_line(database, new_site):
    assert_one_line(forge("pool", "web", **new_site), "needs FORGE_NODE_DIR")
    assert_one_line(forge("pool", "web", FORGE_NODE_DIR=__file__), __file__, "FORGE_NODE_DIR")

    machine = Path(new_site["FORGE_DATA_DIR"]) / "nodes/machine"
    machine.parent.mkdir()
    machine.write_text("the boot id of another machine")
    with file_lock(machine, fcntl.LOCK_SH):
        result = try_to_serve(**new_site, FORGE_REDIS_URL="")
    assert_one_line(result, "another machine", "need PostgreSQL and Redis", "FORGE_REDIS_URL")


def test_it_serves_https_with_a_certificate(work, serve, owner, repository, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        tmp_path / "site.pem"
    )
    server = serve(
        FORGE_TLS_CERT=tmp_path / "site.pem",
        FORGE_TLS_KEY=tmp_path / "site.pem",
        FORGE_MAX_CONNECTIONS=10,
        verify=ssl.create_default_context(cafile=tmp_path / "ca.pem"),
    )
    url, trust = (
        owner.url(repository).replace("http:", "https:"),
        f"http.sslCAInfo={tmp_path}/ca.pem",
    )

    new = work.commit({"large.bin": os.urandom(2 << 20)})
    work.git("-c", trust, "push", url, "main")
    work.git("-c", trust, "clone", url, tmp_path / "copy")

    assert work.git("-C", tmp_path / "copy", "rev-parse", "HEAD") == new
    described = server.http.get(f"/api/v3/repos/{repository}", auth=("", owner.token)).json()
    assert described["clone_url"] == f"{server.url}/{repository}.git"
    silent = [socket.create_connection(("127.0.0.1", server.port), 5) for _ in range(20)]
    assert silent[-1].recv(1) == b""  # Those that never shake hands count against the cap too.
    assert "Secure" in server.http.get("/login").headers["Set-Cookie"]


@pytest.mark.parametrize("name", ["gateway", "web", "git", "outbound"])
@pytest.mark.both_databases("crashes")
def test_a_service_that_dies_comes_back_and_leaves_no_worker_behind(work, serve, name):
    server = serve()
    dead = server.service(name)
    workers, before = dead.children(), len(server.records("service started"))

    dead.kill()

    wait_until(
        lambda: len(server.records("service started")) > before and server.is_ready(), "the restart"
    )
    assert not any(map(is_alive, workers))
    work.push_commit()


@pytest.mark.both_databases("crashes")
def test_a_killed_server_leaves_nothing_behind_not_even_git(work, serve, owner, repository):
    server = serve()
    old, new = work.head, work.commit()
    push = wire.stalled_push(owner, repository, (old, new, MAIN), work.pack(new, f"^{old}"))
    wait_until(lambda: server.gits("index-pack"), "git")
    everything = server.descendants()

    server.process.kill()

    wait_until(lambda: not any(map(is_alive, everything)), "every process to end", seconds=10)
    push.vanish()


@pytest.mark.both_databases("crashes")
def test_sigterm_lets_a_push_that_has_begun_finish(work, serve, owner, repository):
    server = serve()
    old, new = work.head, work.commit()
    push = wire.stalled_push(owner, repository, (old, new, MAIN), work.pack(new, f"^{old}"))
    wait_until(lambda: quarantines(repository), "the push to begin")
    everything = server.descendants()

    server.process.send_signal(signal.SIGTERM)
    wait_until(lambda: not is_listening(server.port), "the port to close")

    assert wire.report(push.finish().read()) == ["unpack ok", f"ok {MAIN}"]
    assert server.process.wait(20) == 0
    assert table(repository) == {MAIN: new}
    assert not any(map(is_alive, everything))


def test_git_gets_a_memory_cap_and_nothing_of_the_servers(work, serve, owner, repository):
    server = serve(FORGE_GIT_MEMORY="512MiB", SOME_SECRET="hunter2")
    old, new = work.head, work.commit()
    push = wire.stalled_push(owner, repository, (old, new, MAIN), work.pack(new, f"^{old}"))
    wait_until(lambda: list(repository.git.path.glob("objects/incoming-*/pack/tmp_*")), "git")
    [child] = server.gits("index-pack")
    wait_until(lambda: child.rlimit(psutil.RLIMIT_DATA)[0] == 512 << 20, "the cap", seconds=5)

    assert all(name.startswith(("GIT_", "PATH", "LC_ALL")) for name in child.environ())
    assert child.net_connections("all") == []
    push.vanish()


def test_readiness_needs_both_pools(serve):
    server = serve()
    server.process.send_signal(signal.SIGSTOP)  # So that it cannot restart the pool.
    os.killpg(server.service("git").pid, signal.SIGKILL)
    assert server.http.get("/readyz").status_code == 503
    assert server.http.get("/healthz").status_code == 200
    server.kill()


def test_the_gateway_keeps_no_cookie_for_the_next_caller(server, owner):
    assert owner.login in owner.pages.get("/new").text
    assert httpx.get(f"{server.url}/new").status_code == 302


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_body_that_is_refused_unread_spoils_no_later_request(server, is_chunked):
    def send(_):
        body = iter([bytes(100_000)]) if is_chunked else bytes(100_000)
        return client.post("/nobody/nothing.git/git-upload-pack", content=body).status_code

    with httpx.Client(base_url=server.url) as client, ThreadPoolExecutor(8) as threads:
        assert set(threads.map(send, range(80))) == {401}


def test_a_client_cannot_choose_the_sites_own_address(server, owner):
    headers = {"Host": "evil.example", "SCRIPT_NAME": "/api", "X-Forwarded-Proto": "https"}
    assert (
        owner.api.get("/user", headers=headers).json()["html_url"] == f"{server.url}/{owner.login}"
    )


@pytest.mark.parametrize(
    "path", ["/%00", "/a/b/tree/%00", "//", "/a/b%0Ac", "/%ff", "/a/b/../../x"]
)
@pytest.mark.both_databases("sends odd text")
def test_an_odd_path_is_never_a_server_error(server, path):
    assert wire.SlowRequest(path, b"", 0, method="GET").answer().status in (200, 404)


def test_under_nohup_it_outlives_its_terminal(serve):
    server = serve(command=("nohup", *FORGE))
    server.process.send_signal(signal.SIGHUP)
    server.service("web").kill()  # Only a supervisor that is not stopping restarts it.
    wait_until(lambda: len(server.records("a service died and will be restarted")) == 1, seconds=10)


def test_a_request_that_breaks_http_gets_400_and_no_traceback(serve):
    server = serve()
    assert wire.SlowRequest("/" + "x" * 9000, b"", 0, method="GET").answer().status == 400
    assert server.tracebacks() == []
