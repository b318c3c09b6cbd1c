"""A file's lines, beside the commits that they came from."""

from dataclasses import dataclass

from django.utils.safestring import SafeString, mark_safe

from forge.accounts.models import User
from repos.browse.files import File, cells
from repos.browse.locations import Location
from repos.content import history
from repos.content.cache import by_id
from repos.git import blame
from repos.git.objects import Commit
from repos.repositories.models import Repository


@dataclass(frozen=True)
class Stretch:
    commit: Commit
    author: User | None
    earlier_url: str | None
    rows: SafeString


def stretches_of(file: File, tip: Commit) -> list[Stretch]:
    repository, lines = file.location.repository, file.lines()
    runs = _runs(repository, tip.id, file.location.joined)
    commits = history.commits_of(repository, sorted({run.commit for run in runs}))
    accounts = history.Accounts(commits.values())
    # The last takes whatever is left: git does not count the lines of UTF-16 as people do.
    ends = [*(run.first_line for run in runs[1:]), len(lines) + 1]
    stretches = []
    for run, end in zip(runs, ends, strict=False):
        numbered = enumerate(lines[run.first_line - 1 : end - 1], run.first_line)
        rows = "".join(f'<tr id="L{n}">{cells(n, html)}</tr>' for n, html in numbered)
        earlier = run.before and Location(repository, run.before[0], (run.before[1],)).url("blame")
        commit = commits[run.commit]
        if rows:
            stretches.append(Stretch(commit, accounts.of(commit.author), earlier, mark_safe(rows)))
    return stretches


@by_id
def _runs(repository: Repository, tip: str, path: bytes) -> list[blame.Run]:
    return blame.blame(repository.git, tip, path)
