"""Reading a source's settings, most of which only an administrator's token may see."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

from repos.imports.github.client import PER_PAGE
from repos.imports.github.graphql import ask_repository
from repos.imports.github.intake import Intake
from repos.imports.github.records import Record
from repos.imports.models import Cause
from repos.imports.steps import Failure, Run, Trouble

MAX_PAGES = 100
PER_COUNTED_PAGE = 30  # GitHub lists no more variables at once.
MAX_RETRIES = 2


class Unreadable(Exception):
    """The source does not tell. That goes into the report, and nothing here is removed for it."""


def segment(name: str) -> str:
    return quote(name, safe="")


def remember_about(run: Run, record: Record) -> None:
    """Keep what later steps need of the repository's record, which saves each of them a call."""
    owner = record.child("owner")
    run.job.learnt["about"] = {
        "archived": record.flag("archived"),
        "has_wiki": record.flag("has_wiki"),
        "organization": owner.line("login") if owner.raw("type") == "Organization" else "",
    }


class Reader:
    def __init__(self, run: Run) -> None:
        self.run, self.intake = run, Intake(run)
        self.client = self.intake.client

    @property
    def about(self) -> Record:
        if "about" not in self.run.job.learnt:
            remember_about(self.run, self.client.record(self.intake.address()))
        return Record(self.run.job.learnt["about"])

    def record(self, path: str, **query: str | int) -> Record:
        with self.asking():
            return self.client.record(self.intake.address(path, **query))

    def rows(self, path: str, **query: str) -> list[Record]:
        return self.rows_at(self.intake.address(path, per_page=PER_PAGE, **query))

    def rows_at(self, address: str) -> list[Record]:
        found: list[Record] = []
        for _ in range(MAX_PAGES):
            with self.asking():
                page = self.client.page(address)
            found += page.records
            if not (address := page.next):
                return found
        raise Unreadable(f"The source's list goes on past {MAX_PAGES} pages.")

    def counted(self, path: str, field: str) -> list[Record]:
        """For a list that comes within an object, beside its `total_count`."""
        found: list[Record] = []
        for number in range(1, MAX_PAGES + 1):
            page = self.record(path, per_page=PER_COUNTED_PAGE, page=number)
            found += (rows := page.children(field))
            if field in page.fields and len(found) >= page.number("total_count"):
                return found
            if not rows:
                break
        raise Unreadable(f"The source's list of {field.replace('_', ' ')} ends too soon.")

    def query(self, fields: str, declared: str, **variables: Any) -> Record:
        if not self.run.credentials:
            raise Unreadable("The source tells these only to a token that administers it.")
        with self.asking():
            return ask_repository(self.intake, fields, declared, **variables)

    @contextmanager
    def asking(self) -> Iterator[None]:
        """A source that is down is tried again first. A rate limit is waited for as ever."""
        try:
            yield
        except Failure as failure:
            may_pass = isinstance(failure, Trouble) and failure.cause != Cause.SOURCE
            if may_pass and self.run.job.failures < MAX_RETRIES:
                raise
            raise Unreadable(str(failure)) from failure
