"""Which commits lie between others, and which files they change."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple

from repos.git.objects import Commit
from repos.git.process import Git, GitError, GitKilled, GitTimeout

CHANGES_DEADLINE_SECONDS = 10


class Change(NamedTuple):
    status: str  # A for added, D for deleted, M or T for modified.
    path: bytes


def newest_commits(git: Git, tip: str, *, beyond: Iterable[str], limit: int) -> list[str]:
    """Return the last commits that `tip` reaches and none of `beyond` does, parents first."""
    revisions = "".join([f"{tip}\n", *(f"^{commit}\n" for commit in beyond)]).encode()
    options = ("--date-order", "--reverse", f"--max-count={limit}", "--stdin")
    return git.run("rev-list", *options, stdin=revisions).decode().split()


def changes(git: Git, commits: Collection[Commit], *, limit: int) -> dict[str, list[Change]]:
    """Map each commit's id to the first few files that it changes from its first parent.

    A few small trees can name billions of files, so those that git cannot list in time have none.
    """
    found: dict[str, list[Change]] = {commit.id: [] for commit in commits}
    pairs = "".join(f"{' '.join([commit.id, *commit.parents[:1]])}\n" for commit in commits)
    options = ("--stdin", "--root", "-r", "-z", "--name-status", "--no-renames")
    with (
        suppress(GitError, GitKilled, GitTimeout),
        git.start("diff-tree", *options, deadline=CHANGES_DEADLINE_SECONDS) as child,
    ):
        child.feed(pairs.encode())
        fields = child.fields()
        for field in map(bytes.decode, fields):
            if field in found:
                changed = found[field]
            elif (path := next(fields)) and len(changed) < limit:
                changed.append(Change(field, path))
    return found


def matching(
    git: Git, pattern: str, tips: Iterable[str], *, beyond: Iterable[str], limit: int
) -> list[str]:
    """Return the last new commits whose message matches an extended pattern, parents first."""
    revisions = "".join([*(f"{tip}\n" for tip in tips), *(f"^{each}\n" for each in beyond)])
    options = ("--date-order", "--reverse", f"--max-count={limit}", "--ignore-missing", "--stdin")
    found = git.run("rev-list", "-E", f"--grep={pattern}", *options, stdin=revisions.encode())
    return found.decode().split()
