"""Where a job in bubblewrap may connect: routing rules for its network, which it cannot change."""

import socket
from collections.abc import Iterable, Iterator
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from typing import NamedTuple

import psutil

Network = IPv4Network | IPv6Network
Endpoint = tuple[str, int, int]  # An address, a port, and the type of socket.

PRIVATE = (
    *("0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12"),
    *("192.0.0.0/24", "192.0.2.0/24", "192.168.0.0/16", "198.18.0.0/15", "203.0.113.0/24"),
    "224.0.0.0/3",
    "168.63.129.16/32",  # Azure's service for the machine itself.
    *("2001::/32", "2001:db8::/32", "2002::/16"),  # The first and the last wrap IPv4 addresses.
)
NAT64 = IPv6Network("64:ff9b::/96")
PUBLIC_IPV6 = IPv6Network("2000::/3")
PROTOCOLS: dict[int, int] = {
    socket.SOCK_STREAM: socket.IPPROTO_TCP,
    socket.SOCK_DGRAM: socket.IPPROTO_UDP,
}


class Rule(NamedTuple):
    network: str
    is_allowed: bool
    protocol: int = 0
    port: int = 0  # Or any.


def rules(endpoints: Iterable[Endpoint], allowed: Iterable[Network]) -> list[Rule]:
    """The first that matches decides. An IPv4 address that none matches is public."""
    barred = list(dict.fromkeys([*map(ip_network, PRIVATE), *_of_machine()]))
    translated = [_through_nat64(each) for each in barred if isinstance(each, IPv4Network)]
    return [
        *(Rule(host, True, PROTOCOLS[kind], port) for host, port, kind in endpoints),
        *(Rule(str(each), True) for each in allowed),
        *(Rule(str(each), False) for each in (*barred, *translated)),
        *(Rule(str(each), True) for each in (NAT64, PUBLIC_IPV6)),
        Rule("::/0", False),
    ]


def _of_machine() -> Iterator[Network]:
    """The subnets that it is in, whose addresses may well be public ones."""
    for addresses in psutil.net_if_addrs().values():
        for each in addresses:
            if each.family in (socket.AF_INET, socket.AF_INET6):
                host = ip_address(each.address.partition("%")[0])
                bits = int(ip_address(each.netmask)).bit_count() if each.netmask else 0
                yield ip_network((host, bits or host.max_prefixlen), strict=False)


def _through_nat64(network: IPv4Network) -> IPv6Network:
    return IPv6Network((NAT64[int(network.network_address)], NAT64.prefixlen + network.prefixlen))
