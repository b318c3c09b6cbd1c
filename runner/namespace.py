"""A script that sets the rules of a job's network, and opens sockets there for the runner.

It is a process of its own, since one that has entered a user namespace cannot leave it.
"""

import ctypes
import errno
import json
import os
import socket
import struct
import sys
from contextlib import suppress
from ipaddress import ip_network
from pathlib import Path

# From the kernel's netlink.h, rtnetlink.h, fib_rules.h and xfrm.h.
HEADER, REQUEST_ACK_CREATE = struct.Struct("=IHHII"), 0x405
NETLINK_ROUTE, RTM_NEWRULE, RT_TABLE_MAIN = 0, 32, 254
FR_ACT_TO_TBL, FR_ACT_PROHIBIT = 1, 8
FRA_DST, FRA_PRIORITY, FRA_IP_PROTO, FRA_DPORT_RANGE = 1, 6, 22, 24
NETLINK_XFRM, XFRM_MSG_NEWPOLICY, XFRM_POLICY_OUT, XFRM_POLICY_BLOCK = 6, 19, 1, 1

FAMILIES = {4: socket.AF_INET, 6: socket.AF_INET6}
# No routing rule stops these, and they reach the machine's own services. IPv6 needs its ICMP.
MULTICAST = {"224.0.0.0/3": 0, "ff00::/8": socket.IPPROTO_UDP}


def main(
    channel: int,
    user: int,
    network: int,
    wanted: list[tuple[str, int, int]],
    rules: list[tuple[str, bool, int, int]],
) -> None:
    for namespace in (user, network):
        if ctypes.CDLL(None, use_errno=True).setns(namespace, 0):
            sys.exit(f"setns: {os.strerror(ctypes.get_errno())}")
    for name in ("accept_dad", "router_solicitation_delay"):  # Or IPv6 takes seconds to come up.
        with suppress(OSError):
            Path("/proc/sys/net/ipv6/conf/default", name).write_text("0")
    has_ipv6 = Path("/proc/net/if_inet6").exists()
    routed = [
        _rule(at, *rule) for at, rule in enumerate(rules, 1) if has_ipv6 or ":" not in rule[0]
    ]
    _tell_kernel("routing rules", NETLINK_ROUTE, RTM_NEWRULE, routed)
    blocked = [_block(*each) for each in MULTICAST.items() if has_ipv6 or ":" not in each[0]]
    _tell_kernel("xfrm policies", NETLINK_XFRM, XFRM_MSG_NEWPOLICY, blocked)
    runner = socket.socket(fileno=channel)
    for host, port, kind in wanted:
        try:
            opened = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, kind)
            opened.bind((host, port))
        except OSError as error:
            if error.errno in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT):  # IPv6 may be off.
                continue
            sys.exit(f"{host}:{port}: {error.strerror}")
        socket.send_fds(runner, [b"."], [opened.fileno()])


def _tell_kernel(what: str, protocol: int, kind: int, bodies: list[bytes]) -> None:
    try:
        with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, protocol) as kernel:
            for body in bodies:
                kernel.send(
                    HEADER.pack(HEADER.size + len(body), kind, REQUEST_ACK_CREATE, 0, 0) + body
                )
                if code := -struct.unpack_from("=i", kernel.recv(4096), HEADER.size)[0]:
                    raise OSError(code, os.strerror(code))
    except OSError as error:
        sys.exit(f"the kernel refuses a job's {what}: {error.strerror}")


def _rule(priority: int, to: str, is_allowed: bool, protocol: int, port: int) -> bytes:
    """As `ip rule add`. Unlike a route, a rule also holds for a socket bound to a device."""
    network = ip_network(to)
    table, action = (RT_TABLE_MAIN, FR_ACT_TO_TBL) if is_allowed else (0, FR_ACT_PROHIBIT)
    body = struct.pack("=BBxxBxxB4x", FAMILIES[network.version], network.prefixlen, table, action)
    fields = {FRA_DST: network.network_address.packed, FRA_PRIORITY: struct.pack("=I", priority)}
    if port:
        fields |= {FRA_IP_PROTO: bytes([protocol]), FRA_DPORT_RANGE: struct.pack("=HH", port, port)}
    for kind, value in fields.items():
        body += struct.pack("=HH", 4 + len(value), kind) + value + bytes(-len(value) % 4)
    return body


def _block(to: str, protocol: int) -> bytes:
    """As `ip xfrm policy add dst TO proto PROTOCOL dir out action block`."""
    network = ip_network(to)
    address, family = network.network_address.packed, FAMILIES[network.version]
    selector = struct.pack("=16s24xHBxB11x", address, family, network.prefixlen, protocol)
    return selector + struct.pack("=104xBB6x", XFRM_POLICY_OUT, XFRM_POLICY_BLOCK)


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
