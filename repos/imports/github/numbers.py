"""Accounts for each of the source's numbers, so that no issue is missed and no number reused."""

from collections.abc import Iterator
from contextlib import suppress

from yarl import URL

from repos.imports import report
from repos.imports.github.client import Overloaded, Unlisted
from repos.imports.github.intake import Intake, Kind
from repos.imports.github.issues import reserve, reserve_highest, store_issues
from repos.imports.github.pulls import store_pulls
from repos.imports.github.records import MAX_NUMBER, Record
from repos.imports.github.totals import ask_totals
from repos.imports.models import Cause
from repos.imports.steps import Failure, Run

MAX_ASKED = 2000  # In one round. Each is a call.
LOOK_AHEAD = 3  # The number of an issue that was moved out of sight answers like a free one.


def survey(run: Run) -> Iterator[None]:
    """What REST says is stored first, as the import may be told to go on without the rest."""
    intake, learnt = Intake(run), run.job.learnt
    try:
        about = intake.client.record(intake.address())
    except Unlisted as refusal:
        advice = "Check the URL, and give a token that may read the repository."
        raise Failure(Cause.NOT_FOUND, f"{refusal} {advice}") from None
    if learnt.get("source_id", about.key()) != about.key():
        raise Failure(Cause.SOURCE, "Another repository is now at this URL. Import it afresh.")
    newest = []
    with suppress(Unlisted, Overloaded):
        query = {"state": "all", "sort": "created", "direction": "desc"}
        newest = intake.client.page(intake.address("issues", per_page=1, **query)).records
    with run.checkpoint():
        learnt |= {
            "source_id": about.key(),
            "full_name": about.line("full_name"),
            "api_url": about.line("url"),
            "is_private": about.flag("private"),
            "has_discussions": about.flag("has_discussions"),
            "highest": max([learnt.get("highest", 0), *(e.number("number") for e in newest)]),
            "counts": {},
            "pins": {},
        }
        with suppress(ValueError):
            learnt["origin"] = str(URL(about.line("html_url")).origin())
    # While catching up, the repository is open, and each comment is seen as soon as it has come.
    ask_totals(intake, is_needed=run.job.is_catching_up)
    yield


def store_listed(intake: Intake, records: list[Record]) -> None:
    """A pull request that was opened since their own list was read is asked for by itself."""
    numbers = {record.number("number") for record in records if record.child("pull_request")}
    cursor, intake.next_cursor = intake.next_cursor, {}
    for number in sorted(numbers - intake.known(Kind.ISSUE, numbers).keys() - {0}):
        with suppress(Unlisted):
            store_pulls(intake, [intake.client.record(intake.address(f"pulls/{number}"))])
    intake.next_cursor = cursor
    store_issues(intake, records)


def fill_gaps(run: Run) -> Iterator[None]:
    """A deletion shifts the source's pages past an issue, and a list may end early."""
    intake, job = Intake(run), run.job
    rows = intake.rows.filter(kind__in=(Kind.ISSUE, Kind.GAP), round__gt=0)
    known = set(rows.values_list("source_id", flat=True))
    highest = max(job.learnt.get("highest", 0), job.cursor.get("highest", 0), *known)
    for number in _unknown(known, job.cursor.get("after", 0)):
        asked = job.cursor.get("asked", 0)
        if number > highest + LOOK_AHEAD or asked >= MAX_ASKED:
            break
        run.report(f"Asking for #{number}")
        answer = _ask_for(intake, number)
        if answer is None:
            break
        if isinstance(answer, Record):
            store_listed(intake, [answer])
        if answer:
            highest = max(highest, number)
        with run.checkpoint(after=number, asked=asked + 1, highest=highest):
            if number <= highest and not isinstance(answer, Record):
                reserve(intake, number, job.round)
        yield
    with run.checkpoint():
        job.learnt["highest"] = highest
        reserve_highest(intake)
        if job.cursor.get("asked", 0) >= MAX_ASKED:
            why = f"Those above {job.cursor['after']} were not asked for one by one. Catch up."
            intake.leave(report.PARTS, "Numbers that no list has", why)


def _unknown(known: set[int], after: int) -> Iterator[int]:
    return (n for n in range(after + 1, MAX_NUMBER + 1) if n not in known)


def _ask_for(intake: Intake, number: int) -> Record | bool | None:
    """Its issue, or else whether it is known to have been used. None if issues are off."""
    try:
        record = intake.client.record(intake.address(f"issues/{number}"))
    except Unlisted as refusal:
        return None if "are disabled" in str(refusal) else refusal.status == 410
    home = record.line("repository_url").lower()
    is_here = home == intake.run.job.learnt.get("api_url", home).lower()
    return record if is_here and record.number("number") == number else True
