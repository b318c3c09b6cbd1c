"""Times the list of a repository with 100,000 issues, beside one with a tenth of them.

It fails if a search for a word that a tenth of them hold is past its bound.
"""

import statistics
import tempfile
import time
from pathlib import Path

import httpx
from sites import LOGIN, forge_site
from targets import Target, scoring

SIZES = (10_000, 100_000)
RUNS = 9
SEARCH, MILLISECONDS = "issues?q=is:open word123", Target(100, 160)
PAGES = (
    "issues",
    "issues?page=1000",
    "issues?q=is:closed sort:updated",
    "issues?q=is:open label:label-3",
    "issues?q=is:open author:@me",
    "issues?q=is:open no:label",
    SEARCH,
    "labels",
)
ENDPOINTS = ("issues", "issues?state=all&labels=label-3")

# Straight into the tables: a third are closed, and each second one has one of ten labels.
FILL = """
import random
from repos.issues.models import Issue, Label
from repos.repositories.models import Repository
repository, chance = Repository.objects.get(name="r{size}"), random.Random(1)
def text(count): return " ".join(f"word{{chance.randrange(5000)}}." for _ in range(count))
labels = [Label.objects.create(repository=repository, name=f"label-{{n}}", key=f"label-{{n}}",
                               colour="ededed") for n in range(10)]
issues = Issue.objects.bulk_create(
    (Issue(repository=repository, number=n, author_id=repository.owner_id, title=text(6),
           body=text(40), state="open" if n % 3 else "closed") for n in range(1, {size} + 1)), 500)
Repository.objects.filter(pk=repository.pk).update(
    open_issue_count=repository.issues.filter(state="open").count())
Issue.labels.through.objects.bulk_create(
    (Issue.labels.through(issue=issue, label=chance.choice(labels)) for issue in issues[::2]), 500)
"""


def milliseconds(client: httpx.Client, url: str) -> float:
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        client.get(url).raise_for_status()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, forge_site(Path(scratch)) as site:
        for size in SIZES:
            site.api("POST", "/user/repos", name=f"r{size}", private=True)
            site.command("shell", "-v0", "-c", FILL.format(size=size))

        print(f"| median of {RUNS}, in ms |", *(f"{size:,} |" for size in SIZES))
        slowest = {}
        ways = ((site.browser, "", PAGES), (site.http, f"{site.api_url}/repos", ENDPOINTS))
        for client, prefix, paths in ways:
            for path in paths:
                times = [milliseconds(client, f"{prefix}/{LOGIN}/r{size}/{path}") for size in SIZES]
                slowest[path] = max(times)
                print(f"| {'API ' * bool(prefix)}`{path}` |", *(f"{each:.0f} |" for each in times))
    with scoring() as score:
        score.judge("the search for a word, in ms,", slowest[SEARCH], MILLISECONDS)


if __name__ == "__main__":
    main()
