"""The steps of an import from GitHub, other than those that any import has."""

import re
from collections.abc import Iterator
from functools import partial

from repos.imports.github import settings, timelines
from repos.imports.github.about import describe
from repos.imports.github.comments import count_comments, lacking_comments, store_comments
from repos.imports.github.commit_comments import store_commit_comments
from repos.imports.github.counting import count_all, drop_unlisted, store_counts
from repos.imports.github.details import read_details
from repos.imports.github.intake import Intake
from repos.imports.github.issues import reserve_highest
from repos.imports.github.lists import (
    LAST_CHANGED_FIRST,
    OLDEST_FIRST,
    Listing,
    changed_issues,
    for_each,
)
from repos.imports.github.numbers import fill_gaps, store_listed, survey
from repos.imports.github.planning import store_labels, store_milestones
from repos.imports.github.posts import mark_others
from repos.imports.github.pulls import follow_branches, foreign_heads, store_pulls
from repos.imports.github.releases import mark_latest, missed_releases, store_releases
from repos.imports.github.reviews import store_review_comments, store_reviews
from repos.imports.history import fetch_refs
from repos.imports.steps import Run, Step

PULL_HEAD = re.compile(r"refs/pull/[1-9][0-9]{0,8}/head")
EVERY_STATE = {"state": "all", **OLDEST_FIRST}
ISSUES_AT_ONCE = 1000


def _fetch(run: Run) -> Iterator[None]:
    foreign = foreign_heads(Intake(run))
    fetch_refs(run, also=lambda name: bool(PULL_HEAD.fullmatch(name)) and name not in foreign)
    yield


def _missed_comments(run: Run) -> Iterator[None]:
    intake = Intake(run)
    return for_each(
        intake,
        lacking_comments(intake),
        "issues/{}/comments",
        lambda _issue, _number, records: store_comments(intake, records),
    )


def _reviews(run: Run) -> Iterator[None]:
    """GitHub has no list of a whole repository's reviews."""
    intake, pulls = Intake(run), run.repository.issues.filter(is_pull=True).values("pk")
    rows = changed_issues(intake).filter(local_id__in=pulls)
    return for_each(intake, rows, "pulls/{}/reviews", partial(store_reviews, intake))


def _finish(run: Run) -> Iterator[None]:
    intake, issues = Intake(run), run.repository.issues.order_by("number")
    # An import that an earlier version began holds the source's counts of comments until now.
    numbers = (issues.none() if run.job.can_catch_up else issues).values_list("number", flat=True)
    while some := list(numbers.filter(number__gt=run.job.cursor.get("after", 0))[:ISSUES_AT_ONCE]):
        with run.checkpoint(after=some[-1]):
            count_comments(issues.filter(number__range=(some[0], some[-1])))
        yield
    mark_latest(intake)
    with run.checkpoint():
        drop_unlisted(intake)
        reserve_highest(intake)  # The step that does so may have been skipped.
    counts = count_all(intake) if run.job.can_catch_up else {}
    with run.checkpoint() as repository:
        follow_branches(repository)
        store_counts(intake, counts)
    yield


def _listed(name: str, listing: Listing) -> Step:
    return Step(name, listing.noun.capitalize(), listing)


PULLS = Listing(
    "pulls",
    "pull requests",
    store_pulls,
    EVERY_STATE,
    newest_by="updated_at",
    newest_first=LAST_CHANGED_FIRST,
)
STEPS = (
    Step("source", "The source", survey),
    Step("description", "Description", describe),
    Step("history", "Branches and tags", _fetch),
    *settings.PEOPLE,
    _listed("labels", Listing("labels", "labels", store_labels)),
    _listed("milestones", Listing("milestones", "milestones", store_milestones, {"state": "all"})),
    _listed("pulls", PULLS),
    _listed("issues", Listing("issues", "issues", store_listed, EVERY_STATE, True)),
    Step("missed issues", "Missed issues", fill_gaps),
    _listed("comments", Listing("issues/comments", "comments", store_comments, OLDEST_FIRST, True)),
    Step("missed comments", "Missed comments", _missed_comments),
    Step("reviews", "Reviews", _reviews),
    _listed(
        "review comments",
        Listing("pulls/comments", "review comments", store_review_comments, OLDEST_FIRST, True),
    ),
    Step("details", "Reactions, hidden comments and links", read_details),
    Step("events", "Timelines", timelines.read_events),
    Step("missed events", "Missed timeline events", timelines.missed_events),
    _listed("commit comments", Listing("comments", "commit comments", store_commit_comments)),
    _listed("releases", Listing("releases", "releases", store_releases)),
    Step("missed releases", "Missed releases", missed_releases),
    Step("other reactions", "Reactions to releases and commit comments", mark_others),
)
LAST_STEP = Step("counts", "Counting", _finish)
