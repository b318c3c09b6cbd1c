"""Fetches one cached pack 100 times at once from Forge, and from nginx as a static file.

    python bench/warm_storm.py BARE_REPOSITORY

It needs nginx and curl. It fails if an answer is not whole, or Forge takes three times as long.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from everyday import MAX_TIMES_THE_LIMIT
from sites import LOGIN, forge_site, free_port, git, running
from timing import heading, row, shown

CLONES, RUNS = 100, 5
NGINX = """
daemon off; worker_processes auto; pid nginx.pid; error_log stderr; {user}
events {{}}
http {{
    access_log off; sendfile on;
    client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t;
    scgi_temp_path t;
    server {{ listen 127.0.0.1:{port}; root .; }}
}}
"""


def clone_request(source: Path) -> bytes:
    tips = git("-C", source, "rev-parse", "--branches", "--tags").split()
    lines = ["command=fetch", "", "ofs-delta", *(f"want {tip}" for tip in set(tips)), "done"]
    packets = (f"{len(line) + 5:04x}{line}\n" if line else "0001" for line in lines)
    return f"{''.join(packets)}0000".encode()


def storm(url: str, size: int, *options: str) -> float:
    at_once = ("--parallel", "--parallel-immediate", "--parallel-max", str(CLONES))
    command = ["curl", "--no-progress-meter", *at_once, "-w", "%{size_download}\n", *options]
    start = time.monotonic()
    sizes = subprocess.check_output([*command, *[url, "-o", os.devnull] * CLONES], text=True)
    if sizes.split() != [str(size)] * CLONES:
        sys.exit(f"{url} did not send {size} bytes each time")
    return time.monotonic() - start


def measure(source: Path, scratch: Path) -> float:
    port, user = free_port(), "user root;" if os.geteuid() == 0 else ""
    (scratch / "nginx.conf").write_text(NGINX.format(port=port, user=user))
    (scratch / "request").write_bytes(request := clone_request(source))
    nginx = ["nginx", "-p", str(scratch), "-e", "stderr", "-c", "nginx.conf"]
    static = f"http://127.0.0.1:{port}"
    with (
        forge_site(scratch / "forge") as site,
        running(nginx, dict(os.environ), scratch, f"{static}/request"),
    ):
        site.import_repository("storm", source)
        url = f"{site.url}/{LOGIN}/storm.git/git-upload-pack"
        headers = {
            "Authorization": f"token {site.token}",
            "Content-Type": "application/x-git-upload-pack-request",
            "Git-Protocol": "version=2",
        }
        pack = site.http.post(url, content=request, headers=headers).raise_for_status().content
        size = (scratch / "pack").write_bytes(pack)
        options = [f"-H{name}: {value}" for name, value in headers.items()]
        options += ["--data-binary", f"@{scratch}/request"]
        runs = [(storm(url, size, *options), storm(f"{static}/pack", size)) for _ in range(RUNS)]
    ours, limit = map(median, zip(*runs, strict=True))
    heading("pack", "Forge", "nginx", "Forge ÷ nginx")
    row(f"{size >> 20} MiB", shown(ours), shown(limit), f"{ours / limit:.1f}")
    return ours / limit


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory(prefix="forge-bench-") as name:
        ratio = measure(Path(sys.argv[1]).resolve(), Path(name))
    sys.exit(f"The aim is {MAX_TIMES_THE_LIMIT}." if ratio > MAX_TIMES_THE_LIMIT else None)
