"""A file's lines, beside the commits that they came from."""

from dataclasses import dataclass
from itertools import groupby
from urllib.parse import urlencode

from django.utils.safestring import SafeString, mark_safe

from forge.accounts.models import User
from repos.browse.files import File, cells
from repos.browse.locations import Location
from repos.content import history
from repos.content.cache import by_id
from repos.content.diffs.changes import Changes, hunks_between
from repos.content.diffs.pages import anchor_at
from repos.content.ignored_revisions import ignored_revisions
from repos.content.text import of_name
from repos.git import blame
from repos.git.objects import Commit
from repos.repositories.models import Repository


@dataclass(frozen=True)
class Stretch:
    commit: Commit
    author: User | None
    commit_url: str
    earlier_url: str | None
    rows: SafeString


def stretches_of(file: File, tip: Commit, *, ignores_revisions: bool) -> list[Stretch]:
    repository, lines = file.location.repository, file.lines()
    runs = runs_of(repository, tip.id, file.location.joined, ignores_revisions)
    commits = history.commits_of(repository, sorted({run.commit for run in runs}))
    people = {each.commit.id: each for each in history.attributed(commits.values(), repository)}
    # The last takes whatever is left: git does not count the lines of UTF-16 as people do.
    ends = [*(run.first_line for run in runs[1:]), len(lines) + 1]
    stretches = []
    for run, end in zip(runs, ends, strict=False):
        numbered = enumerate(lines[run.first_line - 1 : end - 1], run.first_line)
        rows = "".join(f'<tr id="L{n}">{cells(n, html)}</tr>' for n, html in numbered)
        origin = people[run.commit]
        if rows:
            urls = _commit_url(repository, run), _earlier_url(file, run, ignores_revisions)
            stretches.append(Stretch(origin.commit, origin.author, *urls, mark_safe(rows)))
    return stretches


def line_before(location: Location, parent: str, commit: str, line: int) -> int:
    """Follow a line back across a commit, to what it replaced. `location` is in the parent."""
    change = Changes(location.repository, parent, commit).with_old_path(location.joined)
    hunks = hunks_between(location.repository, parent, commit, [change])[0] if change else None
    old = new = 1
    for hunk in hunks or ():
        if line < hunk.new_start:
            break
        old, new, removed = hunk.old_start, hunk.new_start, 0
        for sign, group in groupby(each[:1] for each in hunk.lines if each[:1] != b"\\"):
            count = len(list(group))
            if sign == b"-":
                old, removed = old + count, count
            elif line >= new + count:
                old, new, removed = old + count * (sign != b"+"), new + count, 0
            elif sign == b"+":
                return old - removed + min(line - new, max(removed - 1, 0))
            else:
                return old + line - new
    return old + line - new


def _commit_url(repository: Repository, run: blame.Run) -> str:
    query = urlencode({"path": of_name(run.path_then)})
    return f"{repository.get_absolute_url()}/commit/{run.commit}?{query}#{anchor_at(run.path_then)}"


def _earlier_url(file: File, run: blame.Run, ignores_revisions: bool) -> str | None:
    """Finding the line in the parent takes a diff, so that waits until the link is followed."""
    if run.before is None:
        return None
    parent, path = run.before
    url = Location(file.location.repository, parent, (path,)).url("blame") + file.query
    url += "&" if file.query else "?"
    url += "" if ignores_revisions else "ignore_revs=0&"
    return f"{url}before={run.commit}&line={run.line_then}#L{run.line_then}"


@by_id
def runs_of(
    repository: Repository, tip: str, path: bytes, ignores_revisions: bool = True
) -> list[blame.Run]:
    ignored = ignored_revisions(repository, tip).commits if ignores_revisions else []
    return blame.blame(repository.git, tip, path, ignored)
