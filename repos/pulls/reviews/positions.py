"""Where threads are in a diff, by line and by GitHub's older `position`. This starts git."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from repos.content.diffs.lines import numbered, outlines
from repos.content.history import Comparison
from repos.git.diffs import Hunk
from repos.pulls.anchors import Ends, by_version, files_in, lines_in, paths_of
from repos.pulls.models import PullRequest, Side, Thread
from repos.pulls.readiness import sides_of
from repos.pulls.stacks.comparing import compare_stacked
from repos.repositories.models import Repository


class Position(NamedTuple):
    """A line that lies outside its file's patch has no position."""

    commit_id: str
    start_line: int | None
    line: int | None
    position: int | None
    original_position: int | None
    is_outdated: bool


def positions_now(threads: Collection[Thread]) -> dict[int, Position]:
    """They may be of any pull requests. The count of queries does not grow with them."""
    by_pull: dict[PullRequest, set[Thread]] = defaultdict(set)
    for thread in threads:
        by_pull[thread.pull].add(thread)
    found: dict[int, Position] = {}
    for pull, sides in sides_of([*by_pull]).items():
        comparison = compare_stacked(pull.repository, *sides)
        found |= positions_in(pull.repository, comparison, by_pull[pull])
    return found


def positions_in(
    repository: Repository, comparison: Comparison, threads: Collection[Thread]
) -> dict[int, Position]:
    merge_base, head = comparison.merge_base, comparison.head.id
    now = Ends(merge_base or comparison.base.id, head)
    lines = lines_in(repository, now, threads) if merge_base else {}
    followed = {thread: now_at for thread in threads if (now_at := lines.get(thread.pk))}
    current = _positions(repository, now, {thread: last for thread, (_, last) in followed.items()})
    found = {}
    for version, its_threads in by_version(threads).items():
        original = _positions(repository, version, {each: each.line for each in its_threads})
        for thread, then in original.items():
            found[thread.pk] = (
                Position(head, *followed[thread], current[thread], then, is_outdated=False)
                if thread in followed
                else Position(thread.commit_id, None, None, None, then, is_outdated=True)
            )
    return found


def _positions(
    repository: Repository, ends: Ends, lines: Mapping[Thread, int | None]
) -> dict[Thread, int | None]:
    """A comment on a whole file is at 1, as on GitHub."""
    on_lines = {thread: line for thread, line in lines.items() if line is not None}
    files = files_in(repository, ends, paths_of(on_lines))
    hunks = outlines(repository, *ends, files.values())
    found: dict[Thread, int | None] = dict.fromkeys(lines, 1)
    for thread, line in on_lines.items():
        found[thread] = _position(hunks[files[bytes(thread.path)].sides], thread.side, line)
    return found


def _position(hunks: list[Hunk], side: str, line: int) -> int | None:
    header = 0
    for hunk in hunks:
        for each in numbered(hunk):
            if each.is_line(line, of_old=side == Side.LEFT):
                return header + (each.depth or 0) + 1
        header += len(hunk.lines) + 1
    return None
