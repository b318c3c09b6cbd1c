"""The shipped nginx configuration, run privately on loopback. Only its paths and ports differ."""

import grp
import json
import os
import pwd
import shutil
import subprocess
from pathlib import Path

import trustme

from tests.support.programs import find, free_port, is_listening, kill_tree, wait_until

SHIPPED = Path(__file__).resolve().parents[2] / "deploy" / "nginx"
# Its workers run as the tests do, and keep out of /var.
USER = f"user {pwd.getpwuid(os.geteuid()).pw_name} {grp.getgrgid(os.getegid()).gr_name};"
TEMPORARY_PATHS = " ".join(
    f"{kind}_temp_path temporary;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
)

# The site's one address. It deals requests out to the nodes in turn, writes apart from reads, and
# calls from the client's own address. So a test that knows nothing of nodes or TLS uses both.
BALANCER = """
{user} pid nginx.pid; error_log error.log; events {{ worker_connections 2048; }}
http {{
    {temporary_paths} access_log off;
    upstream reads {{ {servers} }}
    upstream writes {{ {servers} }}
    map $request_method $turn {{ GET reads; default writes; }}
    map $http_origin $origin {{ "" http://$http_host; default $http_origin; }}
    server {{
        listen 127.0.0.1:{port};
        client_max_body_size 0;
        location / {{
            proxy_pass https://$turn;
            proxy_bind $remote_addr;
            proxy_ssl_verify on; proxy_ssl_name localhost;
            proxy_ssl_trusted_certificate {authority};
            proxy_http_version 1.1; proxy_request_buffering off; proxy_buffering off;
            proxy_set_header Host $http_host;
            proxy_set_header Origin $origin;  # As a browser would. Over TLS, Django asks for it.
            proxy_read_timeout 10m;
        }}
    }}
}}
"""


class _Process:
    process = None

    def __init__(self, home, port):
        self.home, self.port = home, port
        self.command = [find("nginx"), "-p", f"{home}/", "-c", "nginx.conf", "-e", "error.log"]

    def start(self):
        self.process = subprocess.Popen(
            [*self.command, "-g", "daemon off;"], stderr=subprocess.DEVNULL
        )
        wait_until(lambda: is_listening(self.port) or not self.is_running, "nginx")
        assert self.is_running, (self.home / "error.log").read_text()

    @property
    def is_running(self):
        return self.process is not None and self.process.poll() is None

    def kill(self):
        if self.is_running:
            kill_tree(self.process.pid)
            self.process.wait()


class Nginx(_Process):
    """`home` gets its files. `changes` are further replacements in the shipped text."""

    def __init__(self, home, node_directory, authority=None, changes=()):
        super().__init__(home, free_port())
        self.url, self.plain_port = f"https://127.0.0.1:{self.port}", free_port()
        shutil.copytree(SHIPPED, home)
        authority = authority or trustme.CA()
        self.authority = home / "authority.pem"
        authority.cert_pem.write_to_path(self.authority)
        certificate = authority.issue_cert("127.0.0.1", "localhost")
        certificate.cert_chain_pems[0].write_to_path(home / "cert.pem")
        certificate.private_key_pem.write_to_path(home / "key.pem")
        replacements = {
            "user www-data forge;": USER,
            "\nhttp {": f"\nhttp {{ {TEMPORARY_PATHS}",
            "/var/cache/forge/": f"{node_directory}/",
            **dict.fromkeys(("/run/", "/var/log/nginx/", "/etc/forge/tls/"), f"{home}/"),
            "listen 80;": f"listen 127.0.0.1:{self.plain_port};",
            "listen [::]:80;": f"listen 127.0.0.2:{self.plain_port};",
            "listen 443 ": f"listen 127.0.0.1:{self.port} ",
            "listen [::]:443 ": f"listen 127.0.0.2:{self.port} ",
            **dict(changes),
        }
        texts = {file: file.read_text() for file in home.rglob("*.conf")}
        for old, new in replacements.items():
            assert any(old in text for text in texts.values()), f"{old} is no longer shipped"
            texts = {file: text.replace(old, new) for file, text in texts.items()}
        for file, text in texts.items():
            file.write_text(text)

    def requests(self):
        """The records of its access log."""
        lines = (self.home / "access.log").read_text(errors="replace").split("\n")[:-1]
        return [json.loads(line) for line in lines]


class Balancer(_Process):
    def __init__(self, home, port, fronts):
        super().__init__(home, port)
        home.mkdir()
        (home / "nginx.conf").write_text(
            BALANCER.format(
                user=USER,
                temporary_paths=TEMPORARY_PATHS,
                port=port,
                authority=fronts[0].authority,
                servers=" ".join(f"server 127.0.0.1:{each.port} max_fails=0;" for each in fronts),
            )
        )
