"""What a job in bubblewrap reaches. Each test aims only at listeners that it has opened."""

import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseRequestHandler, UDPServer

import psutil
import pytest

from runner import network
from tests.support.ssh import ssh_port
from tests.support.workflows import CHECKOUT, ended, push, said, script

pytestmark = pytest.mark.needs("act", "bwrap", "slirp4netns", "node", "curl")


class Echo(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"answered {self.path}\n".encode())


@pytest.fixture
def serve():
    started = []

    def start(server):
        server.asked = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        started.append(server)
        return server

    yield start
    for server in started:
        server.shutdown()
        server.server_close()


def test_a_job_reaches_an_allowed_network_the_site_and_a_proxy_but_no_more_of_loopback(
    work, owner, repository, start_runner, serve
):
    every = (each for of_one in psutil.net_if_addrs().values() for each in of_one)
    own = next(a.address for a in every if a.family == socket.AF_INET and a.address[:4] != "127.")
    private, proxy, outside = (
        serve(ThreadingHTTPServer((host, 0), Echo)) for host in ("127.0.0.1", "127.0.0.1", own)
    )
    proxies = {"http_proxy": f"localhost:{proxy.server_port}", "no_proxy": "localhost,127.0.0.1"}
    runner = start_runner(owner, repository, FORGE_RUNNER_ALLOW=own, **proxies)
    direct, gateway = "curl -s -m 20 --noproxy '*'", network.SUBNET.replace("0/24", "2")
    steps = [
        CHECKOUT,
        f"head -c 8 < /dev/tcp/127.0.0.1/{ssh_port()}",
        f"{direct} http://{own}:{outside.server_port}/outside",
        "curl -s -m 20 http://proxied.invalid/",
        *(f"! {direct} http://{host}:{private.server_port}/" for host in ("127.0.0.1", gateway)),
        f"python3 -c 'import socket; socket.create_server((\"127.0.0.1\", {private.server_port}))'",
    ]

    run = ended(push(work, repository, ci=script(*steps)))

    assert said(owner, run)[1:] == [
        "SSH-2.0-",
        "answered /outside",
        "answered http://proxied.invalid/",
    ]
    assert (run.conclusion, private.asked) == ("success", [])
    assert psutil.Process(runner.process.pid).children() == []


ASKING = """
import asyncio, sys
from pathlib import Path
from runner import network
from runner.isolation import choose_isolation

async def main(settings, port):
    network.RESOLVERS, network.DNS_PORT = Path(settings), int(port)
    chosen = await choose_isolation("bubblewrap", "", [], [], [])
    ask = f"exec 3<>/dev/udp/127.0.0.53/{port}; echo question >&3; timeout 20 head -c 9 <&3"
    async with chosen.started([*chosen.sandbox(), "/bin/bash", "-c", ask], []) as process:
        print((await process.stdout.read()).decode(), end="")

asyncio.run(main(*sys.argv[1:]))
"""


def test_a_job_reaches_a_resolver_on_loopback(tmp_path, serve):
    """Only root could listen on DNS's own port."""

    class Shouting(BaseRequestHandler):
        def handle(self):
            self.request[1].sendto(self.request[0].upper(), self.client_address)

    port = serve(UDPServer(("127.0.0.53", 0), Shouting)).server_address[1]
    (resolvers := tmp_path / "resolv.conf").write_text("# stub\nnameserver 127.0.0.53\n")

    command = [sys.executable, "-c", ASKING, resolvers, str(port)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)

    assert (done.stdout, done.stderr) == ("QUESTION\n", "")


# This runs in a network namespace of its own, where every address is that of its own listeners.
ALONE = """
import asyncio, socket, subprocess, sys
from pathlib import Path
from forge.config.environment import networks
from runner import network
from runner.isolation import choose_isolation

async def main(resolvers, job, *places):
    ip = lambda command: subprocess.run(["ip", *command.split()], check=True)
    ip("link set lo up")
    ip("address add 11.0.0.1/24 dev lo")
    for elsewhere in ("0.0.0.0/0", "::/0"):
        ip(f"route add local {elsewhere} dev lo")
    options = {"family": socket.AF_INET6, "dualstack_ipv6": True, "backlog": 99}
    listeners = [socket.create_server(("::", port), **options) for port in (53, 80, 81)]
    network.RESOLVERS = Path(resolvers)
    chosen = await choose_isolation("bubblewrap", "", [], [], networks("10.1.0.0/16"))
    command = [*chosen.sandbox(), "/usr/bin/python3", "-c", job, *places]
    async with chosen.started(command, ["http://11.0.0.1", "http://[fd01::1]"]) as process:
        print((await process.stdout.read()).decode(), end="")

asyncio.run(main(*sys.argv[1:]))
"""
CONNECTING = """
import socket, subprocess, sys, time
while "fd00" not in open("/proc/net/if_inet6").read():
    time.sleep(0.01)
subprocess.run("ip rule flush; ip -6 rule flush", shell=True, capture_output=True)
for place in sys.argv[1:]:
    host, port = place.split()
    try:
        socket.create_connection((host, port), 20).close()
        print(place)
    except PermissionError:
        pass
for family, group in {socket.AF_INET: "224.0.0.1", socket.AF_INET6: "ff05::1"}.items():
    bound = socket.socket(family, socket.SOCK_DGRAM)
    bound.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"tap0")
    try:
        bound.sendto(b".", (group, 81))
        print(group)
    except PermissionError:
        pass
"""


@pytest.mark.needs("ip", "unshare")
def test_a_job_reaches_public_addresses_and_of_the_others_only_what_it_is_given(tmp_path):
    (resolvers := tmp_path / "resolv.conf").write_text("nameserver 192.168.0.1\n")
    public = ["12.0.0.1 81", "2600::1 81", "64:ff9b::12.0.0.1 81"]
    given = ["11.0.0.1 80", "fd01::1 80", "192.168.0.1 53", "10.1.2.3 81"]
    machine = ["11.0.0.1 81", "11.0.0.2 81", "::ffff:11.0.0.1 81"]
    private = ["10.2.0.1 81", "172.16.0.1 81", "192.168.0.1 81", "100.64.0.1 81", "fd01::1 81"]
    places = [*public, *given, *machine, *private, "64:ff9b::10.2.0.1 81"]

    command = ["unshare", "-rn", sys.executable, "-c", ALONE, resolvers, CONNECTING, *places]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)

    assert (done.stdout.splitlines(), done.stderr) == ([*public, *given], "")
