"""Finds damaged files among a repository's objects. See gitformat-pack(5).

Git checked each object as it came in, and ends each file with the SHA-1 of all before it. Such a
file appears whole and never changes, so reading it needs no lock.
"""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from forge.disk import sync_directory
from repos.git.packs import DEADLINE_SECONDS
from repos.git.process import Git, GitError

DIGEST_BYTES = 20
CHUNK_BYTES = 1 << 20
MULTI_PACK_INDEX = "multi-pack-index"
# What git works out from the packs, and can do without.
DERIVED = (
    f"pack/{MULTI_PACK_INDEX}*",
    "pack/pack-*.rev",
    "pack/pack-*.bitmap",
    "pack/pack-*.mtimes",
)
GRAPHS = "info/commit-graphs"


def damaged_files(git: Git) -> Iterator[Path]:
    objects = git.path / "objects"
    for index in sorted(objects.glob("pack/pack-*.idx")):
        pack = index.with_suffix(".pack")
        with suppress(FileNotFoundError):  # It has just been repacked.
            if not _is_whole(index):
                yield index if _is_whole(pack) else pack
            elif not _is_whole(pack) or _end_of(pack, 1) != _end_of(index, 2):
                yield pack
    for pattern in (*DERIVED, f"{GRAPHS}/*.graph"):
        for file in sorted(objects.glob(pattern)):
            with suppress(FileNotFoundError):
                if file.suffix != ".lock" and not (_is_whole(file) and _fits_the_packs(git, file)):
                    yield file


def mend(git: Git) -> None:
    """Remove or make afresh each damaged file but a pack. The caller holds the upkeep lock."""
    objects = git.path / "objects"
    for file in list(damaged_files(git)):
        if file.suffix == ".idx":
            _index(git, file.with_suffix(".pack"))
        elif file.suffix == ".graph":
            shutil.rmtree(objects / GRAPHS, ignore_errors=True)
        elif file.name == MULTI_PACK_INDEX:
            for each in objects.glob(f"pack/{MULTI_PACK_INDEX}*"):  # Its bitmap goes with it.
                each.unlink()
        elif file.suffix != ".pack":
            file.unlink(missing_ok=True)


def index_bare_packs(git: Git) -> None:
    """Let git see each pack that has lost its index. The caller holds the upkeep lock."""
    for pack in (git.path / "objects").glob("pack/pack-*.pack"):
        # A push moves its .keep in first, and takes that away only once the index is there.
        if not any(pack.with_suffix(end).exists() for end in (".keep", ".idx")) and _is_whole(pack):
            _index(git, pack)


def _index(git: Git, pack: Path) -> None:
    for suffix in (".idx", ".rev"):
        pack.with_suffix(suffix).unlink(missing_ok=True)
    git.run("index-pack", str(pack), deadline=DEADLINE_SECONDS)
    sync_directory(pack.parent)


def _fits_the_packs(git: Git, file: Path) -> bool:
    if file.name == MULTI_PACK_INDEX:
        try:
            git.run("multi-pack-index", "verify", deadline=DEADLINE_SECONDS)
        except GitError:
            return False
    return True


def _is_whole(path: Path) -> bool:
    digest = hashlib.sha1()
    with path.open("rb") as file:
        left = os.fstat(file.fileno()).st_size - DIGEST_BYTES
        while left > 0 and (chunk := file.read(min(left, CHUNK_BYTES))):
            digest.update(chunk)
            left -= len(chunk)
        return file.read() == digest.digest()


def _end_of(path: Path, digests: int) -> bytes:
    """An index holds its pack's checksum just before its own."""
    with path.open("rb") as file:
        file.seek(-digests * DIGEST_BYTES, os.SEEK_END)
        return file.read(DIGEST_BYTES)
