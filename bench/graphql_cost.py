"""What a GraphQL list of pull requests costs beside REST's, and how soon a bad query is refused."""

import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from made_up import project
from sites import LOGIN, Site, forge_site, git
from targets import Target, scoring
from timing import heading, row, seconds_for, shown

PULLS = 100
ROUNDS = 10
CALLS = 10
TIMES_REST, REFUSAL_SECONDS = Target(2, 2.7), Target(0.1, 0.2)

# The fields behind `gh pr list --json`, with checks and reviews.
PERSON = "author { login ... on User { id name } }"
REVIEW = f"{PERSON} authorAssociation submittedAt body state"
LIST = f"""{{ repository(owner: "{LOGIN}", name: "r") {{
  pullRequests(first: {PULLS}, states: OPEN, orderBy: {{field: CREATED_AT, direction: DESC}}) {{
    totalCount pageInfo {{ hasNextPage endCursor }}
    nodes {{
      number title url state createdAt isDraft headRefName headRepositoryOwner {{ login }} {PERSON}
      labels(first: 100) {{ totalCount nodes {{ id name description color }} }}
      reviewDecision
      reviews(first: 100) {{ totalCount nodes {{ id {REVIEW} commit {{ oid }} }} }}
      latestReviews(first: 100) {{ nodes {{ {REVIEW} }} }}
      reviewRequests(first: 100) {{ nodes {{ requestedReviewer {{ ... on User {{ login }} }} }} }}
      commits(last: 1) {{ nodes {{ commit {{ statusCheckRollup {{ contexts(first: 100) {{ nodes {{
        __typename ... on StatusContext {{ context state targetUrl createdAt description }}
      }} }} }} }} }} }}
}} }} }} }}"""

VIEWER = "{ viewer { %s } }"
COSTLY = "repositories(first: 100) { nodes { issues(first: 100) { nodes { %s } } } }"
COMMENTS = "comments(first: 100) { nodes { id } }"
BAD = {
    "3,000 fields deep": VIEWER % ("organization { " * 3000 + "id" + " }" * 3000),
    "100,000 fields wide": VIEWER % ("id " * 100_000),
    "1,000 aliases": VIEWER % " ".join(f"a{n}: id" for n in range(1000)),
    "fragments that double 60 times": VIEWER % "...F0"
    + "".join(f"fragment F{n} on User {{ ...F{n + 1} ...F{n + 1} }}" for n in range(60))
    + "fragment F60 on User { id }",
    "a million nodes": VIEWER % COSTLY % COMMENTS,
    "a million nodes, in the longest query that is parsed": VIEWER % COSTLY % (COMMENTS * 1200),
}


def fill(site: Site, source: Path) -> None:
    """Each has a head of its own, a label, two statuses, a review and a request for another."""
    site.import_repository("r", source)
    reviewer, other = site.add_people(2, "r")
    commits = git("-C", source, "rev-list", "--first-parent", f"-{PULLS + 1}", "HEAD").split()
    branches = (f"{commit}:refs/heads/topic-{n}" for n, commit in enumerate(commits))
    git("-C", source, "push", "--quiet", site.git_url("r"), *branches)
    api = f"/repos/{LOGIN}/r"
    for n, commit in enumerate(commits[:PULLS]):
        new = {"title": f"Change {n}", "head": f"topic-{n}", "base": f"topic-{PULLS}"}
        number = site.api("POST", f"{api}/pulls", **new).json()["number"]
        site.api("POST", f"{api}/issues/{number}/labels", labels=["bug"])
        site.api("POST", f"{api}/pulls/{number}/requested_reviewers", reviewers=[other.login])
        for context in ("test", "lint"):
            site.api("POST", f"{api}/statuses/{commit}", state="success", context=context)
        site.http.post(
            f"{site.api_url}{api}/pulls/{number}/reviews",
            json={"event": "APPROVE"},
            headers={"Authorization": f"token {reviewer.token}"},
        ).raise_for_status()
    site.come_to_rest()


def ask(site: Site, query: str) -> dict:
    return site.http.post(f"{site.url}/api/graphql", json={"query": query}).json()


def cpu_for(site: Site, call: Callable[[], object]) -> float:
    before = site.cpu_seconds()
    for _ in range(CALLS):
        call()
    return (site.cpu_seconds() - before) / CALLS


def list_ratio(site: Site) -> float:
    calls = {
        "REST's list": lambda: site.api("GET", f"/repos/{LOGIN}/r/pulls?per_page={PULLS}"),
        "GraphQL's, with checks and reviews": lambda: ask(site, LIST),
    }
    found = ask(site, LIST)["data"]["repository"]["pullRequests"]["nodes"]
    if [pull["reviewDecision"] for pull in found] != ["APPROVED"] * PULLS:
        sys.exit("The list is not whole")
    rounds = [[cpu_for(site, call) for call in calls.values()] for _ in range(ROUNDS)]
    rest, graphql = map(statistics.median, zip(*rounds, strict=True))
    heading(f"{PULLS} pull requests", "the server's CPU, median", "÷ REST")
    for name, seconds in zip(calls, (rest, graphql), strict=True):
        row(name, shown(seconds), f"{seconds / rest:.2f}")
    return graphql / rest


def slowest_refusal(site: Site) -> float:
    """Each call has a comment of its own, so that no parse is reused."""
    heading("a query that is refused", "median", "as")
    medians = []
    for name, query in BAD.items():
        [error] = ask(site, query)["errors"]
        medians.append(statistics.median(seconds_for(ask, site, f"{query} #{n}") for n in range(9)))
        row(name, shown(medians[-1]), error["type"])
    return max(medians)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        source = project(Path(scratch) / "source.git")
        with forge_site(Path(scratch) / "site", FORGE_RATE_USER="off") as site:
            fill(site, source)
            ratio, refusal = list_ratio(site), slowest_refusal(site)
    with scoring() as score:
        score.judge("GraphQL ÷ REST", ratio, TIMES_REST)
        score.judge("the slowest refusal, in seconds,", refusal, REFUSAL_SECONDS)


if __name__ == "__main__":
    main()
