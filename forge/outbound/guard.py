"""Where a call may go, and where its credentials may."""

from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from django.conf import settings
from yarl import URL

from forge.outbound.errors import Blocked

NAT64 = ip_network("64:ff9b::/96")
# Not global, though some versions of Python take parts of them to be.
ALSO_LOCAL = [ip_network(each) for each in ("192.0.0.0/24", "fec0::/10")]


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
            raise blocked(host)
    return url


def may_share_credentials(first: URL, second: URL) -> bool:
    """Whether what is meant for the first may go to the second: it is the same, or its https."""
    ends = (first.scheme, first.port), (second.scheme, second.port)
    is_upgrade = ends == (("http", 80), ("https", 443))
    return first.raw_host == second.raw_host and (ends[0] == ends[1] or is_upgrade)


def blocked(host: str) -> Blocked:
    return Blocked(
        f"{host} is not a public address. To let Forge call it, an administrator must add it to "
        "FORGE_OUTBOUND_ALLOW."
    )
