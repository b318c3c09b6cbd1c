"""Which objects lead to some others, whether or not a ref reaches them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from repos.git.graph import object_types
from repos.git.names import is_object_id
from repos.git.objects import reading
from repos.git.packs import DEADLINE_SECONDS
from repos.git.process import Git

TAG_HEAD_BYTES = len("object ") + 40
ADDED_FILE = re.compile(rb":\d+ 1[02]\d+ \w+ (\w+) [AMT]\0([^\0]*)\0")


def starting_with(git: Git, prefix: str) -> set[str]:
    return set(git.run("rev-parse", f"--disambiguate={prefix}").decode().split())


def present(git: Git, ids: Collection[str]) -> dict[str, str]:
    """Map those of the ids that the repository has to their types."""
    return {key: kind for key, kind in object_types(git, ids).items() if kind != "missing"}


def descendants(git: Git, ids: Collection[str]) -> dict[str, str | None]:
    """Find these objects, and each commit and tag that leads to one.

    Each is mapped to the last commit on its line of first parents that does not, if there is one.
    """
    if not (found := present(git, ids)):
        return {}
    commits, tags = _commits_and_tags(git)
    listing = _run(git, commits, "rev-list", "--no-walk=unsorted", "--parents", "--stdin")
    parents = {key: rest for key, *rest in map(str.split, listing.decode().splitlines())}
    children = defaultdict(list)
    for key, its_parents in parents.items():
        for parent in its_parents:
            children[parent].append(key)
    with reading(git) as reader:
        for tag in tags:
            children[reader.read(tag, TAG_HEAD_BYTES)[-40:].decode()].append(tag)

    blobs = [key for key, kind in found.items() if kind == "blob"]
    reached, waiting = set[str](), [*found, *_touching(git, commits, blobs)]
    while waiting:
        if (key := waiting.pop()) not in reached:
            reached.add(key)
            waiting += children[key]
    return _last_outside(reached, parents)


def added_files(git: Git, commits: Iterable[str]) -> dict[str, bytes]:
    """Map each blob that one of the commits adds to its path."""
    changes = _run(git, commits, "diff-tree", "--stdin", "--root", "-r", "-z", "--no-renames")
    return {blob.decode(): path for blob, path in ADDED_FILE.findall(changes)}


def _commits_and_tags(git: Git) -> tuple[list[str], list[str]]:
    found: dict[bytes, list[str]] = {b"commit": [], b"tag": []}
    options = ("--batch-all-objects", "--unordered", "--batch-check=%(objecttype) %(objectname)")
    with git.start("cat-file", *options, deadline=DEADLINE_SECONDS) as child:
        for kind, key in map(bytes.split, child.stdout):
            if kind in found:
                found[kind].append(key.decode())
        child.finish()
    return found[b"commit"], found[b"tag"]


def _touching(git: Git, commits: Iterable[str], blobs: Collection[str]) -> list[str]:
    """The commits that add one of the blobs, or take it away and so descend from one that adds."""
    if not blobs:
        return []
    options = ("--stdin", "--root", "-r", "-m", *(f"--find-object={blob}" for blob in blobs))
    lines = _run(git, commits, "diff-tree", *options).decode(errors="replace").split("\n")
    return list(filter(is_object_id, lines))


def _last_outside(reached: set[str], parents: dict[str, list[str]]) -> dict[str, str | None]:
    last: dict[str, str | None] = {}
    for start in reached:
        line: list[str] = []
        key: str | None = start
        while key is not None and key in reached and key not in last:
            line.append(key)
            key = next(iter(parents.get(key, ())), None)
        last.update(dict.fromkeys(line, key and last.get(key, key)))
    return last


def _run(git: Git, ids: Iterable[str], *command: str) -> bytes:
    stdin = "".join(f"{key}\n" for key in ids).encode()
    return git.run(*command, stdin=stdin, deadline=DEADLINE_SECONDS) if stdin else b""
