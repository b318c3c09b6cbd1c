"""The entries of timelines, other than comments and references from other issues."""

import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.db.models import Q

from forge.accounts.models import Team
from repos.imports import report
from repos.imports.github.commits import commits_among
from repos.imports.github.intake import Intake, Kind
from repos.imports.github.issues import INFERRED
from repos.imports.github.lists import Listing, changed_issues, for_each
from repos.imports.github.planning import label_name
from repos.imports.github.records import Record
from repos.imports.models import SourceRow
from repos.imports.steps import Run
from repos.issues.events import snapshot
from repos.issues.labels import DEFAULT_COLOUR
from repos.issues.models import MAX_TITLE_LENGTH, Issue, Label, LockReason, Reason, TimelineEvent
from repos.issues.texts import key_of

Entry = dict[str, Any]

# GitHub lists these, and shows them to nobody.
UNSHOWN = ("mentioned", "subscribed", "unsubscribed")
PLAIN = ("reopened", "pinned", "unpinned")
PLAIN_OF_PULLS = ("convert_to_draft", "ready_for_review", "added_to_merge_queue")
AT_ONCE = timedelta(seconds=5)


def store_events(intake: Intake, records: list[Record]) -> None:
    """The list is newest first."""
    pairs = [(record.child("issue").number("number"), record) for record in reversed(records)]
    if pairs:
        intake.next_cursor["oldest"] = pairs[0][1].dates["created_at"].isoformat()
    _store(intake, pairs)


LISTING = Listing("issues/events", "timeline events", store_events, newest_by="created_at")


def read_events(run: Run) -> Iterator[None]:
    yield from LISTING(run)
    with run.checkpoint():
        if run.job.cursor.get("may_be_cut") and (oldest := run.job.cursor.get("oldest")):
            run.job.learnt["events_cut_at"] = oldest


def missed_events(run: Run) -> Iterator[None]:
    """GitHub lists only so many. Each issue that is older than the last of them is asked."""
    intake = Intake(run)
    if oldest := run.job.learnt.get("events_cut_at"):
        older = run.repository.issues.filter(created_at__lte=oldest).values("pk")
        yield from for_each(
            intake,
            changed_issues(intake).filter(local_id__in=older),
            "issues/{}/events",
            lambda _, number, records: _store(intake, [(number, each) for each in records]),
        )
        with run.checkpoint():
            del run.job.learnt["events_cut_at"]
            report.withdraw(run, report.PARTS, LISTING.name)


def _store(intake: Intake, pairs: list[tuple[int, Record]]) -> None:
    numbers = {record.key(): number for number, record in pairs}
    records = intake.unseen([r for _, r in pairs if r.raw("event") not in UNSHOWN], Kind.EVENT)
    present = commits_among(intake.repository, (each.commit("commit_id") for each in records))
    with intake.storing():
        issues, rows = intake.issues(numbers.values()), []
        for record in records:
            kind, number = record.line("event")[:32], numbers[record.key()]
            if not (issue := issues.get(number)) or _is_implied(intake, issue, record):
                continue
            event = None
            if (entry := _entry(intake, issue, record, present)) is None:
                why = "Forge has no such entry, or the source says too little to show it."
                intake.leave("timeline events", f"Some or all of the type {kind}", why)
            else:
                if kind in ("closed", "merged"):
                    issue.timeline_events.filter(once=INFERRED, kind=kind).delete()
                entry = {"actor": intake.author(record.child("actor"))} | entry
                event = TimelineEvent.objects.create(
                    issue=issue, kind=kind, created_at=record.dates["created_at"], **entry
                )
            rows.append(intake.new_row(Kind.EVENT, record.key(), event.pk if event else 0))
        SourceRow.objects.bulk_create(rows)


def _is_implied(intake: Intake, issue: Issue, record: Record) -> bool:
    """GitHub lists a merge as a closing too. An early import has made its own entries."""
    kind, merged_at = record.raw("event"), issue.pull.merged_at if issue.is_pull else None
    if kind in ("closed", "merged") and not intake.run.job.can_catch_up:
        return True
    is_late = merged_at is not None and record.dates["created_at"] > merged_at - AT_ONCE
    return kind == "closed" and is_late


