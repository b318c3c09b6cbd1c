"""Keeping a repository's packs few and fast, and pruning what nothing needs."""

import shutil
import time
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from forge.disk import sync_directory, write_synced
from repos.git import ref_files
from repos.git.layout import own_file
from repos.git.process import Git

DEADLINE_SECONDS = 6 * 3600
STALE_KEEP_SECONDS = 3600
NO_GRACE = "prune-without-grace"
REPACK = ("repack", "-d", "-n", "--quiet", "--write-midx", "--write-bitmap-index")


def count(git: Git) -> int:
    return len(list(_packs(git).glob("*.idx")))


def sizes_since_repack(git: Git) -> list[int]:
    """Return the size in bytes of each pack that has come in since the last repack."""
    since, sizes = 0, []
    with suppress(FileNotFoundError):
        since = (_packs(git) / "multi-pack-index").stat().st_mtime_ns
    for pack in _packs(git).glob("pack-*.pack"):
        with suppress(FileNotFoundError):
            if (status := pack.stat()).st_mtime_ns > since:
                sizes.append(status.st_size)
    return sizes


def repack(git: Git) -> None:
    """Roll small packs into larger ones and write a bitmap. This drops nothing."""
    if count(git):
        # Otherwise git leaves out what a pack that is just arriving repeats. Git 2.39 then writes
        # a bitmap without those objects, and every clone fails.
        git.run(*REPACK, "--geometric=2", "--pack-kept-objects", deadline=DEADLINE_SECONDS)


def write_commit_graph(git: Git) -> None:
    graphs = git.path / "objects" / "info" / "commit-graphs"
    (graphs / "commit-graph-chain.lock").unlink(missing_ok=True)  # Left by a killed git.
    command = ("commit-graph", "write", "--reachable", "--split", "--changed-paths")
    git.run(*command, deadline=DEADLINE_SECONDS)


def remove_unfinished(git: Git) -> None:
    """Remove what a killed repack or push left. The caller holds the upkeep lock."""
    for pattern in ("tmp_*", ".tmp-*", "*.lock"):
        for leftover in _packs(git).glob(pattern):
            leftover.unlink()
    # A push marks its pack as kept for a moment. Only one that died does so for long.
    for keep in _packs(git).glob("*.keep"):
        with suppress(FileNotFoundError):
            if time.time() - keep.stat().st_ctime > STALE_KEEP_SECONDS:
                keep.unlink()


def forgo_grace(git: Git) -> None:
    """Have the next pruning spare nothing for being young. The caller holds the upkeep lock."""
    write_synced(own_file(git, NO_GRACE), b"")
    sync_directory(own_file(git, NO_GRACE).parent)


def forgoes_grace(git: Git) -> bool:
    return own_file(git, NO_GRACE).exists()


def prune(git: Git, roots: Collection[str], *, older_than: datetime) -> None:
    """Delete old objects that no root reaches. The caller holds the objects lock exclusively."""
    # No push is moving objects in, so these are the remains of one that died doing so.
    for file in _packs(git).glob("pack-*"):
        if file.suffix == ".keep" or not file.with_suffix(".idx").exists():
            file.unlink()
    # A bitmap is built on the last one, and would inherit a fault of that.
    for file in _packs(git).glob("*.bitmap"):
        file.unlink()
    # Git takes a commit that the graph lists for present, so the graph must go before any does.
    shutil.rmtree(git.path / "objects" / "info" / "commit-graphs", ignore_errors=True)

    # Git knows no roots but refs, so it gets a scratch repository in which the roots are refs.
    scratch = own_file(git, "pruning.git")
    (scratch / "refs").mkdir(parents=True, exist_ok=True)
    (scratch / "HEAD").write_text("ref: refs/heads/main\n")
    shutil.copyfile(git.path / "config", scratch / "config")
    (scratch / "packed-refs").write_bytes(ref_files.packed((f"refs/r/{id}", id) for id in roots))
    git = git.with_environment(GIT_DIR=str(scratch), GIT_OBJECT_DIRECTORY=str(git.path / "objects"))

    if forgoes_grace(git):
        _drop_all_unreached(git, has_roots=bool(roots))
    else:
        expiry = f"{older_than:%Y-%m-%dT%H:%M:%S%z}"
        if count(git):
            git.run(*REPACK, "--cruft", f"--cruft-expiration={expiry}", deadline=DEADLINE_SECONDS)
        git.run("prune", f"--expire={expiry}", deadline=DEADLINE_SECONDS)
    shutil.rmtree(scratch)


def _drop_all_unreached(git: Git, *, has_roots: bool) -> None:
    # These list every id, and git keeps an old bitmap where it sees no need for a new one.
    for file in _packs(git).glob("multi-pack-index*" if has_roots else "*"):
        file.unlink()
    if has_roots:
        git.run(*REPACK, "-a", deadline=DEADLINE_SECONDS)
    git.run("prune", deadline=DEADLINE_SECONDS)
    sync_directory(_packs(git))
    own_file(git, NO_GRACE).unlink()


def _packs(git: Git) -> Path:
    return git.path / "objects" / "pack"
