"""Issues, and the part of a pull request that is an issue."""

from collections.abc import Iterable
from typing import Any

from forge.accounts.models import User
from repos.imports import report
from repos.imports.github.intake import Intake, Kind, differences
from repos.imports.github.planning import label_ids, milestone_id
from repos.imports.github.records import Record
from repos.imports.models import SourceRow
from repos.issues.actions import count_open
from repos.issues.former_numbers import next_number
from repos.issues.models import MAX_TITLE_LENGTH, Issue, LockReason, Reason, State
from repos.issues.triage import MAX_ASSIGNEES
from repos.notifications import models as notifications

# Marks an entry that is made from an issue's own fields, until the source's timeline replaces it.
INFERRED = "inferred by an import"


def store_issues(intake: Intake, records: list[Record]) -> None:
    """This list has the pull requests too, and alone says who closed them."""
    intake.copy_attachments(records)
    with intake.storing():
        rows = intake.rows_of(Kind.ISSUE, (record.number("number") for record in records))
        for record in records:
            if not (number := record.number("number")):
                intake.note("An issue without a usable number is left out.")
                continue
            if not (row := rows.get(number)):
                if record.child("pull_request"):
                    why = "The source does not list it as a pull request, so it is now an issue."
                    intake.leave("pull requests", f"#{number}", why)
                issue, row = add_issue(intake, record)
                rows[number] = row
            elif found := intake.local(row, intake.repository.issues.all(), f"#{number}"):
                issue = found
                if not issue.is_pull:
                    update_issue(intake, row, issue, record)
            else:
                continue
            row.said["comments"], row.round = record.number("comments"), intake.run.job.round
            row.save()
            _note_closing(intake, issue, record)


def add_issue(intake: Intake, record: Record, *, is_pull: bool = False) -> tuple[Issue, SourceRow]:
    number = record.number("number")
    fields, (state, reason) = _fields(intake, record), _state(record, is_pull)
    issue = intake.repository.issues.create(
        number=_number_here(intake, number, is_pull),
        is_pull=is_pull,
        author=intake.author(record.child("user")),
        state=state,
        reason=reason,
        closed_at=record.closed_at,
        **fields,
        **record.dates,
    )
    if not issue.closed_at:
        count_open(issue, +1)
    row = intake.new_row(Kind.ISSUE, number, issue.pk, fields | {"state": (state, reason)})
    if "head" in record.fields or record.child("pull_request"):
        row.said["is_pull"] = True
    subscribe(issue, [issue.author], notifications.Reason.AUTHOR)
    _triage(intake, row, issue, record)
    row.save()
    if intake.run.job.round > 1:
        for kind in ("comments", "review comments"):
            report.withdraw(intake.run, kind, f"Those on #{number}")
    return issue, row


def update_issue(intake: Intake, row: SourceRow, issue: Issue, record: Record) -> bool:
    """Call this with the issue locked. Return whether it is now in the source's state."""
    what, state = f"#{row.source_id}", _state(record, issue.is_pull)
    is_merged = issue.is_pull and issue.pull.merged_at
    changes = intake.changes(row, what, {"state": state}, {"state": (issue.state, issue.reason)})
    if changes and not is_merged:
        if issue.state != state[0]:
            count_open(issue, -1 if record.closed_at else +1)
            issue.closed_by = None
        (issue.state, issue.reason), issue.closed_at = state, record.closed_at
        issue.save(update_fields=["state", "reason", "closed_at", "closed_by"])
    _triage(intake, row, issue, record)
    intake.update(row, issue, what, _fields(intake, record), record)
    return (issue.state, issue.reason) == state


def subscribe(issue: Issue, users: Iterable[User], reason: notifications.Reason) -> None:
    """Those who have an account hear of what happens to it from now on."""
    wanted = [
        notifications.Subscription(issue=issue, user=user, reason=reason)
        for user in users
        if not user.is_imported
    ]
    notifications.Subscription.objects.bulk_create(wanted, ignore_conflicts=True)


