"""The one HTTP client for calls to the outside, and the guard on where they may go."""

import base64
import socket
import ssl
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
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
# Any other header may be a credential, and so stays behind when a redirect leaves the host.
HARMLESS_HEADERS = ("accept", "content-type", "user-agent")
NAT64 = ip_network("64:ff9b::/96")
# Not global, though some versions of Python take parts of them to be.
ALSO_LOCAL = [ip_network(each) for each in ("192.0.0.0/24", "fec0::/10")]


class CallFailed(Exception):
    """There was no reply. The text says why, in words for whoever gave the URL."""


class Blocked(CallFailed):
    """Forge will not call that address."""


class Untrusted(CallFailed):
    """No TLS connection could be agreed on."""


class TimedOut(CallFailed):
    pass


class ReplyTooLarge(CallFailed):
    pass


@dataclass(frozen=True)
class Reply:
    status: int
    headers: dict[str, str]
    body: str  # Only its beginning.


@dataclass(frozen=True)
class Answer:
    """A reply whose body is yet to be read. Reading it may raise CallFailed too."""

    url: URL  # After any redirects.
    status: int
    headers: dict[str, str]  # By their names in lower case.
    chunks: Iterator[bytes]

    def read(self, max_bytes: int) -> bytes:
        body = bytearray()
        for chunk in self.chunks:
            body += chunk
            if len(body) > max_bytes:
                raise ReplyTooLarge(f"The reply of {self.url.host} is over {max_bytes:,} bytes.")
        return bytes(body)


@dataclass(frozen=True)
class _Clock:
    seconds: float
    stall_seconds: float
    deadline: float

    def left(self) -> float:
        """The time that the next step may take."""
        if (left := self.deadline - time.monotonic()) <= 0:
            raise httpcore.ReadTimeout
        return min(left, self.stall_seconds)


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
        raise Blocked("Give a whole URL that starts with https:// or http://.")
    with suppress(ValueError):
        if not any(map(is_allowed, ("127.0.0.1", "::1") if host == "localhost" else (host,))):
            raise _blocked(host)
    return url


def basic(user: str, password: str) -> str:
    return f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"


def may_share_credentials(first: URL, second: URL) -> bool:
    """Whether what is meant for the first may go to the second: it is the same, or its https."""
    ends = (first.scheme, first.port), (second.scheme, second.port)
    is_upgrade = ends == (("http", 80), ("https", 443))
    return first.raw_host == second.raw_host and (ends[0] == ends[1] or is_upgrade)


def post(url: str, body: bytes, headers: Mapping[str, str], *, verify: bool = True) -> Reply:
    """Make one call within FORGE_OUTBOUND_SECONDS. It follows no redirect and uses no proxy."""
    target, seconds = URL(url), settings.FORGE_OUTBOUND_SECONDS
    if target.user or target.password:
        headers = {**headers, "Authorization": basic(target.user or "", target.password or "")}
    clock = _Clock(seconds, seconds, time.monotonic() + seconds)
    with _explained(target, clock), _open("POST", target, headers, body, clock, verify) as answer:
        return _read(answer)


@contextmanager
def request(
    method: str,
    url: str,
    headers: Mapping[str, str],
    body: bytes | None = None,
    *,
    redirects: int = 0,
    seconds: float | None = None,
) -> Iterator[Answer]:
    """Make a call that may last `seconds`, and be silent for FORGE_STALL_SECONDS.

    It follows up to `redirects` redirects, and vets each. Credentials within a URL are ignored.
    """
    target, stall = check_url(url), settings.FORGE_STALL_SECONDS
    clock = _Clock(seconds or stall, stall, time.monotonic() + (seconds or stall))
    for left in range(redirects, -1, -1):
        with ExitStack() as held:
            with _explained(target, clock):
                answer = held.enter_context(_open(method, target, headers, body, clock, True))
            found = {_storable(name).lower(): _storable(value) for name, value in answer.headers}
            moves = (301, 302, 303, 307, 308) if method == "GET" else (307, 308)
            if not (redirects and answer.status in moves and "location" in found):
                yield Answer(target, answer.status, found, _chunks(answer, target, clock))
                return
        if not left:
            raise Blocked(f"{target.host} redirects more than {redirects} times.")
        before, target = target, _redirected(target, found["location"])
        if not may_share_credentials(before, target):
            headers = {name: headers[name] for name in headers if name.lower() in HARMLESS_HEADERS}


