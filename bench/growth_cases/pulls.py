"""Many pull requests, and one with a long review."""

import random
from functools import partial

from made_up import add_commits, small_commits
from sites import LOGIN

from growth_cases.case import PART, RUNS, WHOLE, Case, Figures, Time, usual

MANY_PULLS = """
from forge.accounts.callers import Caller
from repos.pulls.actions import open_pull
from repos.repositories.models import Repository
repository = Repository.objects.get(name="{name}")
for n in range({count}):
    open_pull(Caller(repository.owner.user), repository, title="Pull", base="main", head=f"t{{n}}")
"""
# Rows alone, in the order of a review: each push, and then the threads on it. A third are resolved.
LONG_REVIEW = """
from django.db import transaction
from django.utils import timezone
from repos.pulls.models import PullRequest
pull = PullRequest.objects.get(issue__repository__name="{name}")
heads, count, user = {heads}, {threads}, pull.issue.author
with transaction.atomic():
    pull.versions.update(number=len(heads))
    for number, head in enumerate(heads):
        if head != pull.head_sha:
            pull.versions.create(number=number + 1, head_sha=head, base_sha="{base}", pusher=user)
        if number:
            details = dict(before=heads[number - 1], after=head)
            pull.issue.timeline_events.create(kind="pushed", actor=user, details=details)
        review = pull.reviews.create(author=user, commit_id=head, base_branch="main",
                                     state="COMMENTED", submitted_at=timezone.now())
        for n in range(number, count, len(heads)):
            thread = pull.threads.create(
                path=b"%d/%d.py" % divmod(n * 6, 100), base_id="{base}", commit_id=head, line=20,
                diff_hunk="@@ -20,1 +20,1 @@\\n-old = 20\\n+new = 20",
                resolved_by=None if n % 3 else user)
            thread.comments.create(review=review, author=user, body=f"Why is *this* {{n}}?")
"""
THREADS = """query($name: String!) { repository(owner: "%s", name: $name) { pullRequest(number: 1) {
  reviewThreads(first: 100) { nodes { path line isOutdated isResolved
    comments(first: 10) { nodes { body position originalPosition author { login } } } } } } } }"""


def pulls(case: Case, tenths: int) -> Figures:
    [tip] = add_commits(case.work, "main", [{"README.md": "# Pulls"}])
    for number in range(count := 100 * tenths):
        small_commits(case.work, f"t{number}", 1, tip)
    case.push("--all")
    case.site.command("shell", "-v0", "-c", MANY_PULLS.format(name=case.name, count=count))
    case.site.come_to_rest(1)
    yield Time("their list", case.page("/pulls"), PART)
    yield Time("one of them", case.page("/pull/1"), PART)
    yield Time("the API's list", case.api("/pulls"), PART)
    yield Time("CPU for a push to their base", case.small_push(tip), PART)
    merges = (f"/repos{case.home}/pulls/{number + 1}/merge" for number in range(RUNS))
    yield Time("a merge", usual(lambda: case.site.merge(next(merges))), PART)


def long_review(case: Case, tenths: int) -> Figures:
    """Each version moves the lines of some files that have threads."""

    def text(number: int, word: str, above: int = 0) -> str:
        lines = (f"{word if line == 20 else 'same'}_{number} = {line}" for line in range(1, 31))
        return "# Moved\n" * above + "\n".join(lines)

    names = [f"{n // 100}/{n % 100}.py" for n in range(300 * tenths)]
    chance, versions, threads = random.Random(1), 20 * tenths, 50 * tenths
    old, new = ({name: text(n, word) for n, name in enumerate(names)} for word in ("old", "new"))
    later = (
        {names[n]: text(n, "new", 1 + version % 5) for n in chance.sample(range(len(names)), 10)}
        for version in range(versions)
    )
    [base] = add_commits(case.work, "main", [old])
    *heads, last = add_commits(case.work, "topic", [new, *later], base)
    case.push("main", f"{heads[-1]}:refs/heads/topic")
    site, api = case.site, f"/repos{case.home}/pulls"
    site.api("POST", api, title="Long", base="main", head="topic")
    script = LONG_REVIEW.format(name=case.name, heads=heads, threads=threads, base=base)
    site.command("shell", "-v0", "-c", script)
    site.come_to_rest(1)

    def in_graphql() -> None:
        asked = {"query": THREADS % LOGIN, "variables": {"name": case.name}}
        answer = site.http.post(f"{site.url}/api/graphql", json=asked).json()
        assert "errors" not in answer, answer["errors"]

    conversation = partial(site.view, f"{case.home}/pull/1?wait")
    yield Time("CPU for the first view of its conversation", case.cpu(conversation), WHOLE * 2)
    views = {
        "its conversation": conversation,
        "its files": partial(site.view, f"{case.home}/pull/1/files"),
        "the API's threads": partial(site.api, "GET", f"{api}/1/threads?per_page=100"),
        "the API's comments": partial(site.api, "GET", f"{api}/1/comments?per_page=100"),
        "GraphQL's threads": in_graphql,
    }
    for what, view in views.items():
        view()
        yield Time(f"CPU for {what}", case.cpu(view, RUNS), WHOLE, 1)
    case.push(f"{last}:refs/heads/topic")
    yield Time("CPU for its conversation after a push", case.cpu(conversation), WHOLE)
