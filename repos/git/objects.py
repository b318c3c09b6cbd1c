"""Reading commits, trees and blobs by id."""

import re
import stat
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from typing import NamedTuple

from repos.git.decoding import decode_text
from repos.git.idle_readers import cat_file
from repos.git.process import Child, Git, GitError
from repos.git.signatures import Signature, of_commit

MAX_COMMIT_BYTES = 1 << 20
MAX_NAME_LENGTH = 1000
SKIP_BYTES = 1 << 16
QUESTIONS_AT_ONCE = 64  # These, and their answers, fit into the smallest pipe.
GITLINK_MODE = 0o160000
TREE_ENTRY = re.compile(rb"([0-7]+) ([^\0]*)\0(.{20})", re.DOTALL)
IDENTITY = re.compile(r"([^<]*)(?:<([^>]*)>+\s*(\d+)?\s*([+-]\d\d\d\d)?)?")


class Header(NamedTuple):
    id: str
    type: str
    size: int


@dataclass(frozen=True)
class Identity:
    name: str
    email: str
    date: datetime


@dataclass(frozen=True)
class Commit:
    id: str
    tree: str
    parents: list[str]
    author: Identity
    committer: Identity
    message: str
    signature: Signature | None = None

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def body(self) -> str:
        return self.message.partition("\n")[2].strip("\r\n")

    @property
    def short_id(self) -> str:
        return self.id[:7]


@dataclass(frozen=True)
class Entry:
    mode: int
    name: bytes
    id: str

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)

    @property
    def is_submodule(self) -> bool:
        return self.mode == GITLINK_MODE

    @property
    def type(self) -> str:
        return "commit" if self.is_submodule else "tree" if self.is_folder else "blob"


class Reader:
    """One git process that answers any number of reads."""

    def __init__(self, child: Child) -> None:
        self._child = child

    def header(self, revision: str) -> Header | None:
        """`revision` is made from an id and never from a user's text."""
        return self._ask("info", revision)

    def read(self, object_id: str, limit: int | None = None) -> bytes:
        """Return an object's content, or only its first `limit` bytes."""
        header = self._ask("contents", object_id)
        if header is None:
            raise GitError(f"object {object_id} is missing")
        content = self._take(header.size if limit is None else min(limit, header.size))
        left = header.size - len(content) + 1
        while left:
            left -= len(self._take(min(left, SKIP_BYTES)))
        return content

    def size(self, object_id: str) -> int:
        if (header := self.header(object_id)) is None:
            raise GitError(f"object {object_id} is missing")
        return header.size

    def blob_sizes(self, entries: Iterable[Entry]) -> dict[str, int]:
        """By id. Waiting for each answer before the next question would take most of the time."""
        ids = list(dict.fromkeys(entry.id for entry in entries if entry.type == "blob"))
        sizes = {}
        for start in range(0, len(ids), QUESTIONS_AT_ONCE):
            asked = ids[start : start + QUESTIONS_AT_ONCE]
            self._child.write("".join(f"info {each}\n" for each in asked).encode())
            for object_id, header in [(each, self._answer()) for each in asked]:
                if header is None:
                    raise GitError(f"object {object_id} is missing")
                sizes[object_id] = header.size
        return sizes

    def commit(self, commit_id: str) -> Commit:
        return parse_commit(commit_id, self.read(commit_id, MAX_COMMIT_BYTES))

    def tree(self, tree_id: str) -> list[Entry]:
        """In git's order. Of a name that is there twice the last counts, as in a checkout."""
        entries = {entry.name: entry for entry in self.stored_entries(tree_id)}
        return sorted(entries.values(), key=lambda entry: entry.name + b"/" * entry.is_folder)

    def stored_entries(self, tree_id: str) -> list[Entry]:
        entries = TREE_ENTRY.findall(self.read(tree_id))
        return [Entry(int(mode, 8), name, raw_id.hex()) for mode, name, raw_id in entries]

    def _ask(self, command: str, revision: str) -> Header | None:
        self._child.write(f"{command} {revision}\n".encode())
        return self._answer()

    def _answer(self) -> Header | None:
        words = self._child.stdout.readline().decode().split()
        if not words:
            self._fail()
        return Header(words[0], words[1], int(words[2])) if len(words) == 3 else None

    def _take(self, size: int) -> bytes:
        data = self._child.stdout.read(size)
        if len(data) < size:
            self._fail()
        return data

    def _fail(self) -> None:
        self._child.finish()
        raise GitError("git ended in the middle of a read")


@contextmanager
def reading(git: Git) -> Iterator[Reader]:
    with cat_file(git) as child:
        yield Reader(child)


def stream_blob(git: Git, blob_id: str, *, deadline: float) -> Generator[bytes, None, None]:
    with git.start("cat-file", "blob", blob_id, deadline=deadline) as child:
        yield from child.chunks()


def parse_commit(commit_id: str, raw: bytes) -> Commit:
    head, _, message = raw.partition(b"\n\n")
    fields: dict[bytes, list[bytes]] = {}
    for line in head.split(b"\n"):
        key, _, value = line.partition(b" ")
        fields.setdefault(key, []).append(value)
    encoding = fields.get(b"encoding", [b"utf-8"])[0].decode(errors="replace")
    return Commit(
        id=commit_id,
        tree=fields[b"tree"][0].decode(),
        parents=[parent.decode() for parent in fields.get(b"parent", [])],
        author=parse_identity(decode_text(fields.get(b"author", [b""])[0], encoding)),
        committer=parse_identity(decode_text(fields.get(b"committer", [b""])[0], encoding)),
        message=decode_text(message, encoding).strip("\n"),
        signature=of_commit(raw) if b"gpgsig" in fields else None,
    )


def parse_identity(text: str) -> Identity:
    match = IDENTITY.match(text)
    name, email, seconds, zone = match.groups("") if match else ("",) * 4
    date = datetime.fromtimestamp(0, UTC)
    # Old tools wrote dates and zones that are neither. Keep as much as makes sense.
    with suppress(ValueError, OverflowError, OSError):
        date = datetime.fromtimestamp(int(seconds), UTC)
        offset = timedelta(hours=int(zone[:3]), minutes=int(zone[0] + zone[3:]))
        date = date.astimezone(timezone(offset))
    return Identity(name.strip()[:MAX_NAME_LENGTH], email[:MAX_NAME_LENGTH], date)
