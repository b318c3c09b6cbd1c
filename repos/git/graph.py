"""Questions about how objects hang together."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from repos.git.process import Git

PAIRS_FOR_EACH_PROCESS = 500
LISTING_BYTES = 1 << 14  # Of some 170 commits.

Parents = Mapping[str, Sequence[str]]


def object_types(git: Git, ids: Collection[str]) -> dict[str, str]:
    """Map each id to commit, tree, blob, tag or missing."""
    answer = git.run("cat-file", "--batch-check=%(objectname) %(objecttype)", stdin=_lines(ids))
    return {line[:40]: line[41:] for line in answer.decode().splitlines()}


def check_connected(git: Git, ids: Iterable[str], *, known: Iterable[str]) -> None:
    """Raise GitError unless all that `ids` reach is present. All that `known` reach is."""
    git.run("rev-list", "--objects", "--quiet", "--stdin", stdin=_range(ids, known))


def newest_connected(git: Git, ids: Iterable[str], *, known: Iterable[str]) -> Parents:
    """As `check_connected`, and return the newest of the commits that `known` do not reach."""
    options = ("--objects", "--no-object-names", "--timestamp", "--parents", "--stdin")
    listing = b""
    with git.with_environment(GIT_FLUSH="0").start("rev-list", *options) as child:
        child.feed(_range(ids, known))
        for chunk in child.chunks():
            listing += chunk[: LISTING_BYTES - len(listing)]
    # A commit's line is its time, its id and its parents. Any other object's is its id alone.
    lines = map(str.split, listing.decode().split("\n")[:-1])
    return {line[1]: line[2:] for line in lines if len(line) > 1}


def leads_back(parents: Parents, new: str, old: str) -> bool:
    """Whether these commits show that `old` is an ancestor of `new`. If not, it may still be."""
    seen: set[str] = set()
    waiting = [new]
    while waiting:
        waiting += (found := set(parents.get(waiting.pop(), ())) - seen)
        seen |= found
    return old in seen


def fast_forwards(git: Git, moves: Sequence[tuple[str, str]]) -> set[tuple[str, str]]:
    """Return those pairs of commits whose first is an ancestor of the second."""
    found = set()
    for start in range(0, len(moves), PAIRS_FOR_EACH_PROCESS):
        batch = moves[start : start + PAIRS_FOR_EACH_PROCESS]
        # For each OLD...NEW git prints NEW, OLD, and then ^BASE for each of their merge bases.
        ends: list[str] = []
        for line in (
            git.run("rev-parse", *(f"{old}...{new}" for old, new in batch)).decode().split()
        ):
            if not line.startswith("^"):
                ends.append(line)
            elif line[1:] == ends[-1]:
                found.add((ends[-1], ends[-2]))
    return found


def _range(ids: Iterable[str], known: Iterable[str]) -> bytes:
    return _lines([*ids, *(f"^{tip}" for tip in known)])


def _lines(items: Iterable[str]) -> bytes:
    return "".join(f"{item}\n" for item in items).encode()