def _fields(intake: Intake, record: Record) -> dict[str, Any]:
    number, is_locked = record.number("number"), record.flag("locked")
    title = intake.cut(record.line("title"), MAX_TITLE_LENGTH, f"The title of #{number}")
    return {
        "title": title or "(no title)",
        "body": intake.body(record, f"The text of #{number}"),
        "is_locked": is_locked,
        "lock_reason": (is_locked and record.choice("active_lock_reason", LockReason)) or "",
        "milestone_id": milestone_id(intake, record.child("milestone")),
    }


def _state(record: Record, is_pull: bool) -> tuple[str, str]:
    reason = record.choice("state_reason", Reason)
    if not record.closed_at:
        return State.OPEN, Reason.REOPENED if reason == Reason.REOPENED else ""
    if is_pull and not record.moment("merged_at"):
        return State.CLOSED, Reason.NOT_PLANNED
    return State.CLOSED, reason if reason and reason != Reason.REOPENED else Reason.COMPLETED


def _number_here(intake: Intake, number: int, is_pull: bool) -> int:
    """If its own is taken, it gets one above the source's, so that it displaces no other."""
    repository = intake.repository
    if gap := intake.rows_of(Kind.GAP, [number]).get(number):
        repository.former_numbers.filter(pk=gap.local_id).delete()
        gap.delete()
    if not is_taken(intake, number):
        return number
    here = max(next_number(repository), intake.run.job.learnt.get("highest", 0) + 1)
    why = f"Its number was used here meanwhile, so it is #{here}."
    intake.leave("numbers", f"{'Pull request' if is_pull else 'Issue'} #{number}", why)
    return here


def is_taken(intake: Intake, number: int) -> bool:
    holders = (intake.repository.issues, intake.repository.former_numbers)
    return any(rows.filter(number=number).exists() for rows in holders)


def reserve(intake: Intake, number: int, asked_in_round: int) -> None:
    """Keep a number that is no issue's at the source from being given out here."""
    row = intake.rows_of(Kind.GAP, [number]).get(number) or intake.new_row(Kind.GAP, number, 0)
    if not is_taken(intake, number):
        row.local_id = intake.repository.former_numbers.create(number=number).pk
    row.round = asked_in_round
    row.save()


def reserve_highest(intake: Intake) -> None:
    highest = intake.run.job.learnt.get("highest", 0)
    if highest and not intake.rows.filter(kind__in=(Kind.ISSUE, Kind.GAP), source_id=highest):
        reserve(intake, highest, 0)


def _triage(intake: Intake, row: SourceRow, issue: Issue, record: Record) -> None:
    added, removed = differences(row.said, "labels", label_ids(intake, record.children("labels")))
    if added or removed:
        issue.labels.remove(*removed)
        issue.labels.add(*intake.repository.labels.filter(pk__in=added))
    if len(listed := record.children("assignees")) > MAX_ASSIGNEES:
        intake.note(f"#{issue.number} keeps only its first {MAX_ASSIGNEES} assignees.")
    names = [each.line("login") for each in listed[:MAX_ASSIGNEES] if each]
    come, gone = differences(row.said, "assignees", names)
    if come or gone:
        issue.assignees.remove(*map(intake.named, gone))
        issue.assignees.add(*map(intake.named, come))
        subscribe(issue, map(intake.named, come), notifications.Reason.ASSIGN)


def _note_closing(intake: Intake, issue: Issue, record: Record) -> None:
    if not issue.closed_at or issue.closed_by_id or not record.child("closed_by"):
        return
    issue.closed_by = actor = intake.author(record.child("closed_by"))
    issue.save(update_fields=["closed_by"])
    entry: dict[str, Any] = {"kind": "closed", "details": {"reason": issue.reason}}
    if issue.is_pull and (pull := issue.pull).merged_at:
        pull.merged_by = actor
        pull.save(update_fields=["merged_by"])
        if not pull.merge_commit:
            return
        entry = {
            "kind": "merged",
            "details": {"base": pull.base_branch},
            "source_repository": intake.repository,
            "commit_id": pull.merge_commit,
        }
    events = issue.timeline_events
    if not events.filter(kind=entry["kind"], created_at__gte=issue.closed_at).exists():
        entry |= {"actor": actor, "created_at": issue.closed_at}
        events.update_or_create(once=INFERRED, defaults=entry)
