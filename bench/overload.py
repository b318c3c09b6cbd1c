"""Sends three times what the git lanes can hold, all at once, and checks Forge's memory.

    python bench/overload.py BARE_REPOSITORY

Each fetch asks for another commit, so none can share a pack, and each push stalls within its pack.
It fails unless the excess is refused, every fetch that is let in arrives whole, the API answers
throughout, and the peak stays within the budget of docs/reference/limits.md.
"""

import asyncio
import resource
import sys
import tempfile
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path

import aiohttp
from sites import LOGIN, Site, forge_site, git

MIB = 1 << 20
FETCHES = 3 * (5 + 200)
PUSHES = 3 * (5 + 100)
# The rows of the budget that this load can use: idle, threads, connections, and the lanes' gits.
PYTHON_BUDGET = (350 + 828) * MIB + (FETCHES + PUSHES) * MIB // 2
GIT_BUDGET = 12 * 150 * MIB


def packet(text: str) -> bytes:
    return f"{len(text) + 4:04x}{text}".encode()


async def fetch(client: aiohttp.ClientSession, commit: str) -> str:
    arguments = b"".join(map(packet, (f"want {commit}", "deepen 1", "ofs-delta", "done")))
    body = packet("command=fetch") + b"0001" + arguments + b"0000"
    headers = {"Git-Protocol": "version=2"}
    async with client.post("git-upload-pack", data=body, headers=headers) as answer:
        content = await answer.read()
    is_whole = b"\x01PACK" in content and content.endswith(b"0000")
    return f"fetch {answer.status}{' broken' * (answer.status == 200 and not is_whole)}"


async def push(client: aiohttp.ClientSession, commit: str) -> str:
    async def body() -> AsyncIterator[bytes]:
        yield packet(f"{'0' * 40} {commit} refs/heads/b{commit}\0report-status") + b"0000"
        yield b"PACK\0\0\0\2\0\0\0\1"
        await asyncio.Event().wait()

    try:
        async with client.post("git-receive-pack", data=body()) as answer:
            return f"push {answer.status}"
    except asyncio.CancelledError:
        return "push held"


async def overload(site: Site, commits: list[str]) -> Counter[str]:
    async with aiohttp.ClientSession(
        f"{site.url}/{LOGIN}/history.git/",
        headers={"Authorization": f"token {site.token}"},
        connector=aiohttp.TCPConnector(limit=0),
    ) as client:
        pushes = [asyncio.create_task(push(client, commit)) for commit in commits[:PUSHES]]
        fetches = asyncio.gather(*(fetch(client, commit) for commit in commits))
        outcomes: Counter[str] = Counter()
        while not fetches.done():
            async with client.get("/api/v3/user") as answer:
                outcomes[f"API {answer.status}"] += 1
            await asyncio.wait([fetches], timeout=0.2)
        for each in pushes:
            each.cancel()
        return outcomes + Counter([*await fetches, *await asyncio.gather(*pushes)])


def main(source: str) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, 4096))
    commits = git("-C", source, "rev-list", f"--max-count={FETCHES}", "HEAD").split()
    if len(commits) < FETCHES:
        sys.exit(f"The history must have {FETCHES} commits.")
    with (
        tempfile.TemporaryDirectory(prefix="forge-bench-") as name,
        # The stalled pushes must outlast the fetches, however slow the machine.
        forge_site(Path(name), FORGE_STALL_SECONDS="3600") as site,
    ):
        git("-C", source, "push", "--quiet", "--mirror", site.git_url("history"))
        with site.memory_samples(0.2) as whole, site.memory_samples(0.2, with_git=False) as python:
            outcomes = asyncio.run(overload(site, commits))
    print(", ".join(f"{outcome}: {count}" for outcome, count in sorted(outcomes.items())))
    print(f"Python: {python[0] / MIB:.0f} MiB before, {max(python) / MIB:.0f} MiB at the peak")
    print(f"With git: {max(whole) / MIB:.0f} MiB at the peak")
    expected = {"API 200", "fetch 200", "fetch 503", "push 503", "push held"}
    if not expected - {"push held"} <= set(outcomes) <= expected:
        sys.exit("The outcomes are not those of an orderly refusal.")
    if max(python) > PYTHON_BUDGET or max(whole) > PYTHON_BUDGET + GIT_BUDGET:
        sys.exit("The peak is over the budget.")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) == 2 else sys.exit(__doc__))
