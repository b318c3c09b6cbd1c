"""The guard is tried only on servers that these tests start, and without opening a socket."""

import ssl
from ipaddress import ip_network

import pytest
import trustme

from forge import outbound
from tests.support.programs import wait_until
from tests.support.receiver import add_hook, hurry


def first_attempt(hook):
    return wait_until(hook.attempts.order_by("pk").first, "an attempt")


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.0.0.1", "172.16.0.1", "192.168.0.1", "169.254.0.1"),
        *("100.64.0.1", "192.0.0.100", "224.0.0.1", "255.255.255.255", "::", "::1", "fe80::1"),
        *("fd00::1", "fec0::1", "ff02::1", "::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1"),
        "2002:a00:1::",
    ],
)
def test_an_address_that_is_not_global_is_not_allowed(settings, address):
    settings.FORGE_OUTBOUND_ALLOW = []
    assert not outbound.is_allowed(address)


@pytest.mark.parametrize(
    "address", ["1.2.3.4", "2600::1", "64:ff9b::1.2.3.4", "10.1.2.3", "::ffff:10.1.2.3"]
)
def test_a_global_or_a_listed_address_is_allowed(settings, address):
    settings.FORGE_OUTBOUND_ALLOW = [ip_network("10.1.0.0/16")]
    assert outbound.is_allowed(address)


def test_a_blocked_url_is_refused_with_the_setting_that_would_allow_it(
    server, owner, repository, new_receiver
):
    config = {"url": new_receiver(host="127.0.0.2").url}
    answer = owner.api.post(f"/repos/{repository}/hooks", json={"config": config})
    assert answer.status_code == 422
    assert "FORGE_OUTBOUND_ALLOW" in answer.json()["errors"][0]["message"]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])
def test_the_address_is_vetted_when_it_is_connected_to(
    server, serve, owner, repository, receiver, host
):
    hook = add_hook(owner, f"repos/{repository}", receiver.url.replace("127.0.0.1", host))
    receiver.wait_for("ping")
    wait_until(lambda: not hook.line.pending.exists())
    serve(FORGE_OUTBOUND_ALLOW="")

    owner.api.post(f"/repos/{repository}/hooks/{hook.pk}/pings")

    refused = wait_until(hook.attempts.filter(status_code=0).first, "the refusal")
    assert "FORGE_OUTBOUND_ALLOW" in refused.outcome
    assert len(receiver.calls) == 1


def test_a_companys_own_authority_is_trusted_once_it_is_named(
    server, serve, owner, repository, new_receiver, tmp_path
):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    strict, lax = new_receiver(tls=context), new_receiver(tls=context)
    hook = add_hook(owner, f"repos/{repository}", strict.url)
    add_hook(owner, f"repos/{repository}", lax.url, insecure_ssl="1")
    assert "FORGE_OUTBOUND_CA_BUNDLE" in first_attempt(hook).outcome
    assert lax.wait_for("ping")

    serve(FORGE_OUTBOUND_CA_BUNDLE=tmp_path / "ca.pem")

    hurry(hook, until=lambda: strict.accepted("ping"))


def test_the_deadline_is_for_the_whole_call(serve, owner, repository, receiver):
    def trickle(call, handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
        while not receiver.released.wait(0.1):
            handler.wfile.write(b".")

    serve(FORGE_OUTBOUND_SECONDS=1)
    receiver.reply = trickle
    attempt = first_attempt(add_hook(owner, f"repos/{repository}", receiver.url))
    assert attempt.outcome == "There was no reply within 1 seconds."


def test_only_the_beginning_of_an_endless_reply_is_read(server, owner, repository, receiver):
    def flood(call, handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        while not receiver.released.is_set():
            handler.wfile.write(b"x" * 65536)

    receiver.reply = flood
    attempt = first_attempt(add_hook(owner, f"repos/{repository}", receiver.url))
    assert (attempt.outcome, attempt.reply_body) == ("OK", "x" * 16384)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (b"", "closed the connection"),
        (b"SSH-2.0\r\n\r\n", "not HTTP"),
        (b"HTTP/1.1 204 No Content\r\nContent-Length: 4\r\n\r\nbody", "OK"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\nlonger", "OK"),
        (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nnot chunks\r\n", "OK"),
        (b"HTTP/1.1 200 OK\r\nX-Long: " + b"\xff" * 9000 + b"\r\n\r\n", "OK"),
    ],
    ids=range(6),
)
def test_a_sloppy_reply_is_judged_by_its_status_and_a_broken_one_explained(
    server, owner, repository, receiver, reply, cause
):
    def answer(call, handler):
        handler.wfile.write(reply)

    receiver.reply = answer
    assert cause in first_attempt(add_hook(owner, f"repos/{repository}", receiver.url)).outcome
