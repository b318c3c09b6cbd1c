"""Writes the files from which git reads refs. See gitrepository-layout(5).

The caller holds the refs lock. Every file appears by a rename, so git never reads half of one.
"""

import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from forge.disk import sync_directory, write_synced
from repos.git.layout import own_file
from repos.git.process import Git


def write_some(git: Git, refs: Mapping[str, str]) -> None:
    """Make or move a few refs, each as a loose file that overrides packed-refs."""
    touched: set[Path] = set()
    for name, object_id in refs.items():
        relative = Path(os.fsdecode(name.encode()))
        (git.path / relative).parent.mkdir(parents=True, exist_ok=True)
        _replace(git, git.path / relative, f"{object_id}\n".encode())
        touched.update(relative.parents[:-1])
    for folder in touched:
        sync_directory(git.path / folder)


def write_all(git: Git, refs: Iterable[tuple[str, str]]) -> None:
    """Make these the only refs, at the cost of one file however many there are."""
    _replace(git, git.path / "packed-refs", packed(refs))
    sync_directory(git.path)
    # Only now may the loose files go. Git reads them before packed-refs, so it misses nothing.
    (git.path / "refs").mkdir(exist_ok=True)
    for entry in (git.path / "refs").iterdir():
        if entry.is_dir():
            shutil.rmtree(entry)
        else:
            entry.unlink()
    sync_directory(git.path / "refs")


def packed(refs: Iterable[tuple[str, str]]) -> bytes:
    lines = "".join(f"{object_id} {name}\n" for name, object_id in sorted(refs))
    return f"# pack-refs with: sorted \n{lines}".encode()


def write_head(git: Git, target: str) -> None:
    if not head_is(git, target):
        _replace(git, git.path / "HEAD", f"ref: {target}\n".encode())
        sync_directory(git.path)


def head_is(git: Git, target: str) -> bool:
    head = git.path / "HEAD"
    return head.exists() and head.read_bytes() == f"ref: {target}\n".encode()


def read_all(git: Git) -> dict[str, str]:
    """Return the refs as git itself sees them."""
    listing = git.run("for-each-ref", "--format=%(objectname) %(refname)")
    return {line[41:].decode(errors="replace"): line[:40].decode() for line in listing.splitlines()}


def noted_version(git: Git) -> int | None:
    try:
        return int(own_file(git, "ref-version").read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def note_version(git: Git, version: int) -> None:
    """This needs no fsync: a note that is lost or old only makes the next sync do more."""
    draft = own_file(git, "draft")
    draft.write_bytes(b"%d\n" % version)
    draft.rename(own_file(git, "ref-version"))


def _replace(git: Git, path: Path, content: bytes) -> None:
    draft = own_file(git, "draft")
    write_synced(draft, content)
    draft.rename(path)