def _entry(intake: Intake, issue: Issue, record: Record, present: set[str]) -> Entry | None:
    commit, entry = record.commit("commit_id"), dict[str, Any]()
    if commit in present:
        entry = {"source_repository": intake.repository, "commit_id": commit}
    match record.raw("event"):
        case kind if kind in PLAIN:
            return {}
        case "closed":
            reason = record.choice("state_reason", Reason) or Reason.COMPLETED
            return entry | {"details": {"reason": reason}}
        case "referenced" if entry:
            once = f"from commit {commit}"
            is_repeat = issue.timeline_events.filter(once=once).exists()
            return entry | {"details": {"subject": ""}, "once": "" if is_repeat else once}
        case "labeled" | "unlabeled" if label_name(record.child("label")):
            return {"details": {"label": snapshot(_label(intake, record.child("label")))}}
        case "milestoned" | "demilestoned":
            return {"details": {"milestone": {"title": _title(record.child("milestone"), "title")}}}
        case "assigned" | "unassigned":
            return {
                "actor": intake.author(record.child("assigner") or record.child("actor")),
                "assignee": intake.author(record.child("assignee")),
            }
        case "renamed":
            return {"details": {end: _title(record.child("rename"), end) for end in ("from", "to")}}
        case "locked" | "unlocked":
            return {"details": {"reason": record.choice("lock_reason", LockReason) or ""}}
        case "sub_issue_added" | "sub_issue_removed":
            return _relative(intake, record.child("sub_issue"))
        case "parent_issue_added" | "parent_issue_removed":
            return _relative(intake, record.child("parent_issue"))
    return _entry_of_pull(intake, issue, record, entry) if issue.is_pull else None


def _entry_of_pull(intake: Intake, issue: Issue, record: Record, commit: Entry) -> Entry | None:
    match record.raw("event"):
        case kind if kind in PLAIN_OF_PULLS:
            return {}
        case "merged" if commit and issue.pull.merged_at:
            return commit | {"details": {"base": issue.pull.base_branch}}
        case "head_ref_deleted":
            return {"details": {"ref": issue.pull.head_branch}}
        case "pushed" | "head_ref_force_pushed" if record.commit("before") and record.commit(
            "after"
        ):
            return {"details": {end: record.commit(end) for end in ("before", "after")}}
        case "base_ref_changed" if record.child("base"):
            return {"details": {end: _title(record.child("base"), end) for end in ("from", "to")}}
        case "review_requested" | "review_request_removed":
            if reviewer := record.child("requested_reviewer"):
                return {"assignee": intake.author(reviewer)}
            its = Q(organization=intake.repository.owner_id)
            team = Team.objects.filter(
                its, slug=record.child("requested_team").line("slug")
            ).first()
            return {"details": {"team": snapshot(team)}} if team else None
        case "review_dismissed":
            told = record.child("dismissed_review")
            keys = intake.known(Kind.REVIEW, [told.key("review_id")]).values()
            review, state = issue.pull.reviews.filter(pk__in=keys).first(), told.raw("state")
            if review and state in ("approved", "changes_requested"):
                message = intake.body(told, "A dismissal", "dismissal_message")
                details = {"review_id": review.pk, "state": state, "message": message}
                return {"assignee": review.author, "details": details}
    return None


def _label(intake: Intake, record: Record) -> Label:
    """As it then was. It may have been deleted since."""
    name, colour = label_name(record), record.line("color").lower()
    label = intake.repository.labels.filter(key=key_of(name)).first()
    label = label or Label(pk=0, repository=intake.repository, name=name, key=key_of(name))
    label.colour = colour if re.fullmatch("[0-9a-f]{6}", colour) else DEFAULT_COLOUR
    return label


def _title(record: Record, field: str) -> str:
    return record.line(field)[:MAX_TITLE_LENGTH]


def _relative(intake: Intake, record: Record) -> Entry | None:
    number, home = record.number("number"), record.child("repository").line("full_name")
    if home != intake.run.job.learnt.get("full_name"):
        return None
    issue = intake.issues([number]).get(number)
    return {"source_repository": intake.repository, "source_issue": issue} if issue else None
