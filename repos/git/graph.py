"""Questions about how objects hang together."""

from collections.abc import Collection, Iterable, Sequence

from repos.git.process import Git

PAIRS_FOR_EACH_PROCESS = 500


def object_types(git: Git, ids: Collection[str]) -> dict[str, str]:
    """Map each id to commit, tree, blob, tag or missing."""
    answer = git.run("cat-file", "--batch-check=%(objectname) %(objecttype)", stdin=_lines(ids))
    return {line[:40]: line[41:] for line in answer.decode().splitlines()}


def check_connected(git: Git, ids: Iterable[str], *, known: Iterable[str]) -> None:
    """Raise GitError unless all that `ids` reach is present. All that `known` reach is."""
    revisions = _lines([*ids, *(f"^{tip}" for tip in known)])
    git.run("rev-list", "--objects", "--quiet", "--stdin", stdin=revisions)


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


def _lines(items: Iterable[str]) -> bytes:
    return "".join(f"{item}\n" for item in items).encode()
