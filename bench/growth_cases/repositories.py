"""Long histories, and many refs, files and repositories."""

import itertools
import subprocess
from bisect import bisect_left
from functools import partial
from pathlib import Path

from made_up import add_commits
from sites import GIT_ENVIRONMENT, LOGIN, git
from timing import seconds_for

from growth_cases.case import PART, WHOLE, Case, Figures, Time, usual

# Rows alone: no list opens a repository's files.
MANY_REPOSITORIES = """
from repos.repositories.models import Repository
have = Repository.objects.count()
Repository.objects.bulk_create(
    Repository(owner_id=1, name=f"many-{{n}}", is_private=n % 2) for n in range(have, {count}))
"""


def history(source: Path, case: Case, tenths: int) -> Figures:
    def length(commit: str) -> int:
        return int(git("-C", source, "rev-list", "--count", commit))

    line = git("-C", source, "rev-list", "--first-parent", "--reverse", "HEAD").split()
    tip = line[bisect_left(line, length("HEAD") * tenths // 10, key=length)]
    (case.work / "objects/info/alternates").write_text(f"{source}/objects\n")
    count = int(git("-C", source, "rev-list", "--count", "--objects", tip))
    pushed = case.push(f"{tip}:refs/heads/main")
    yield Time("a push, for each 100,000 objects", pushed / count * 1e5, PART)
    cloned = seconds_for(git, "clone", "--quiet", "--bare", case.url, f"{case.work}.clone")
    yield Time("a clone, for each 100,000 objects", cloned / count * 1e5, PART)
    yield Time("first view of its page, with last commits", case.first(""), WHOLE)
    yield Time("its page", case.page(""), PART)
    yield Time("first view of the history", case.first("/commits/main"), PART)
    yield Time("the API's commits", case.api("/commits"), PART)
    yield Time("CPU for a small push", case.small_push(tip), PART)


def refs(case: Case, tenths: int) -> Figures:
    """Git's own client takes minutes to push so many, so the request is written here."""
    [tip] = add_commits(case.work, "main", [{"README.md": "# Refs"}])
    case.push("main")
    kinds = itertools.cycle(("heads", "tags"))
    lines = [f"{'0' * 40} {tip} refs/{next(kinds)}/r{n}" for n in range(5000 * tenths)]
    lines[0] += "\0report-status"
    pack = ["git", "-C", case.work, "pack-objects", "--stdout", "--quiet"]
    body = "".join(f"{len(line) + 4:04x}{line}" for line in lines).encode() + b"0000"
    body += subprocess.check_output(pack, input=b"", env=GIT_ENVIRONMENT)
    headers = {"Content-Type": "application/x-git-receive-pack-request"}
    url = f"{case.site.url}{case.home}.git/git-receive-pack"
    answer = case.site.http.post(url, content=body, headers=headers)
    assert answer.content.count(b"ok refs/") == len(lines)
    yield Time("a push of them all", answer.elapsed.total_seconds(), WHOLE)
    case.site.come_to_rest(1)
    yield Time("`ls-remote`", usual(partial(git, "ls-remote", case.url)), WHOLE)
    yield Time("CPU for a small push, which lists them", case.small_push(tip), WHOLE)
    for path in ("", "/branches", "/tags", "/refs"):
        yield Time(f"the page `{path or '/'}`", case.page(path), PART)
    yield Time("the API's branches", case.api("/branches"), PART)


def folder(case: Case, tenths: int) -> Figures:
    files = [{f"wide/{n}-{m}.txt": str(m) for m in range(10 * tenths)} for n in range(100)]
    *_, tip = add_commits(case.work, "main", files)
    case.push("main")
    yield Time("its first view, with last commits", case.first("/tree/main/wide"), WHOLE)
    yield Time("its page", case.page("/tree/main/wide"), PART)
    yield Time("a file in it", case.page("/blob/main/wide/0-0.txt"), PART)
    yield Time("the API's tree", case.api("/git/trees/main?recursive=1"), WHOLE)
    yield Time("CPU for a small push", case.small_push(tip), PART)


def repositories(case: Case, tenths: int) -> Figures:
    site = case.site
    site.command("shell", "-v0", "-c", MANY_REPOSITORIES.format(count=1000 * tenths))
    for path in ("/", f"/{LOGIN}", "/explore", "/admin/repositories/repository/"):
        yield Time(f"the page `{path}`", usual(partial(site.view, path)), PART)
    for path in ("/user/repos", "/search/repositories?q=many-99"):
        yield Time(f"the API's `{path}`", usual(partial(site.api, "GET", path)), PART)
    yield Time("one of them in the API", case.api(""), PART)
