"""The one HTTP client for calls to the outside, and the guard on where they may go."""

import base64
import socket
import ssl
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

import httpcore
from django.conf import settings
from yarl import URL

from forge.database import release_connection

MAX_REPLY_BYTES = 16 << 10
WRITE_BYTES = 16 << 10
NAT64 = ip_network("64:ff9b::/96")
# Not global, though some versions of Python take parts of them to be.
ALSO_LOCAL = [ip_network(each) for each in ("192.0.0.0/24", "fec0::/10")]


class CallFailed(Exception):
    """There was no reply. The text says why, in words for whoever gave the URL."""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: dict[str, str]
    body: str  # Only its beginning.


def is_allowed(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):  # Some are only another way to write an IPv4 one.
        translated = IPv4Address(address.packed[12:]) if address in NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    if any(address in network for network in settings.FORGE_OUTBOUND_ALLOW):
        return True
    is_special = address.is_multicast or address.is_reserved
    return address.is_global and not is_special and not any(address in net for net in ALSO_LOCAL)


def check_url(text: str) -> URL:
    """Raise CallFailed for what is plain without a look-up. A call vets its address again."""
    try:
        url = URL(text)
        host = url.raw_host or ""
        host.encode("idna")
        is_sound = url.scheme in ("http", "https") and host and url.port
    except (ValueError, IndexError):
        is_sound = False
    if not is_sound or not text.isprintable() or " " in host:
        raise CallFailed("Give a whole URL that starts with https:// or http://.")
    with suppress(ValueError):
        if not any(map(is_allowed, ("127.0.0.1", "::1") if host == "localhost" else (host,))):
            raise _blocked(host)
    return url


def post(url: str, body: bytes, headers: Mapping[str, str], *, verify: bool = True) -> Reply:
    """Make one call within FORGE_OUTBOUND_SECONDS. It follows no redirect and uses no proxy."""
    release_connection()
    target, seconds = URL(url), settings.FORGE_OUTBOUND_SECONDS
    headers = {**headers, "Host": target.host_port_subcomponent or ""}
    if target.user or target.password:
        credentials = f"{target.user or ''}:{target.password or ''}".encode()
        headers["Authorization"] = f"Basic {base64.b64encode(credentials).decode()}"
    bare = httpcore.URL(
        scheme=target.scheme,
        host=target.raw_host or "",
        port=target.port,
        target=target.raw_path_qs,
    )
    network = _GuardedNetwork(time.monotonic() + seconds)
    try:
        with (
            httpcore.ConnectionPool(_trust(verify), network_backend=network) as pool,
            pool.stream("POST", bare, headers=list(headers.items()), content=body) as answer,
        ):
            return _read(answer)
    except (httpcore.TimeoutException, TimeoutError):
        raise CallFailed(f"There was no reply within {seconds} seconds.") from None
    except httpcore.ProtocolError:
        raise CallFailed("The receiver closed the connection, or its reply is not HTTP.") from None
    except (httpcore.NetworkError, OSError) as error:
        message = f"The call to {target.host_port_subcomponent} failed: {error}."
        if "CERTIFICATE_VERIFY_FAILED" in message:
            message += " An administrator can add an authority with FORGE_OUTBOUND_CA_BUNDLE."
        raise CallFailed(message) from None


class _GuardedNetwork(httpcore.SyncBackend):
    """Looks a name up once, and connects only to those of its addresses that are allowed."""

    def __init__(self, deadline: float) -> None:
        self._deadline = deadline

    def connect_tcp(
        self, host: str, port: int, *args: Any, **kwargs: Any
    ) -> httpcore.NetworkStream:
        found = _look_up(host, port).result(_left(self._deadline))
        allowed = [address for address in found if is_allowed(address)]
        if not allowed:
            raise _blocked(found[0])
        for address in allowed[:-1]:
            with suppress(httpcore.ConnectError, httpcore.ConnectTimeout):
                return self._connect(address, port, share=len(allowed))
        return self._connect(allowed[-1], port, share=1)

    def _connect(self, address: str, port: int, share: int) -> httpcore.NetworkStream:
        stream = super().connect_tcp(address, port, _left(self._deadline) / share)
        return _TimedStream(stream, self._deadline)


class _TimedStream(httpcore.NetworkStream):
    """Gives each step only the time that is left, so a trickle cannot stretch a call."""

    def __init__(self, stream: httpcore.NetworkStream, deadline: float) -> None:
        self._stream = stream
        self._deadline = deadline

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, _left(self._deadline))

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        for start in range(0, len(buffer), WRITE_BYTES):
            self._stream.write(buffer[start : start + WRITE_BYTES], _left(self._deadline))

    def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> httpcore.NetworkStream:
        secured = self._stream.start_tls(ssl_context, server_hostname, _left(self._deadline))
        return _TimedStream(secured, self._deadline)

    def close(self) -> None:
        self._stream.close()


def _left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise httpcore.ReadTimeout
    return left


def _look_up(host: str, port: int) -> Future[list[str]]:
    """In a thread of its own, since a look-up cannot be given a deadline."""
    addresses: Future[list[str]] = Future()

    def run() -> None:
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
            addresses.set_result([str(each[4][0]) for each in found])
        except Exception as error:
            addresses.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return addresses


def _read(answer: httpcore.Response) -> Reply:
    body = b""
    # The status has already said what counts, whatever becomes of the rest.
    with suppress(httpcore.TimeoutException, httpcore.NetworkError, httpcore.ProtocolError):
        for chunk in answer.iter_stream():
            if len(body := body + chunk) >= MAX_REPLY_BYTES:
                break
    headers, room = {}, MAX_REPLY_BYTES
    for name, value in answer.headers:
        if (room := room - len(name) - len(value)) >= 0:
            headers[_storable(name)] = _storable(value)
    return Reply(answer.status, headers, _storable(body[:MAX_REPLY_BYTES]))


def _blocked(host: str) -> CallFailed:
    return CallFailed(
        f"{host} is not a public address. To let Forge call it, an administrator must add it to "
        "FORGE_OUTBOUND_ALLOW."
    )


def _storable(data: bytes) -> str:
    return data.decode(errors="replace").replace("\0", "\ufffd")


@cache
def _trust(verify: bool) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if settings.FORGE_OUTBOUND_CA_BUNDLE:
        context.load_verify_locations(settings.FORGE_OUTBOUND_CA_BUNDLE)
    if not verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context
