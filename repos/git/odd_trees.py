"""Trees that name an entry twice or are out of order. Old tools wrote them; most are harmless."""

import re
import stat
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache

from repos.git.objects import Entry, Reader, reading
from repos.git.process import Git, GitError

# Git may miss a duplicate in a tree that is out of order, so both kinds are looked into.
FLAWS = ("duplicateEntries", "treeNotSorted")
WARNING = re.compile(rf"warning: object ([0-9a-f]{{40}}): (?:{'|'.join(FLAWS)}): .*\n?")
MAX_MERGED_ENTRIES = 100_000
MAX_DEPTH = 250

# The trees that make up one folder: none, one, or more if its name is there twice.
Folder = tuple[str, ...]


def require_harmless(git: Git, tree_ids: Collection[str]) -> None:
    """Raise GitError, in the words of git's own checks, for one that is unsafe to check out."""
    if not tree_ids:
        return
    with reading(git) as reader:
        for tree_id in sorted(tree_ids):
            if harm := _harm_in(reader, tree_id):
                raise GitError(f"fsck error in object {tree_id}: duplicateEntries: {harm}")


def _harm_in(reader: Reader, tree_id: str) -> str | None:
    """A checkout pours folders of one name together, so their entries can clash too."""
    waiting, room = [{tree_id}], MAX_MERGED_ENTRIES
    while waiting:
        by_name: dict[bytes, list[Entry]] = {}
        for each in (folders := waiting.pop()):
            entries = reader.stored_entries(each)
            if len(folders) > 1 and (room := room - len(entries) - 1) < 0:
                return "folders of one name hold too much to be compared"
            for entry in entries:
                by_name.setdefault(entry.name, []).append(entry)
        for name, twins in by_name.items():
            kinds, shown = {stat.S_IFMT(twin.mode) for twin in twins}, repr(name[:100])[1:]
            if len(kinds) > 1 and stat.S_IFLNK in kinds:  # A checkout could write through the link.
                return f"{shown} is both a symbolic link and something else"
            if len(kinds) > 1 and stat.S_IFDIR in kinds:
                return f"{shown} is both a folder and something else"
            if kinds == {stat.S_IFDIR} and len(ids := {twin.id for twin in twins}) > 1:
                waiting.append(ids)
    return None


def twin_folders(entries: Iterable[Entry]) -> dict[bytes, Folder]:
    found: dict[bytes, dict[str, None]] = {}
    for entry in entries:
        if entry.is_folder:
            found.setdefault(entry.name, {})[entry.id] = None
    return {name: tuple(ids) for name, ids in found.items()}


def _place(entry: Entry) -> bytes:
    return entry.name + b"/" * entry.is_folder


def encode(entries: Iterable[Entry]) -> bytes:
    ordered = sorted(entries, key=_place)
    return b"".join(b"%o %s\0%s" % (e.mode, e.name, bytes.fromhex(e.id)) for e in ordered)


def tidied(reader: Reader, tree_ids: Sequence[str], store: Callable[[bytes], str]) -> list[str]:
    """The same trees as a checkout would hold them, in the folders in which they differ.

    Git walks trees side by side to merge them. An odd one puts it out of step, and it drops files.
    """

    @cache
    def tidy(sides: tuple[Folder, ...], depth: int) -> list[str]:
        distinct = set(filter(None, sides))
        if depth > MAX_DEPTH or (len(distinct) == 1 and len(min(distinct)) == 1):
            return [side[-1] if side else "" for side in sides]
        stored = {s: [e for id in s for e in reader.stored_entries(id)] for s in distinct}
        folders = {side: twin_folders(entries) for side, entries in stored.items()}
        below = {}
        for name in {name for each in folders.values() for name in each}:
            inner = tuple(folders[side].get(name, ()) if side else () for side in sides)
            below[name] = tidy(inner, depth + 1)
        results = []
        for index, side in enumerate(sides):
            entries = {
                e.name: replace(e, id=below[e.name][index]) if e.is_folder else e
                for e in stored.get(side, ())
            }
            ordered = sorted(entries.values(), key=_place)
            is_tidy = len(side) == 1 and ordered == stored[side]
            results.append(side[0] if is_tidy else store(encode(ordered)) if side else "")
        return results

    return tidy(tuple((each,) for each in tree_ids), 0)
