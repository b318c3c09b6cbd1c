"""Pushes and pulls one large file with the real git-lfs, and watches Forge's memory.

    python bench/lfs.py [--mebibytes 1024] [--forge COMMAND]

It fails unless the file comes back with the same hash, and the memory stays flat both ways.
"""

import argparse
import hashlib
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

from sites import Site, forge_site, git

MIB = 1 << 20
MAX_GROWTH_BYTES = 32 * MIB


def commit_file(work: Path, name: str, mebibytes: int) -> str:
    """Return its SHA-256. Only git-lfs's own copy stays, which spares the disk."""
    digest = hashlib.sha256()
    with (work / name).open("wb") as file:
        for _ in range(mebibytes):
            digest.update(block := os.urandom(MIB))
            file.write(block)
    git("-C", work, "add", ".gitattributes", name)
    git("-C", work, "commit", "--quiet", "-m", f"Add {name}")
    (work / name).unlink()
    return digest.hexdigest()


def growth_during(site: Site, label: str, mebibytes: int, *command: str | Path) -> int:
    start, cpu = time.monotonic(), site.cpu_seconds()
    with site.memory_samples(0.1) as samples:
        git(*command)
    seconds, before, peak = time.monotonic() - start, samples[0], max(samples)
    print(
        f"{label} of {mebibytes} MiB: {seconds:.1f} s, {site.cpu_seconds() - cpu:.1f} s of Forge's "
        f"CPU; memory {before / MIB:.0f} MiB before, {peak / MIB:.0f} MiB at the peak of "
        f"{len(samples)} samples"
    )
    return peak - before


def round_trip(site: Site, scratch: Path, name: str, mebibytes: int) -> int:
    """Return the most that the memory grew."""
    work, clone = scratch / "work", scratch / "clone"
    git("init", "--quiet", "-b", "main", work)
    git("-C", work, "remote", "add", "origin", site.git_url(name))
    git("-C", work, "lfs", "install", "--local")
    git("-C", work, "lfs", "track", "*.bin")
    sent = commit_file(work, "large.bin", mebibytes)
    pushing = growth_during(site, "push", mebibytes, "-C", work, "push", "-q", "origin", "main")
    shutil.rmtree(work)

    git("clone", "--quiet", site.git_url(name), clone)
    git("-C", clone, "lfs", "install", "--local")
    pulling = growth_during(site, "pull", mebibytes, "-C", clone, "lfs", "pull")
    with (clone / "large.bin").open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != sent:
            sys.exit("The file came back changed.")
    shutil.rmtree(clone)
    return max(pushing, pulling)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mebibytes", type=int, default=1024)
    parser.add_argument("--forge", help="the command, if it is not the one beside this Python")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        forge_site(Path(scratch) / "site", options.forge) as site,
    ):
        round_trip(site, Path(scratch), "warm-up", 1)  # A first request loads code.
        growth = round_trip(site, Path(scratch), "large", options.mebibytes)
    print(f"The hashes match, and the memory grew by at most {growth / MIB:.1f} MiB.")
    if growth > MAX_GROWTH_BYTES:
        sys.exit(f"That is over the {MAX_GROWTH_BYTES // MIB} MiB that count as flat.")


if __name__ == "__main__":
    main()
