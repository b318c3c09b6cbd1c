"""The counts of the report: how many of each kind the source has, and how many of them came."""

from collections import Counter
from typing import Any

from django.db.models import Q

from repos.comments.models import Reaction
from repos.imports import report
from repos.imports.baselines import digests_of
from repos.imports.github.intake import NOUNS, Intake, Kind
from repos.imports.github.posts import SUBJECTS
from repos.issues.models import Issue, Label, Milestone, SubIssue, TimelineEvent
from repos.pulls.models import ReviewRequest, Thread
from repos.releases.models import Asset, Release

MODELS: dict[str, Any] = {kind: subject.model for kind, subject in SUBJECTS.items()} | {
    Kind.LABEL: Label,
    Kind.MILESTONE: Milestone,
    Kind.EVENT: TimelineEvent,
    Kind.ASSET: Asset,
}
# Each round reads the whole of these lists.
WHOLE_LISTS = {Kind.LABEL: "labels", Kind.MILESTONE: "milestones", Kind.RELEASE: "releases"}
FROM_GRAPHQL = ("reactions", "resolved threads", "sub-issues", "pins")
REQUESTS = ("reviewers", "teams", "absent teams")
WAYS_FROM_REACTIONS = (
    "issue",
    "comment__issue",
    "review__pull__issue",
    "review_comment__thread__pull__issue",
    "commit_comment",
    "release",
)


def drop_unlisted(intake: Intake) -> None:
    """A label or a milestone that the source has deleted goes, unless it is used or was changed."""
    job = intake.run.job
    for kind, path in WHOLE_LISTS.items():
        listed = intake.rows.filter(kind=kind, round=job.round)
        is_whole = listed.count() >= job.learnt.get("counts", {}).get(path, 0)
        if job.learnt.get("rounds", {}).get(path) != job.round or not is_whole:
            continue
        for row in intake.rows.filter(kind=kind, round__lt=job.round):
            thing = MODELS[kind].objects.filter(pk=row.local_id).first()
            if not thing or listed.filter(local_id=thing.pk).exists():
                row.delete()
            elif (
                isinstance(thing, Release)
                or thing.issues.exists()
                or digests_of({name: getattr(thing, name) for name in row.said}) != row.said
            ):
                intake.leave(path, str(thing), "The source no longer lists it. It is kept here.")
            else:
                thing.delete()
                row.delete()


def count_all(intake: Intake) -> dict[str, tuple[int, int]]:
    """Call this outside any transaction, as it reads a row for each issue."""
    theirs, ours = Counter[str](), Counter[str]()
    repository, learnt = intake.repository, intake.run.job.learnt
    for kind, noun in NOUNS.items():
        rows = intake.rows.filter(kind=kind)
        theirs[noun] += rows.count()
        if kind == Kind.ATTACHMENT:
            ours[noun] = rows.exclude(local_id=0).count()
        elif kind != Kind.ISSUE:
            ours[noun] += rows.filter(local_id__in=MODELS[kind].objects.values("pk")).count()
    issues = intake.rows.filter(kind=Kind.ISSUE)
    pulls = Q(said__has_key="is_pull")
    for noun, rows, is_pull in (
        ("issues", issues.exclude(pulls), False),
        ("pull requests", issues.filter(pulls), True),
    ):
        here = Issue.objects.filter(repository=repository, is_pull=is_pull).values("pk")
        theirs[noun], ours[noun] = rows.count(), rows.filter(local_id__in=here).count()

    told = Counter[str]()
    for said in issues.values_list("said", flat=True).iterator():
        for noun in ("comments", "review comments", "resolved threads", "sub-issues"):
            told[noun] += said.get(noun, 0)
        told["review requests"] += sum(len(said.get(name, ())) for name in REQUESTS)
    reacted = intake.rows.filter(said__has_key="reactions").values_list("said", flat=True)
    told["reactions"] = sum(len(said["reactions"]) for said in reacted.iterator())
    told["pins"] = len(learnt.get("pins", ()))
    for noun, count in [*told.items(), *learnt.get("counts", {}).items()]:
        theirs[noun] = max(theirs[noun], count)

    of_pulls = Q(pull__issue__repository=repository)
    ours["review requests"] = ReviewRequest.objects.filter(of_pulls).count()
    ours["resolved threads"] = Thread.objects.filter(of_pulls).exclude(resolved_by=None).count()
    ours["sub-issues"] = SubIssue.objects.filter(parent__repository=repository).count()
    ours["pins"] = repository.pinned_issues.count()
    ours["reactions"] = sum(
        Reaction.objects.filter(Q((f"{way}__repository", repository))).count()
        for way in WAYS_FROM_REACTIONS
    )
    for noun in ("issues", "pull requests"):  # Some may have been deleted there since they came.
        if noun in learnt.get("counts", {}) and intake.run.job.round > 1:
            theirs[noun] = learnt["counts"][noun]
    unknown = () if learnt.get("has_details") else FROM_GRAPHQL
    return {noun: (theirs[noun], ours[noun]) for noun in theirs if noun not in unknown}


def store_counts(intake: Intake, counts: dict[str, tuple[int, int]]) -> None:
    for noun, (theirs, ours) in counts.items():
        report.tally(intake.run, noun, theirs=theirs, ours=ours)
