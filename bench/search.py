"""Checks code search against git grep, times it, and times pushes while a repository is indexed.

    python bench/search.py REPOSITORY

It fails if a search finds other files than `git grep -iF` does, before or after a force push. With
FORGE_DATABASE_URL set to an empty database, it measures PostgreSQL.
"""

import itertools
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from subprocess import CalledProcessError

import httpx
from sites import GIT_ENVIRONMENT, LOGIN, Site, forge_site, git

TEXTS = [
    *("apply_async", "RETRY_BACKOFF", "def __init__(self", "import", "self", "the", "%s", "100%"),
    *("**kwargs", "_a_", '"""', "\\n", "->", "http://", "::", "é", "Löw", "x", "no such text!"),
    *("compute(value_123,", " = "),  # The generated history holds these.
]
TIMED = [
    *("retry_backoff", "apply_async", "import", "self", "no_such_text", '"def __init__(self"'),
    *("chord unlock language:python", "broker path:docs/", f"-> repo:{LOGIN}/large", "value"),
]
ROUNDS = 11
PUSHES = 30
REWOUND_COMMITS = 300
COPIES = 8
MAX_FILE_BYTES = 1 << 20


def search(client: httpx.Client, query: str, page: int = 1, size: int = 100) -> httpx.Response:
    parameters = {"q": query, "page": str(page), "per_page": str(size)}
    return client.get("/api/v3/search/code", params=parameters).raise_for_status()


def is_indexed(client: httpx.Client, name: str) -> bool:
    return not search(client, f"repo:{LOGIN}/{name} no_such_text").json()["incomplete_results"]


def wait_for_index(client: httpx.Client, name: str) -> float:
    start = time.monotonic()
    while not is_indexed(client, name):
        time.sleep(0.2)
    return time.monotonic() - start


def found_by_forge(client: httpx.Client, text: str) -> tuple[set[str], int]:
    phrase = text.replace("\\", "\\\\").replace('"', '\\"')
    paths: set[str] = set()
    for page in itertools.count(1):
        answer = search(client, f'repo:{LOGIN}/large "{phrase}"', page)
        paths.update(item["path"] for item in answer.json()["items"])
        if "next" not in answer.links:
            break
    return paths, answer.json()["total_count"]


def found_by_git(work: Path, text: str) -> set[str]:
    try:
        listing = git("-C", work, "grep", "-iFIlz", "-e", text)
    except CalledProcessError as error:
        if error.returncode != 1:
            raise
        return set()
    paths = listing.split("\0")[:-1]
    return {path for path in paths if (work / path).stat().st_size <= MAX_FILE_BYTES}


def compare(client: httpx.Client, work: Path, when: str) -> None:
    seconds, total = wait_for_index(client, "large"), 0
    for text in TEXTS:
        (ours, count), theirs = found_by_forge(client, text), found_by_git(work, text)
        if count != len(theirs) or not ours <= theirs:  # Only the first 1,000 are listed.
            sys.exit(f"{when}, {text!r} differs from git grep in: {sorted(ours ^ theirs)[:10]}")
        total += count
    if not total:
        sys.exit(f"{when}, no search finds a file, so nothing was compared.")
    print(
        f"{when}: indexed in {seconds:.1f} s; "
        f"{len(TEXTS)} searches find the same {total} files as git grep"
    )


def milliseconds(work: Callable[[], object]) -> float:
    start = time.monotonic()
    work()
    return (time.monotonic() - start) * 1000


def time_searches(client: httpx.Client) -> None:
    def median(path: str, query: str) -> float:
        def ask() -> None:
            client.get(path, params={"q": query}).raise_for_status()

        return statistics.median(milliseconds(ask) for _ in range(ROUNDS))

    print("\n| search | files | page | API |\n|---|---|---|---|")
    for query in TIMED:
        count = search(client, query).json()["total_count"]
        page, api = median("/search", query), median("/api/v3/search/code", query)
        print(f"| `{query}` | {count} | {page:.0f} ms | {api:.0f} ms |", flush=True)


def time_pushes(site: Site, client: httpx.Client, work: Path, small: Path) -> None:
    def push() -> float:
        (small / "counter.txt").write_text(f"{time.time()}\n")
        git("-C", small, "add", ".")
        git("-C", small, "commit", "--quiet", "-m", "Count")
        return milliseconds(lambda: git("-C", small, "push", "-q", site.git_url("small"), "main"))

    def report(when: str, times: list[float]) -> None:
        middle, worst = statistics.median(times), max(times)
        print(f"| {when} | {len(times)} | {middle:.0f} ms | {worst:.0f} ms |", flush=True)

    git("init", "--quiet", "-b", "main", small)
    push()
    print("\n| small pushes | count | median | slowest |\n|---|---|---|---|")
    report("at rest", [push() for _ in range(PUSHES)])

    # The same tree in several folders is a push of a few bytes, and a lot to index.
    tree = git("-C", work, "rev-parse", "HEAD^{tree}").strip()
    folders = "".join(f"040000 tree {tree}\tcopy-{number}\n" for number in range(COPIES))
    root = git("-C", work, "mktree", stdin=folders).strip()
    commit = git("-C", work, "commit-tree", "-p", "HEAD", "-m", "Copy", root).strip()
    git("-C", work, "push", "--quiet", site.git_url("large"), f"{commit}:main")
    times = [push()]
    while len(times) < 2 * PUSHES and not is_indexed(client, "large"):
        times.append(push())
    report(f"while {COPIES} copies are indexed", times)


def main(source: Path) -> None:
    GIT_ENVIRONMENT["LC_ALL"] = "C.UTF-8"
    settings = {"FORGE_RATE_USER": "off", "FORGE_RATE_PAGES": "off"}
    settings["FORGE_DATABASE_URL"] = os.environ.get("FORGE_DATABASE_URL", "")
    with (
        tempfile.TemporaryDirectory(prefix="forge-bench-") as name,
        forge_site(Path(name) / "site", None, **settings) as site,
        httpx.Client(base_url=site.url, timeout=60) as client,
    ):
        work = Path(name) / "work"
        client.headers["Authorization"] = f"token {site.token}"
        for repository in ("large", "small"):  # Public, as pages take no token.
            site.api("POST", "/user/repos", name=repository, private=False)
        git("clone", "--quiet", source, work)
        push = ("-C", work, "push", "--quiet", "--force", site.git_url("large"))
        git(*push, "HEAD:refs/heads/main")
        compare(client, work, "After the first push")
        time_searches(client)

        history = git("-C", work, "rev-list", "--first-parent", f"-{REWOUND_COMMITS}", "HEAD")
        git("-C", work, "reset", "--quiet", "--hard", history.split()[-1])
        (work / "rewritten.txt").write_text("apply_async, rewritten\n")
        git("-C", work, "add", ".")
        git("-C", work, "commit", "--quiet", "-m", "Rewrite")
        git(*push, "HEAD:refs/heads/main")
        print()
        compare(client, work, "After a force push")
        time_pushes(site, client, work, Path(name) / "small")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) == 2 else sys.exit(__doc__)).resolve())
