"""Lanes through nginx. Each node has its own."""

import socket

import pytest

from tests.storm.test_push_lane import (  # noqa: F401
    test_with_five_pushes_stalled_a_sixth_is_refused_and_all_else_is_answered,
)
from tests.support.clones import git
from tests.support.programs import wait_until


@pytest.fixture
def serve(server):
    """Every request goes to the first node, whose git pool has these settings."""

    def start(**settings):
        server.kill("b.nginx", "a.git")
        server.parts["a.git"].start(**settings)
        wait_until(server.nodes[0].is_ready, "the git pool")
        return server

    return start


def connect_to(node):
    plain = socket.create_connection(("127.0.0.1", node.nginx.port), 30)
    return node.tls.wrap_socket(plain, server_hostname="localhost")


def test_a_body_that_only_trickles_loses_its_slot(serve, owner, repository):
    server = serve(FORGE_STALL_SECONDS=1)
    head = (
        f"POST /{repository}.git/git-upload-pack HTTP/1.1\r\nHost: forge\r\n"
        f"Authorization: token {owner.token}\r\nContent-Length: 70000\r\n\r\nfff0"
    )
    with connect_to(server.nodes[0]) as trickle:
        trickle.sendall(head.encode())
        server.wait_for_lane("intake", running=1)
        wait_until(
            lambda: trickle.send(b" ") and not server.metric("forge_lane_running", lane="intake"),
            "the slot to return",
            seconds=20,
        )
        assert trickle.recv(12) == b"HTTP/1.1 400"


def test_the_101st_web_request_gets_503_while_git_and_the_other_node_work(
    work, server, owner, repository, tmp_path
):
    full, other = server.nodes
    head = (
        "POST /api/v3/user/repos HTTP/1.1\r\nHost: forge\r\nContent-Length: 16\r\n"
        f"Authorization: token {owner.token}\r\nExpect: 100-continue\r\n\r\n"
    )

    def hold_a_slot():
        held = connect_to(full)
        held.sendall(head.encode())
        assert b"100 Continue" in held.recv(100)
        return held

    held = [hold_a_slot() for _ in range(100)]

    page, call = full.http.get("/login"), full.http.get("/api/v3/user", auth=("", owner.token))
    assert (page.status_code, call.status_code, call.headers["Retry-After"]) == (503, 503, "5")
    assert "web lane is full" in page.text
    assert "web lane is full" in call.json()["message"]
    assert full.is_ready()
    assert other.http.get("/login").status_code == 200
    url = f"{full.url.replace('//', f'//x:{owner.token}@')}/{repository}.git"
    trust = {"GIT_SSL_CAINFO": str(server.authority)}
    work.git("config", "core.compression", "0")
    work.commit({"large.bin": bytes(range(256)) * (3 << 12)})  # Git sends it in chunks.
    work.git("push", url, "main", **trust)
    git("clone", url, tmp_path / "again", **trust)
    assert git("rev-parse", "HEAD", cwd=tmp_path / "again") == work.head

    for each in held:
        each.close()
    wait_until(lambda: full.http.get("/login").status_code == 200, "the slots to return")
    assert not owner.user.repositories.exclude(pk=repository.pk).exists()
