"""The network of a job in bubblewrap.

slirp4netns carries its traffic to the outside, and refuses the machine's loopback. The few ports
there that a job needs are opened on its own loopback too, and the runner relays them. reach.py
says where else it may connect.
"""

import asyncio
import fcntl
import json
import os
import re
import socket
import sys
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from ipaddress import ip_address, ip_network
from pathlib import Path
from typing import Any

import psutil
from yarl import URL

from runner import namespace
from runner.errors import JobFailed
from runner.processes import run_command
from runner.reach import Endpoint, Network, Rule, rules

# With a socket as its input, this says that the sandbox is made, and waits for its network.
GATE = ("/bin/bash", "-pc", 'echo >&0 && read -r && exec "$@" </dev/null', "gate")
# Reserved for documentation. slirp4netns's usual 10.0.2.0/24 would hide many a real subnet.
SUBNET = "198.51.100.0/24"
SLIRP_OPTIONS = (
    *("--configure", "--mtu=65520", f"--cidr={SUBNET}", "--enable-ipv6", "--enable-seccomp"),
    *("--disable-host-loopback", "--disable-dns", "--netns-type=path"),
)
RESOLVERS = Path("/etc/resolv.conf")
DNS_PORT = 53
USUAL_PROXY_PORT = 1080
NS_GET_USERNS = 0xB701
MAX_RELAYS = 128  # For each port, so that a job cannot use up the runner's descriptors.
CHUNK_BYTES = 1 << 16
ANSWER_SECONDS = 10


@asynccontextmanager
async def connected(
    slirp: Path, gate: socket.socket, pid: int, urls: Iterable[str], allowed: Iterable[Network]
) -> AsyncIterator[None]:
    """Connect the sandbox that process `pid` makes, and let it go on. `urls` may be anywhere."""
    gate.setblocking(False)
    async with AsyncExitStack() as held:
        if await asyncio.get_running_loop().sock_recv(gate, 1):  # Or else bubblewrap says why not.
            user, network = _namespaces(pid, held)
            needed = await _endpoints(urls)
            relayed = {each for each in needed if ip_address(each[0]).is_loopback}
            routed = rules(needed - relayed, [ip_network(SUBNET), *allowed])
            for opened in await _prepare_inside(user, network, relayed, routed):
                is_stream = held.enter_context(opened).type == socket.SOCK_STREAM
                relay = _relay_streams if is_stream else _relay_datagrams
                held.push_async_callback(_end, asyncio.create_task(relay(opened)))
            await held.enter_async_context(_outside(slirp, user, network))
            gate.send(b"\n")
        yield


def _namespaces(pid: int, held: AsyncExitStack) -> tuple[int, int]:
    """The job itself may be in a user namespace below the one that owns its network."""
    try:
        inside = psutil.Process(pid).children(recursive=True)[-1]
    except (psutil.Error, IndexError):
        raise JobFailed("The sandbox has ended before it had a network.") from None
    held.callback(os.close, network := os.open(f"/proc/{inside.pid}/ns/net", os.O_RDONLY))
    held.callback(os.close, user := fcntl.ioctl(network, NS_GET_USERNS))
    return user, network


@asynccontextmanager
async def _outside(slirp: Path, user: int, network: int) -> AsyncIterator[None]:
    """slirp4netns ends when our end of the pair closes, so also if the runner is killed."""
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            process = await asyncio.create_subprocess_exec(
                *(slirp, *SLIRP_OPTIONS, "--ready-fd=0", f"--exit-fd={theirs.fileno()}"),
                *(f"--userns-path=/proc/self/fd/{user}", f"/proc/self/fd/{network}", "tap0"),
                env={},
                stdin=theirs.fileno(),
                stdout=asyncio.subprocess.DEVNULL,
                stderr=asyncio.subprocess.PIPE,
                pass_fds=(user, network, theirs.fileno()),
                start_new_session=True,
            )
        assert process.stderr is not None
        ours.setblocking(False)
        if not await asyncio.get_running_loop().sock_recv(ours, 1):
            said = (await process.communicate())[1].decode(errors="replace")
            raise JobFailed(f"slirp4netns has failed: {' '.join(said.split())[-300:]}")
        try:
            yield
        finally:
            ours.close()
            while await process.stderr.read(CHUNK_BYTES):
                pass


