"""Measures each of nine large things beside a tenth of it.

    python bench/growth.py BARE_REPOSITORY [WORD...]

The long history is that repository's. Words choose the cases whose names hold them. It fails where
a figure misses its target, or a time grows faster than its job: up to tenfold where the job is the
whole, else hardly at all.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from growth_cases import diffs, pulls, repositories
from growth_cases.case import Case, Figures, Memory, Time
from sites import forge_site
from timing import heading, row, shown

Cases = dict[str, Callable[[Case, int], Figures]]


def all_cases(source: Path) -> Cases:
    return {
        "a long history": partial(repositories.history, source),
        "50,000 refs": repositories.refs,
        "a folder of 10,000 files": repositories.folder,
        "a diff of 50,000 lines": diffs.diff,
        "a commit of 100,000 files": diffs.wide_commit,
        "a binary of 200 MB": diffs.binary,
        "1,000 open pull requests": pulls.pulls,
        "a review of 3,000 files, 500 threads and 200 versions": pulls.long_review,
        "10,000 repositories": repositories.repositories,
    }


def holds(title: str, tenth: Time | Memory, whole: Time | Memory) -> bool:
    """Print the row, and return whether it meets its target."""
    _, little, *_ = tenth
    if isinstance(whole, Memory):
        row(title, whole.what, f"{little:.0f} MB", f"{whole.megabytes:.0f} MB", "")
        return whole.megabytes <= whole.target
    growth = whole.seconds / little
    row(title, whole.what, shown(little), shown(whole.seconds), f"{growth:.1f}")
    return growth <= whole.growth and whole.seconds <= whole.target


def measure(cases: Cases, scratch: Path) -> Iterator[str]:
    heading("", "", "a tenth", "the whole", "growth")
    with forge_site(scratch / "forge") as site:
        for kind in (repositories.folder, diffs.diff):  # This loads Forge's own code and templates.
            list(kind(Case(site, kind.__name__, scratch), 1))
        for number, (title, figures) in enumerate(cases.items()):
            sizes = (list(figures(Case(site, f"r{number}-{n}", scratch), n)) for n in (1, 10))
            for tenth, whole in zip(*sizes, strict=True):
                if not holds(title, tenth, whole):
                    yield f"{title}: {whole.what}"


def main(source: str, *words: str) -> None:
    cases = all_cases(Path(source).resolve())
    if unknown := [word for word in words if not any(word in title for title in cases)]:
        sys.exit(f"No case has {unknown[0]!r} in its name. There are: {'; '.join(cases)}")
    chosen = {title: cases[title] for title in cases if any(w in title for w in words or [""])}
    with tempfile.TemporaryDirectory(prefix="forge-bench-") as name:
        missed = list(measure(chosen, Path(name)))
    sys.exit(f"Grows too fast, or misses its target: {'; '.join(missed)}" if missed else None)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
