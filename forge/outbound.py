"""The one HTTP client for calls to the outside, and the guard on where they may go."""

import asyncio
import socket
import ssl
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import aiohttp
from django.conf import settings
from yarl import URL

from forge.database import release_connection

MAX_REPLY_BYTES = 16 << 10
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


def check_url(text: str) -> None:
    """Raise CallFailed for what is plain without a look-up. A call vets its address again."""
    try:
        url = URL(text)
        host = url.raw_host or ""
        host.encode("idna")
        is_sound = url.scheme in ("http", "https") and host and url.port
    except ValueError:
        is_sound = False
    if not is_sound or not text.isprintable() or " " in host:
        raise CallFailed("Give a whole URL that starts with https:// or http://.")
    with suppress(ValueError):
        if not any(map(is_allowed, ("127.0.0.1", "::1") if host == "localhost" else (host,))):
            raise _blocked(host)


def post(url: str, body: bytes, headers: Mapping[str, str], *, verify: bool = True) -> Reply:
    """Make one call within FORGE_OUTBOUND_SECONDS. It follows no redirect and uses no proxy."""
    release_connection()
    # Only an event loop can cut a call short at any point, a trickle of headers included. Unlike
    # asyncio.run, closing one does not wait for a name lookup that hangs.
    loop = asyncio.new_event_loop()
    try:
        return loop.run_until_complete(_post(url, body, headers, verify))
    finally:
        loop.close()


async def _post(url: str, body: bytes, headers: Mapping[str, str], verify: bool) -> Reply:
    vetted: dict[str, bool] = {}

    def open_socket(found: aiohttp.AddrInfoType) -> socket.socket:
        """Vet the very address that is about to be connected to, whatever name led to it."""
        family, kind, protocol, _, (address, *_) = found
        vetted[address] = is_allowed(address)
        if not vetted[address]:
            raise PermissionError(f"{address} is not allowed")
        return socket.socket(family, kind, protocol)

    seconds = settings.FORGE_OUTBOUND_SECONDS
    try:
        async with (
            aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(
                    socket_factory=open_socket, ssl=_trust() if verify else False
                ),
                timeout=aiohttp.ClientTimeout(total=seconds),
                auto_decompress=False,
                skip_auto_headers=["Accept-Encoding"],
            ) as session,
            session.post(url, data=body, headers=headers, allow_redirects=False) as answer,
        ):
            return await _read(answer)
    except TimeoutError:
        raise CallFailed(f"There was no reply within {seconds} seconds.") from None
    except aiohttp.ClientConnectorCertificateError as error:
        raise CallFailed(
            f"The receiver's certificate is not trusted: {error.certificate_error}. "
            "An administrator can add its authority with FORGE_OUTBOUND_CA_BUNDLE."
        ) from None
    except (aiohttp.ClientError, OSError, ValueError) as error:
        if vetted and not any(vetted.values()):
            raise _blocked(next(iter(vetted))) from None
        raise CallFailed(_storable(f"The call failed: {_cause(error)}")) from None


async def _read(answer: aiohttp.ClientResponse) -> Reply:
    body = b""
    with suppress(TimeoutError, aiohttp.ClientError):  # The status has already said what counts.
        while chunk := await answer.content.read(MAX_REPLY_BYTES - len(body)):
            body += chunk
    headers, room = {}, MAX_REPLY_BYTES
    for name, value in answer.headers.items():
        if (room := room - len(name) - len(value)) >= 0:
            headers[_storable(name)] = _storable(value)
    return Reply(answer.status, headers, _storable(body.decode(errors="replace")))


def _cause(error: Exception) -> str:
    """Say what went wrong, without the URL, which may hold a password."""
    if isinstance(error, aiohttp.ClientConnectorError):
        return f"cannot connect to {error.host}:{error.port} ({error.os_error})"
    if isinstance(error, aiohttp.ClientResponseError):
        return "the reply is not HTTP"
    if isinstance(error, aiohttp.InvalidURL):
        return "the URL is not valid"
    return "the receiver closed the connection without a reply"


def _blocked(host: str) -> CallFailed:
    return CallFailed(
        f"{host} is not a public address. To let Forge call it, an administrator must add it to "
        "FORGE_OUTBOUND_ALLOW."
    )


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")


@cache
def _trust() -> ssl.SSLContext:
    context = ssl.create_default_context()
    if settings.FORGE_OUTBOUND_CA_BUNDLE:
        context.load_verify_locations(settings.FORGE_OUTBOUND_CA_BUNDLE)
    return context
