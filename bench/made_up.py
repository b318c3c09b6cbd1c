"""Generated histories, written with `git fast-import`."""

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from sites import git

FIRST_MOMENT = 1_600_000_000
FOLDERS, FILES_IN_EACH, COMMITS = 40, 20, 5000
MERGE_EVERY = 25


def bare(path: Path) -> Path:
    git("init", "--quiet", "--bare", "-b", "main", path)
    return path


def add_commits(
    path: Path,
    branch: str,
    changes: Iterable[Mapping[str, str]],
    on: str = "",
    parents: Callable[[int], Sequence[int]] = lambda _: (),
) -> list[str]:
    """Make a commit for each set of files, the first of them `on` that commit. Return their ids.

    Each follows the last, unless `parents` gives the numbers of others for its number.
    """
    stream, marks = [], path / "marks"
    for number, files in enumerate(changes, 1):
        stream += [
            f"commit refs/heads/{branch}\nmark :{number}",
            f"committer bench <bench@example.com> {FIRST_MOMENT + number * 60} +0000",
            f"data <<END\nChange {number} of {branch}\nEND",
            *([f"from {on}"] if on and number == 1 else []),
            *map("{} :{}".format, ("from", "merge"), parents(number)),
            *(f"M 644 inline {name}\ndata <<END\n{text}\nEND" for name, text in files.items()),
        ]
    options = ("--quiet", "--force", f"--export-marks={marks}")
    git("-C", path, "fast-import", *options, stdin="\n".join(stream) + "\n")
    ids = dict(line[1:].split() for line in marks.read_text().splitlines())
    return [ids[number] for number in sorted(ids, key=int)]


def small_commits(path: Path, branch: str, count: int, on: str) -> list[str]:
    return add_commits(path, branch, ({f"{branch}.txt": str(n)} for n in range(count)), on)


def source_line(chance: random.Random) -> str:
    name, other = (f"value_{chance.randrange(1000)}" for _ in range(2))
    return f'{name} = compute({other}, "{chance.getrandbits(32):x}")  # {chance.random():.3f}'


def project(path: Path) -> Path:
    """Python files in folders, a few lines of which change in each commit.

    The two sides of a merge change the same files, and so some are in conflict.
    """
    chance = random.Random(1)
    files = {
        f"package_{folder}/module_{file}.py": [source_line(chance) for _ in range(200)]
        for folder in range(FOLDERS)
        for file in range(FILES_IN_EACH)
    }

    def parents(number: int) -> Sequence[int]:
        merge, sibling = (number - 1, number - 2), (number - 2,)
        return {0: merge, MERGE_EVERY - 1: sibling}.get(number % MERGE_EVERY, ())

    def changes() -> Iterable[dict[str, str]]:
        yield {"README.md": "# Project", **{name: "\n".join(files[name]) for name in files}}
        for number in range(2, COMMITS + 1):
            if not parents(number):
                names = chance.sample(list(files), 2)
            for name in names * 3:
                files[name][chance.randrange(200)] = source_line(chance)
            yield {name: "\n".join(files[name]) for name in names}

    add_commits(bare(path), "main", changes(), parents=parents)
    git("-C", path, "repack", "-adfq")
    return path
