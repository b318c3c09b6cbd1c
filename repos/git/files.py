"""The regular files of a commit, and those that differ between two."""

import stat
from itertools import islice
from typing import NamedTuple

from repos.git.process import Git

DEADLINE_SECONDS = 120


class File(NamedTuple):
    id: str
    size: int


def all_files(git: Git, commit: str, *, limit: int) -> dict[bytes, File]:
    """Map the paths of the first files to them. A few small trees can name billions."""
    with git.start("ls-tree", "-r", "-z", "--long", commit, deadline=DEADLINE_SECONDS) as child:
        entries = (field.partition(b"\t") for field in child.fields())
        described = ((path, head.decode().split()) for head, _, path in entries)
        files = (
            (path, File(blob, int(size)))
            for path, (mode, _, blob, size) in described
            if stat.S_ISREG(int(mode, 8))
        )
        return dict(islice(files, limit))


def changed_files(git: Git, base: str, head: str, *, limit: int) -> dict[bytes, File | None]:
    """Map the first paths that differ to the file that `head` has there, if it has one."""
    options = ("-r", "-z", "--raw", "--no-renames")
    blobs: dict[bytes, str] = {}
    with git.start("diff-tree", *options, base, head, deadline=DEADLINE_SECONDS) as child:
        fields = child.fields()
        for field in islice(fields, limit):
            _, mode, _, blob, _ = field.decode().split()
            path = next(fields)
            blobs[path] = blob if stat.S_ISREG(int(mode, 8)) else ""
    wanted = sorted(set(blobs.values()) - {""})
    asked = "".join(f"{blob}\n" for blob in wanted).encode()
    answer = git.run("cat-file", "--batch-check=%(objectsize)", stdin=asked) if wanted else b""
    sizes = dict(zip(wanted, map(int, answer.split()), strict=True))
    return {path: File(blob, sizes[blob]) if blob else None for path, blob in blobs.items()}
