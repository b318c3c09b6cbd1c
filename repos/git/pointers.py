"""The small files that Git LFS commits in place of large ones."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from repos.git.objects import Entry, Reader
from repos.git.process import Git

MAX_POINTER_BYTES = 1023
OID = "[0-9a-f]{64}"
# As git-lfs reads them: also with the names that it once had, and with CRLF.
POINTER = re.compile(
    rb"\s*version (?:https://(?:git-lfs|hawser)\.github\.com/spec/v1|http://git-media\.io/v/2)\r?\n"
    rb"(?:ext-[0-9]-[^\n]+\n)*oid sha256:(%b)\r?\nsize ([0-9]{1,18})\s*" % OID.encode()
)


class Pointer(NamedTuple):
    oid: str  # The content's SHA-256.
    size: int


def parse_pointer(content: bytes) -> Pointer | None:
    match = POINTER.fullmatch(content) if len(content) <= MAX_POINTER_BYTES else None
    return Pointer(match[1].decode(), int(match[2])) if match else None


def pointer_at(reader: Reader, entry: Entry) -> Pointer | None:
    is_small_file = entry.is_file and reader.size(entry.id) <= MAX_POINTER_BYTES
    return parse_pointer(reader.read(entry.id)) if is_small_file else None


def pointers_reached(git: Git, tips: Collection[str], *, beyond: Iterable[str]) -> set[Pointer]:
    """Those that the tips reach and `beyond` do not. Only the small blobs among them are read."""
    if not tips:
        return set()
    revisions = "".join([*(f"{tip}\n" for tip in tips), *(f"^{each}\n" for each in beyond)])
    only_small = f"--filter=combine:object:type=blob+blob:limit={MAX_POINTER_BYTES + 1}"
    options = ("--objects", "--no-object-names", only_small, "--filter-provided-objects")
    blobs = git.run("rev-list", *options, "--stdin", stdin=revisions.encode())
    found: set[Pointer] = set()
    if blobs:
        with git.start("cat-file", "--batch=%(objectsize)", "--buffer") as child:
            child.feed(blobs)
            while size := child.stdout.readline():
                if pointer := parse_pointer(child.stdout.read(int(size) + 1)[:-1]):
                    found.add(pointer)
            child.finish()
    return found
