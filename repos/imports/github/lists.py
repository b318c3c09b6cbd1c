"""Working through a source's lists, a page to a transaction.

A list that has been read to its end is next read only from the time at which that reading began.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

from django.db.models import QuerySet
from yarl import URL

from forge import outbound
from repos.imports.github.client import PER_PAGE, Overloaded, Page, Unlisted
from repos.imports.github.intake import Intake, Kind
from repos.imports.github.records import Record
from repos.imports.models import Cause, SourceRow
from repos.imports.report import PARTS
from repos.imports.steps import Failure, Run
from repos.issues.models import Issue

# An edit moves no row in this order, and what is new comes last.
OLDEST_FIRST = {"sort": "created", "direction": "asc"}
LAST_CHANGED_FIRST = {"sort": "updated", "direction": "desc"}
MAX_PAGES = 50_000
# Each divides the one before, so a smaller page can begin at the very same row.
SMALLER = {PER_PAGE: 50, 50: 25, 25: 5, 5: 1}
LARGER = {1: 5, 5: 25, 25: 50}
OVERLAP_SECONDS = 5  # A change may be listed a little later than it is dated.


@dataclass(frozen=True)
class Listing:
    """A list of the whole repository. `store` writes a page's rows within `intake.storing()`."""

    path: str
    noun: str
    store: Callable[[Intake, list[Record]], Iterator[None] | None]
    query: dict[str, str] = field(default_factory=dict)
    takes_since: bool = False
    # For a list that takes no `since`: the date by which it can be had newest first, and how.
    newest_by: str = ""
    newest_first: dict[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """In the report."""
        return f"The list of {self.noun}"

    def __call__(self, run: Run) -> Iterator[None]:
        intake, job = Intake(run), run.job
        while address := job.cursor.get("next", self._start(intake, self._read_until(run))):
            pages, since = job.cursor.get("pages", 0), job.cursor.get("since", "")
            _require_an_end(pages, self.path)
            try:
                page = read_page(intake, address)
                is_full = str(len(page.records)) == URL(address).query.get("per_page")
                intake.next_cursor["may_be_cut"] = is_full and not page.next
            except Unlisted as refusal:
                page = Page([], self._way_on(intake, refusal), 0)
                intake.next_cursor = {"restarted_at": since, "may_be_cut": bool(pages)}
            if page.records and (last := page.records[-1].moment("created_at")):
                # Begun afresh, a list first repeats the old rows that were edited since.
                since = max(since, _stamp(last))
            if self.newest_by and (until := self._read_until(run)):
                new = [each for each in page.records if each.raw(self.newest_by) >= until]
                if len(new) < len(page.records):
                    page, intake.next_cursor["may_be_cut"] = Page(new, "", 0, page.read_at), False
            if not pages and page.read_at:
                began = datetime.fromtimestamp(page.read_at - OVERLAP_SECONDS, UTC)
                intake.next_cursor["began"] = _stamp(began)
            run.report(f"Reading page {pages + 1:,} of the {self.noun}", pages, page.last_number)
            intake.next_cursor |= {"next": page.next, "pages": pages + 1, "since": since}
            yield from self.store(intake, page.records) or ()
            yield
        if began_at := job.cursor.get("began"):
            with run.checkpoint():
                job.learnt.setdefault("since", {})[self.path] = began_at
                job.learnt.setdefault("rounds", {})[self.path] = job.round

    def _read_until(self, run: Run) -> str:
        return str(run.job.learnt.get("since", {}).get(self.path, ""))

    def _start(self, intake: Intake, since: str) -> str:
        more = {"since": since} if self.takes_since else self.newest_first
        query = self.query | more if since else self.query
        return intake.address(self.path, per_page=PER_PAGE, **query)

    def _way_on(self, intake: Intake, refusal: Unlisted) -> str:
        """GitHub pages only so deep into a list, but begins it afresh from a date."""
        intake.client.record(intake.address())  # This fails if it is the repository that is gone.
        run, cursor = intake.run, intake.run.job.cursor
        if self.takes_since and cursor.get("since", "") != cursor.get("restarted_at", ""):
            return self._start(intake, max(cursor["since"], self._read_until(run)))
        why = (
            f"{'Further' if cursor else 'The'} {self.noun} are turned off or not listed: {refusal}"
        )
        with run.checkpoint():
            intake.leave(PARTS, self.name, why)
        return ""


def read_page(intake: Intake, address: str) -> Page:
    """Ask for ever less where the source fails, and for more again once past that place."""
    has_shrunk = intake.run.job.cursor.get("has_shrunk", False)
    if has_shrunk:
        address = _resized(address, LARGER) or address
    while True:
        try:
            page = intake.client.page(address)
        except (Overloaded, outbound.TimedOut, outbound.ReplyTooLarge):
            if not (address := _resized(address, SMALLER)):
                raise
            has_shrunk = True
        else:
            intake.next_cursor = {"has_shrunk": has_shrunk}
            return page


def _resized(address: str, sizes: dict[int, int]) -> str:
    """A page of the next size that begins at the same row, if there is one."""
    url = URL(address, encoded=True)
    try:
        size, number = int(url.query["per_page"]), int(url.query.get("page", 1))
        before, left_over = divmod((number - 1) * size, sizes[size])
    except (KeyError, ValueError):
        return ""
    return "" if left_over else url.update_query(per_page=sizes[size], page=before + 1).raw_path_qs


def changed_issues(intake: Intake) -> QuerySet[SourceRow]:
    """Those that the source has listed since the present step last got to its end."""
    job = intake.run.job
    rows = intake.rows.filter(
        kind=Kind.ISSUE, round__gt=job.learnt.get("steps", {}).get(job.step, 0)
    )
    return rows.order_by("source_id")


def mark_done(run: Run) -> None:
    with run.checkpoint():
        run.job.learnt.setdefault("steps", {})[run.job.step] = run.job.round


def for_each(
    intake: Intake,
    rows: QuerySet[SourceRow],
    path: str,
    store: Callable[[Issue, int, list[Record]], None],
) -> Iterator[None]:
    """Read a list that each of these issues has, such as `pulls/{}/reviews`."""
    run = intake.run
    total = run.job.cursor.get("done", 0) + _after(run, rows).count()
    while row := _after(run, rows).first():
        number, cursor, done = row.source_id, run.job.cursor, run.job.cursor.get("done", 0)
        first = intake.address(path.format(number), per_page=PER_PAGE)
        pages = cursor.get("pages", 0) if cursor.get("of") == number else 0
        _require_an_end(pages, path.format(number))
        run.report(f"Reading #{number}", done, total)
        if not (issue := intake.issues([number]).get(number)):
            with run.checkpoint(after=number, done=done + 1):
                continue
        try:
            page = read_page(intake, cursor["next"] if cursor.get("of") == number else first)
        except Unlisted as refusal:
            intake.client.record(intake.address())
            intake.note(f"#{number} may be incomplete: {refusal}")
            page, intake.next_cursor = Page([], "", 0), {}
        intake.next_cursor |= (
            {"of": number, "next": page.next, "pages": pages + 1}
            if page.next
            else {"after": number, "done": done + 1, "has_shrunk": False}
        )
        store(issue, number, page.records)
        yield
    mark_done(run)


def _stamp(moment: datetime) -> str:
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"


def _require_an_end(pages: int, path: str) -> None:
    if pages >= MAX_PAGES:
        raise Failure(Cause.TOO_LARGE, f"The source's {path} go on past {MAX_PAGES:,} pages.")


def _after(run: Run, rows: QuerySet[SourceRow]) -> QuerySet[SourceRow]:
    return rows.filter(source_id__gt=run.job.cursor.get("after", 0))
