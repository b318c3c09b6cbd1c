"""Working through a source's lists, a page to a transaction."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from django.db.models import QuerySet

from repos.imports.github.client import PER_PAGE, Page, Unlisted
from repos.imports.github.intake import Intake
from repos.imports.github.records import Record
from repos.imports.models import Cause
from repos.imports.steps import Failure, Run
from repos.issues.models import Issue

# An edit moves no row in this order, and what is new comes last.
OLDEST_FIRST = {"sort": "created", "direction": "asc"}
MAX_PAGES = 50_000


@dataclass(frozen=True)
class Listing:
    """A list of the whole repository. `store` writes a page's rows within `intake.storing()`."""

    path: str
    noun: str
    store: Callable[[Intake, list[Record]], Iterator[None] | None]
    query: dict[str, str] = field(default_factory=dict)
    takes_since: bool = False

    def __call__(self, run: Run) -> Iterator[None]:
        intake = Intake(run)
        while address := run.job.cursor.get("next", self._start(intake)):
            pages, since = run.job.cursor.get("pages", 0), run.job.cursor.get("since", "")
            _require_an_end(pages, self.path)
            try:
                page = intake.client.page(address)
            except Unlisted as refusal:
                page = Page([], self._way_on(intake, refusal), 0)
                intake.next_cursor = {"restarted_at": since}
            if page.records and (last := page.records[-1].moment("created_at")):
                # Begun afresh, a list first repeats the old rows that were edited since.
                since = max(since, f"{last:%Y-%m-%dT%H:%M:%SZ}")
            run.report(f"Reading page {pages + 1:,} of the {self.noun}", pages, page.last_number)
            intake.next_cursor |= {"next": page.next, "pages": pages + 1, "since": since}
            yield from self.store(intake, page.records) or ()
            yield

    def _start(self, intake: Intake, **more: str) -> str:
        return intake.address(self.path, per_page=PER_PAGE, **self.query, **more)

    def _way_on(self, intake: Intake, refusal: Unlisted) -> str:
        """GitHub pages only so deep into a list, but begins it afresh from a date."""
        intake.client.record(intake.address())  # This fails if it is the repository that is gone.
        cursor = intake.run.job.cursor
        if self.takes_since and cursor.get("since", "") != cursor.get("restarted_at", ""):
            return self._start(intake, since=cursor["since"])
        which = "Further" if cursor else "The"
        intake.note(f"{which} {self.noun} are turned off or not listed: {refusal}")
        return ""


def for_each(
    intake: Intake,
    issues: QuerySet[Issue],
    path: str,
    store: Callable[[Issue, list[Record]], None],
) -> Iterator[None]:
    """Read a list that each of these has, such as `pulls/{}/reviews`."""
    run, issues = intake.run, issues.select_related("pull").order_by("number")
    total = run.job.cursor.get("done", 0) + _after(run, issues).count()
    while issue := _after(run, issues).first():
        first = intake.address(path.format(issue.number), per_page=PER_PAGE)
        cursor, done = run.job.cursor, run.job.cursor.get("done", 0)
        pages = cursor.get("pages", 0) if cursor.get("of") == issue.number else 0
        _require_an_end(pages, path.format(issue.number))
        run.report(f"Reading #{issue.number}", done, total)
        try:
            page = intake.client.page(cursor["next"] if cursor.get("of") == issue.number else first)
        except Unlisted as refusal:
            intake.client.record(intake.address())
            intake.note(f"#{issue.number} may be incomplete: {refusal}")
            page = Page([], "", 0)
        intake.next_cursor = (
            {"of": issue.number, "next": page.next, "pages": pages + 1}
            if page.next
            else {"after": issue.number, "done": done + 1}
        )
        store(issue, page.records)
        yield


def _require_an_end(pages: int, path: str) -> None:
    if pages >= MAX_PAGES:
        raise Failure(Cause.TOO_LARGE, f"The source's {path} go on past {MAX_PAGES:,} pages.")


def _after(run: Run, issues: QuerySet[Issue]) -> QuerySet[Issue]:
    return issues.filter(number__gt=run.job.cursor.get("after", 0))
