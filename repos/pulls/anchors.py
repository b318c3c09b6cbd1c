"""Which lines a comment is about, and where those lines are in another version."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from forge.db.connections import release_connection
from forge.errors import Invalid
from repos.content import text
from repos.content.diffs.changes import Changes
from repos.content.diffs.lines import ChangedText, Sides, changed_text, numbered, shared_runs
from repos.git.diffs import FileChange
from repos.pulls.models import PullRequest, Side, Thread
from repos.pulls.readiness import comparison_at, comparison_of
from repos.repositories.models import Repository

MAX_LINES_IN_RANGE = 1000

# The first line, if there are several, and the last. A comment on a whole file has neither.
Lines = tuple[int | None, int | None]


class Ends(NamedTuple):
    """The two commits of a version's diff."""

    base: str
    head: str


@dataclass(frozen=True)
class Anchor:
    path: bytes
    base_id: str
    commit_id: str
    side: str
    line: int | None
    start_line: int | None
    diff_hunk: str


def ends_of(pull: PullRequest, commit_id: str) -> Ends:
    """The last version is compared with the base as it is, and the others as it was."""
    if commit_id == pull.head_sha:
        found = comparison_of(pull)
    else:
        is_plain = commit_id.isascii() and commit_id.isalnum()
        version = is_plain and pull.versions.filter(head_sha=commit_id).order_by("number").last()
        if not version:
            raise Invalid("commit_id", "That commit has never been this pull request's head.")
        found = comparison_at(pull, version.base_sha, commit_id)
    if found.merge_base is None:
        raise Invalid("commit_id", f"That commit shares no history with {pull.base_branch}.")
    return Ends(found.merge_base, commit_id)


def files_in(repository: Repository, ends: Ends, paths: Iterable[bytes]) -> dict[bytes, FileChange]:
    """The changes of those of the files that differ."""
    return Changes(repository, *ends).at(paths)


def by_version(threads: Iterable[Thread]) -> dict[Ends, list[Thread]]:
    found: dict[Ends, list[Thread]] = defaultdict(list)
    for thread in threads:
        found[Ends(thread.base_id, thread.commit_id)].append(thread)
    return found


def paths_of(threads: Iterable[Thread]) -> list[bytes]:
    return [bytes(thread.path) for thread in threads]


def anchor_at(
    pull: PullRequest,
    *,
    path: bytes,
    commit_id: str,
    side: str,
    line: int | None,
    start_line: int | None = None,
) -> Anchor:
    """Any line of a changed file can be commented on, and with no line the file as a whole."""
    if side not in Side.values:
        raise Invalid("side", "The side is LEFT, for the old text, or RIGHT, for the new.")
    ends = ends_of(pull, commit_id)
    change = _change_of(pull, ends, path)
    if line is None:
        return Anchor(path, *ends, side, None, None, "")
    first = line if start_line is None else start_line
    if start_line is not None and not 0 < first <= line:
        raise Invalid("start_line", "The first line is at least 1, and not after the last.")
    quoted = _text_of(pull, ends, change).quote(first, line, of_old=side == Side.LEFT)
    if quoted is None:
        which = "old" if side == Side.LEFT else "new"
        raise Invalid("line", f"The {which} text of {text.of_name(path)} has no line {line}.")
    if line - first >= MAX_LINES_IN_RANGE:
        raise Invalid("start_line", f"A comment can be about {MAX_LINES_IN_RANGE:,} lines at most.")
    return Anchor(path, *ends, side, line, None if first == line else first, quoted)


def line_at_position(
    pull: PullRequest, path: bytes, commit_id: str, position: int
) -> tuple[Side, int]:
    """A position counts the lines of a file's patch below its first header, as on GitHub."""
    ends, header = ends_of(pull, commit_id), 0
    for hunk in _text_of(pull, ends, _change_of(pull, ends, path)).hunks:
        for line in numbered(hunk):
            if line.depth == position - header - 1:
                return (Side.LEFT, line.old) if line.sign == "-" else (Side.RIGHT, line.new)
        header += len(hunk.lines) + 1
    raise Invalid("position", f"The diff of {text.of_name(path)} has no line at that position.")


def current_lines(pull: PullRequest, threads: Iterable[Thread]) -> dict[int, Lines | None]:
    """Map each thread's id to its lines in the present diff, or to None if it is outdated."""
    threads = list(threads)
    if threads and (base := comparison_of(pull).merge_base):
        return lines_in(pull.repository, Ends(base, pull.head_sha), threads)
    return {thread.pk: None for thread in threads}


def lines_in(
    repository: Repository, ends: Ends, threads: Collection[Thread]
) -> dict[int, Lines | None]:
    """Lines are followed for as long as they stay the same, and together, in a changed file."""
    release_connection()
    now = files_in(repository, ends, paths_of(threads))
    found: dict[int, Lines | None] = {}
    moved: dict[tuple[str, str], dict[Thread, Sides]] = defaultdict(dict)
    for version, its_threads in by_version(threads).items():
        then = files_in(repository, version, now.keys() & paths_of(its_threads))
        for thread in its_threads:
            found[thread.pk], path = None, bytes(thread.path)
            if path not in now or path not in then:
                continue
            is_left = thread.side == Side.LEFT
            old, new = (files[path].old if is_left else files[path].new for files in (then, now))
            if old.id == new.id or thread.line is None:
                found[thread.pk] = thread.start_line, thread.line
            else:
                commits = (version.base, ends.base) if is_left else (version.head, ends.head)
                moved[commits][thread] = old, new
    for commits, sides in moved.items():
        runs = shared_runs(repository, *commits, sides.values())
        for thread, pair in sides.items():
            start, last = thread.start_line, thread.line or 0
            for run in runs[pair]:
                if run.first <= (start or last) and last <= run.last:
                    found[thread.pk] = start and start + run.shift, last + run.shift
    return found


def _change_of(pull: PullRequest, ends: Ends, path: bytes) -> FileChange:
    if change := files_in(pull.repository, ends, [path]).get(path):
        return change
    raise Invalid("path", "This pull request changes no file of that name.")


def _text_of(pull: PullRequest, ends: Ends, change: FileChange) -> ChangedText:
    if found := changed_text(pull.repository, *ends, change):
        return found
    raise Invalid("line", "This file is binary, or its diff too large. Comment on it as a whole.")