def _redirected(source: URL, location: str) -> URL:
    try:
        target = check_url(str(source.join(URL(location, encoded=location.isascii()))))
    except ValueError:
        raise Blocked(f"{source.host} redirects to something that is no URL.") from None
    except Blocked as error:
        raise Blocked(f"{source.host} redirects to where Forge may not follow. {error}") from None
    if (source.scheme, target.scheme) == ("https", "http"):
        raise Blocked(f"{source.host} redirects from https to plain http.")
    return target.with_user(None)


@contextmanager
def _open(
    method: str,
    target: URL,
    headers: Mapping[str, str],
    body: bytes | None,
    clock: _Clock,
    verify: bool,
) -> Iterator[httpcore.Response]:
    release_connection()
    headers = {**headers, "Host": target.host_port_subcomponent or ""}
    lines = [(name.encode(), value.encode()) for name, value in headers.items()]
    bare = httpcore.URL(
        scheme=target.scheme,
        host=target.raw_host or "",
        port=target.port,
        target=target.raw_path_qs,
    )
    with (
        httpcore.ConnectionPool(_trust(verify), network_backend=_GuardedNetwork(clock)) as pool,
        pool.stream(method, bare, headers=lines, content=body) as answer,
    ):
        yield answer


def _chunks(answer: httpcore.Response, target: URL, clock: _Clock) -> Iterator[bytes]:
    with _explained(target, clock):
        for chunk in answer.iter_stream():
            yield chunk
            release_connection()


@contextmanager
def _explained(target: URL, clock: _Clock) -> Iterator[None]:
    try:
        yield
    except (httpcore.TimeoutException, TimeoutError):
        seconds = clock.seconds if time.monotonic() >= clock.deadline else clock.stall_seconds
        raise TimedOut(f"There was no reply within {seconds} seconds.") from None
    except httpcore.ProtocolError:
        raise CallFailed("The receiver closed the connection, or its reply is not HTTP.") from None
    except (httpcore.NetworkError, OSError) as error:
        message = f"The call to {target.host_port_subcomponent} failed: {error}."
        if "CERTIFICATE_VERIFY_FAILED" in message:
            message += " An administrator can add an authority with FORGE_OUTBOUND_CA_BUNDLE."
        is_tls = isinstance(error, httpcore.ConnectError) and "[SSL" in message
        raise (Untrusted if is_tls and "EOF" not in message else CallFailed)(message) from None


class _GuardedNetwork(httpcore.SyncBackend):
    """Looks a name up once, and connects only to those of its addresses that are allowed."""

    def __init__(self, clock: _Clock) -> None:
        self._clock = clock

    def connect_tcp(
        self, host: str, port: int, *args: Any, **kwargs: Any
    ) -> httpcore.NetworkStream:
        found = _look_up(host, port).result(self._clock.left())
        allowed = [address for address in found if is_allowed(address)]
        if not allowed:
            raise _blocked(found[0])
        for address in allowed[:-1]:
            with suppress(httpcore.ConnectError, httpcore.ConnectTimeout):
                return self._connect(address, port, share=len(allowed))
        return self._connect(allowed[-1], port, share=1)

    def _connect(self, address: str, port: int, share: int) -> httpcore.NetworkStream:
        stream = super().connect_tcp(address, port, self._clock.left() / share)
        return _TimedStream(stream, self._clock)


class _TimedStream(httpcore.NetworkStream):
    """Gives each step only the time that is left, so a trickle cannot stretch a call."""

    def __init__(self, stream: httpcore.NetworkStream, clock: _Clock) -> None:
        self._stream = stream
        self._clock = clock

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, self._clock.left())

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        for start in range(0, len(buffer), WRITE_BYTES):
            self._stream.write(buffer[start : start + WRITE_BYTES], self._clock.left())

    def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> httpcore.NetworkStream:
        secured = self._stream.start_tls(ssl_context, server_hostname, self._clock.left())
        return _TimedStream(secured, self._clock)

    def close(self) -> None:
        self._stream.close()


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


def _blocked(host: str) -> Blocked:
    return Blocked(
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