async def _endpoints(urls: Iterable[str]) -> set[Endpoint]:
    """Where these, and the machine's resolvers, listen."""
    found: set[Endpoint] = set()
    for text in urls:
        with suppress(ValueError, OSError):
            url = URL(text if "://" in text else f"http://{text}")
            named = await asyncio.get_running_loop().getaddrinfo(url.raw_host or "", None)
            port = url.port or USUAL_PROXY_PORT
            found |= {(str(each[4][0]), port, socket.SOCK_STREAM) for each in named}
    settings = RESOLVERS.read_text(errors="replace") if RESOLVERS.is_file() else ""
    for host in re.findall(r"(?m)^nameserver\s+([^\s#;]+)", settings) or ["127.0.0.1"]:
        found |= {(host, DNS_PORT, kind) for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM)}
    return {each for each in found if _is_address(each[0])}


def _is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


async def _prepare_inside(
    user: int, network: int, wanted: set[Endpoint], routed: list[Rule]
) -> list[socket.socket]:
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with ours:
        with theirs:
            passed = (theirs.fileno(), user, network)
            script = (
                sys.executable,
                "-IS",
                namespace.__file__,
                json.dumps([*passed, [*wanted], routed]),
            )
            await run_command(*script, pass_fds=passed)
        found = []
        while received := socket.recv_fds(ours, 1, 1)[1]:
            found.append(opened := socket.socket(fileno=received[0]))
            opened.setblocking(False)
            opened.set_inheritable(False)
            if opened.type == socket.SOCK_STREAM:
                opened.listen(socket.SOMAXCONN)
        return found


async def _relay_streams(listener: socket.socket) -> None:
    loop, room = asyncio.get_running_loop(), asyncio.Semaphore(MAX_RELAYS)

    async def relay(inner: socket.socket) -> None:
        with suppress(OSError), inner, _twin_of(listener) as outer:
            await loop.sock_connect(outer, listener.getsockname())
            async with asyncio.TaskGroup() as both:
                both.create_task(_pour(inner, outer))
                both.create_task(_pour(outer, inner))
        room.release()

    async with asyncio.TaskGroup() as relays:
        while await room.acquire():
            relays.create_task(relay((await loop.sock_accept(listener))[0]))


async def _pour(source: socket.socket, sink: socket.socket) -> None:
    loop = asyncio.get_running_loop()
    with suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while chunk := await loop.sock_recv(source, CHUNK_BYTES):
            await loop.sock_sendall(sink, chunk)
            await asyncio.sleep(0)  # Neither call need wait, and the lease must be renewed.
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


async def _relay_datagrams(inner: socket.socket) -> None:
    """One answer for each question, as DNS has."""
    loop, room = asyncio.get_running_loop(), asyncio.Semaphore(MAX_RELAYS)

    async def relay(question: bytes, asker: Any) -> None:
        with suppress(OSError), _twin_of(inner) as outer:
            async with asyncio.timeout(ANSWER_SECONDS):
                outer.connect(inner.getsockname())
                outer.send(question)
                inner.sendto(await loop.sock_recv(outer, CHUNK_BYTES), asker)
        room.release()

    async with asyncio.TaskGroup() as relays:
        while await room.acquire():
            relays.create_task(relay(*await loop.sock_recvfrom(inner, CHUNK_BYTES)))


def _twin_of(inner: socket.socket) -> socket.socket:
    """A socket of the same kind, in the runner's own network."""
    (outer := socket.socket(inner.family, inner.type)).setblocking(False)
    return outer


async def _end(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.wait([task])
