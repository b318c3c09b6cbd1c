"""Finding a path in a tree, and making a tree that differs from it in a few paths."""

from collections.abc import Mapping
from functools import cache
from stat import S_IFDIR

from repos.git.objects import Entry, Reader
from repos.git.writing import NewObjects

TreePath = tuple[bytes, ...]

MAX_PART_BYTES = 255  # No usual file system could check out more.
MAX_PATH_BYTES = 4000
MAX_DEPTH = 200
RESERVED_NAME = "git keeps the name .git for itself, in any spelling"


class FileInTheWay(Exception):
    """A path leads through something that is not a folder."""

    def __init__(self, path: TreePath) -> None:
        self.path = path


def shown(path: TreePath) -> str:
    return b"/".join(path).decode(errors="replace")


def path_problem(path: TreePath) -> str | None:
    """Say why a file cannot have this path. Git finds the rarer spellings of .git itself."""
    if not path or not all(path):
        return "a part of it is empty"
    if b"." in path or b".." in path:
        return "a part of it is one or two dots"
    if any(part.lower() == b".git" for part in path):
        return RESERVED_NAME
    if any(b"\0" in part for part in path):
        return "it holds a NUL character"
    if max(map(len, path)) > MAX_PART_BYTES:
        return f"a part of it is longer than {MAX_PART_BYTES} bytes"
    if len(b"/".join(path)) > MAX_PATH_BYTES:
        return f"it is longer than {MAX_PATH_BYTES} bytes"
    if len(path) > MAX_DEPTH:
        return f"it is more than {MAX_DEPTH} folders deep"
    return None


class Tree:
    """A tree, or with no id an empty one. Each of its folders is read at most once."""

    def __init__(self, reader: Reader, tree_id: str | None) -> None:
        self._id = tree_id
        self._entries = cache(lambda key: {e.name: e for e in reader.tree(key)} if key else {})

    def find(self, path: TreePath) -> Entry | None:
        entry = Entry(S_IFDIR, b"", self._id) if self._id else None
        for part in path:
            entry = self._entries(entry.id).get(part) if entry and entry.is_folder else None
        return entry

    def rewrite(self, changes: Mapping[TreePath, Entry | None], objects: NewObjects) -> str:
        """Put each entry at its path, or remove what is there, and return the new tree's id."""
        return self._rewrite(self._id, (), changes, objects) or objects.add("tree", b"")

    def _rewrite(
        self,
        tree_id: str | None,
        at: TreePath,
        changes: Mapping[TreePath, Entry | None],
        objects: NewObjects,
    ) -> str | None:
        """Return None for a folder that is left empty, since git keeps none."""
        entries: dict[bytes, Entry | None] = dict(self._entries(tree_id))
        below: dict[bytes, dict[TreePath, Entry | None]] = {}
        for path, entry in changes.items():
            if len(path) == 1:
                entries[path[0]] = entry
            else:
                below.setdefault(path[0], {})[path[1:]] = entry
        for name, inner in below.items():
            folder = entries.get(name)
            if folder and not folder.is_folder:
                raise FileInTheWay((*at, name))
            made = self._rewrite(folder.id if folder else None, (*at, name), inner, objects)
            entries[name] = Entry(S_IFDIR, name, made) if made else None
        kept = sorted(filter(None, entries.values()), key=lambda e: e.name + b"/" * e.is_folder)
        content = b"".join(b"%o %s\0%s" % (e.mode, e.name, bytes.fromhex(e.id)) for e in kept)
        return objects.add("tree", content) if kept else None
