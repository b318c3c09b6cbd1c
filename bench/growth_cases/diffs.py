"""Diffs of many lines, of many files, and of a large one."""

import random
import subprocess
from functools import partial

from made_up import add_commits
from sites import GIT_ENVIRONMENT, LOGIN, git

from growth_cases.case import PART, WHOLE, Case, Figures, Memory, Time, usual

SPIKE_MEGABYTES = 50


def diff(case: Case, tenths: int) -> Figures:
    def files(word: str) -> dict[str, str]:
        text = "\n".join(f"{word}_{line} = call({line})" for line in range(250))
        return {f"{n}.py": f"{text}\n# {n}" for n in range(10 * tenths)}

    _, tip = add_commits(case.work, "main", [files("old"), files("new")])
    case.push("main")
    yield Time("its first view", case.first(f"/commit/{tip}"), WHOLE)
    yield Time("its page", case.page(f"/commit/{tip}"), WHOLE)
    yield Time("the API's commit", case.api(f"/commits/{tip}"), WHOLE)


def wide_commit(case: Case, tenths: int) -> Figures:
    files = {f"{n // 100}/{n}.txt": f"Line {n}" for n in range(10_000 * tenths)}
    _, first, second = add_commits(
        case.work,
        "main",
        [{"README.md": "# Wide"}, files, {name: f"{text}!" for name, text in files.items()}],
    )
    case.push("main")
    view = partial(case.site.view, f"{case.home}/commit/{second}")
    yield Memory("memory for its first view", case.peak(view), SPIKE_MEGABYTES)
    view = partial(case.site.view, f"{case.home}/commit/{first}")
    # The page says how many files there are, so git lists every name.
    yield Time("CPU for its first view", case.cpu(view), PART + 1, 1)
    yield Time("its page", case.page(f"/commit/{first}"), PART, 1)
    later = partial(case.site.view, f"{case.home}/commit/{first}?start={len(files) - 300}")
    # Git lists every name before those.
    yield Time("CPU for the first view of its last files", case.cpu(later), WHOLE, 1)
    yield Time("the API's commit", case.api(f"/commits/{first}"), PART, 1)


def binary(case: Case, tenths: int) -> Figures:
    [base] = add_commits(case.work, "main", [{"README.md": "# Binary"}])
    content = b"\0" + random.Random(1).randbytes(20_000_000 * tenths)
    commit = (
        f"commit refs/heads/topic\ncommitter {LOGIN} <> 0 +0000\ndata 0\nfrom {base}\n"
        f"M 644 inline notes.txt\ndata 5\ntext\nM 644 inline large.bin\ndata {len(content)}\n"
    )
    git("-C", case.work, "config", "core.compression", "0")
    subprocess.run(
        ["git", "-C", case.work, "fast-import", "--quiet"],
        input=commit.encode() + content,
        env=GIT_ENVIRONMENT,
        check=True,
    )
    case.push("main")
    case.push("topic")

    def open_pull() -> None:
        case.site.view(f"{case.home}/compare/main...topic")
        case.site.api("POST", f"/repos{case.home}/pulls", title="Large", base="main", head="topic")
        for path in ("/pull/1", "/pull/1/files"):
            case.site.view(case.home + path)

    def refused(path: str) -> None:
        answer = case.site.browser.get(case.home + path)
        assert answer.status_code == 413, f"{path} answered {answer.status_code}"

    yield Memory("memory to open its pull request", case.peak(open_pull), SPIKE_MEGABYTES)
    for path in ("/pull/1.diff", "/pull/1.patch", "/commit/topic.patch"):
        ask = partial(refused, path)
        yield Memory(f"memory to refuse `{path}`", case.peak(ask), SPIKE_MEGABYTES)
        yield Time(f"refusing `{path}`", usual(ask), PART, 0.5)
