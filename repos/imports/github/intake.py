"""What the code that stores a page of rows has to work with."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from datetime import timedelta
from functools import partial
from typing import Any, TypeAlias, TypeVar

from django.db.models import Model, QuerySet
from yarl import URL

from forge.accounts.imported_authors import imported_author_for
from forge.accounts.models import GHOST, IMPORTED_MARK, User
from forge.accounts.names import current_login
from forge.storage.room import require_room
from repos.imports import report
from repos.imports.baselines import DELETED_HERE, Fields, digests_of, merged
from repos.imports.github.attachments import Attachments
from repos.imports.github.client import Client
from repos.imports.github.mentions import rewrite_mentions
from repos.imports.github.records import Record
from repos.imports.github.renumbering import rewrite_numbers
from repos.imports.github.users import NAME
from repos.imports.models import Cause, SourceRow
from repos.imports.steps import Failure, Run
from repos.issues.models import MAX_BODY_LENGTH, Issue, Post
from repos.repositories.models import Repository

M = TypeVar("M", bound=Model)
T = TypeVar("T")
Kind: TypeAlias = SourceRow.Kind

CLOCKS_DIFFER_BY = timedelta(minutes=10)
# What the report calls them.
NOUNS: dict[str, str] = {
    Kind.LABEL: "labels",
    Kind.MILESTONE: "milestones",
    Kind.ISSUE: "issues",
    Kind.COMMENT: "comments",
    Kind.REVIEW: "reviews",
    Kind.REVIEW_COMMENT: "review comments",
    Kind.UNPLACED: "review comments",
    Kind.COMMIT_COMMENT: "commit comments",
    Kind.EVENT: "timeline events",
    Kind.RELEASE: "releases",
    Kind.ASSET: "release assets",
    Kind.ATTACHMENT: "attachments",
}


class Intake:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.repository = run.repository
        self.note = run.note
        self.leave = partial(report.leave, run)
        self.attachments = Attachments(run)
        self.client = Client(run.job.url, run.credentials, run.job.learnt.setdefault("api", {}))
        self.next_cursor: dict[str, Any] = {}
        self._authors: dict[str, User] = {}

    def address(self, path: str = "", **query: str | int) -> str:
        """Of the source's repository in its API, or of something in it."""
        parts = URL(self.run.job.url.removesuffix(".git")).raw_parts[1:]
        if len(parts) != 2:
            raise Failure(
                Cause.NOT_FOUND,
                "The URL of a project on GitHub ends in /OWNER/NAME. Import this one as plain git.",
            )
        return self.client.address("/".join(filter(None, ("repos", *parts, path))), **query)

    def storing(self) -> AbstractContextManager[Repository]:
        """The transaction for a page's rows, which also moves the cursor past that page."""
        require_room()
        return self.run.checkpoint(**self.next_cursor)

    def is_new(self, record: Record, field: str) -> bool:
        """Whether it may have come about after the source's refs were fetched."""
        moment = record.moment(field)
        return moment is not None and moment > self.run.job.created_at - CLOCKS_DIFFER_BY

    def author(self, record: Record) -> User:
        name = record.line("login")
        if (key := name.lower()) not in self._authors:
            login = self.run.job.options.get("users", {}).get(key.removesuffix(IMPORTED_MARK))
            name = name.removesuffix(IMPORTED_MARK)  # Another Forge marks imported authors so.
            if name and not NAME.fullmatch(name):
                self.note(f"The author {name[:100]} has no usable name, and is shown as {GHOST}.")
                name = ""
            account = (
                User.objects.filter(login__lower=current_login(login)).first() if login else None
            )
            self._authors[key] = account or imported_author_for(name or GHOST)
        return self._authors[key]

    def named(self, name: str) -> User:
        return self.author(Record({"login": name}))

    def login_of(self, name: str) -> str | None:
        """Here, of a name at the source that is mapped."""
        if name.lower() not in self.run.job.options.get("users", {}):
            return None
        return None if (user := self.named(name)).is_imported else user.login

    def copy_attachments(self, records: Iterable[Record], field: str = "body") -> None:
        """Call this before the transaction that stores their texts."""
        for record in records:
            if self.attachments.link.search(text := record.text(field)):
                who = record.child("user") or record.child("author") or record.child("creator")
                self.attachments.copy(text, self.author(who))

    def body(self, record: Record, what: str, field: str = "body") -> str:
        return self.cut(self.text(record, what, field), MAX_BODY_LENGTH, what)

    def text(self, record: Record, what: str, field: str = "body") -> str:
        if "\0" in record.raw(field):
            self.note(f"{what} held a NUL character, which is replaced.")
        text = self.attachments.rewritten(record.text(field))
        if not text.strip():
            return ""
        # What is past any limit is about to be cut, and is not worth rendering.
        head, rest = text[: 2 * MAX_BODY_LENGTH], text[2 * MAX_BODY_LENGTH :]
        if self.run.job.round > 1:
            head = rewrite_numbers(head, self._displaced)
        return rewrite_mentions(head, self.login_of) + rest

    def _displaced(self, numbers: set[int]) -> dict[int, int | None]:
        came = {theirs: issue.number for theirs, issue in self.issues(numbers).items()}
        taken = self.repository.issues.filter(number__in=numbers).values_list("number", flat=True)
        return {n: came.get(n) for n in {*taken, *came} if came.get(n) != n}

    def cut(self, text: str, limit: int, what: str) -> str:
        if len(text) > limit:
            self.note(f"{what} is cut from {len(text):,} to {limit:,} characters.")
        return text[:limit]

    def issues(self, numbers: Iterable[int]) -> dict[int, Issue]:
        """By their numbers at the source."""
        keys = self.known(Kind.ISSUE, numbers)
        here = self.repository.issues.select_related("pull").defer("body").in_bulk(keys.values())
        return {number: here[key] for number, key in keys.items() if key in here}

    @property
    def rows(self) -> QuerySet[SourceRow]:
        return SourceRow.objects.filter(job=self.run.job)

    def rows_of(self, kind: Kind, ids: Iterable[int]) -> dict[int, SourceRow]:
        return {row.source_id: row for row in self.rows.filter(kind=kind, source_id__in=set(ids))}

    def known(self, kind: Kind, ids: Iterable[int]) -> dict[int, int]:
        rows = self.rows.filter(kind=kind, source_id__in=set(ids))
        return dict(rows.values_list("source_id", "local_id"))

    def unseen(self, records: list[Record], *kinds: Kind) -> list[Record]:
        """Pages shift while people write at the source, so a row may be listed twice."""
        by_id = {record.key(): record for record in records}
        if by_id.pop(0, None) is not None:
            self.note("A comment or a review without a usable id is left out.")
        seen = {key for kind in kinds for key in self.known(kind, by_id)}
        return [record for key, record in by_id.items() if key not in seen]

    def seen(self, records: list[Record], kind: Kind) -> list[tuple[SourceRow, Record]]:
        by_id = {record.key(): record for record in records}
        return [(row, by_id[key]) for key, row in self.rows_of(kind, by_id).items()]

    def new_row(
        self,
        kind: Kind,
        source_id: int,
        local_id: int,
        fields: Fields | None = None,
        parent: int = 0,
    ) -> SourceRow:
        """It is not saved yet."""
        return SourceRow(
            job=self.run.job,
            kind=kind,
            source_id=source_id,
            local_id=local_id,
            parent=parent,
            round=self.run.job.round,
            said=digests_of(fields or {}),
        )

    def local(self, row: SourceRow, things: QuerySet[M], what: str) -> M | None:
        """Lock what a row has become. The report tells of one that is no longer here."""
        found = things.select_for_update(no_key=True, of=("self",)).filter(pk=row.local_id).first()
        if found is None:
            self.leave(NOUNS[row.kind], what, DELETED_HERE)
            self.rows.filter(pk=row.pk).update(round=self.run.job.round)
        return found

    def changes(self, row: SourceRow, what: str, theirs: Fields, ours: Fields) -> Fields:
        """The fields that only the source has changed. The row is left for the caller to save."""
        noun = "pull requests" if row.said.get("is_pull") else NOUNS[row.kind]
        changes = merged(self.run, noun, what, row.said, theirs, ours)
        row.said |= digests_of(theirs)
        return changes

    def update(
        self, row: SourceRow, thing: Model, what: str, theirs: Fields, record: Record
    ) -> Fields:
        """Write those fields to a thing that is locked, and return them."""
        changes = self.changes(row, what, theirs, {name: getattr(thing, name) for name in theirs})
        values = dict(changes)
        if isinstance(thing, Post) and "body" in changes:
            values["version"] = thing.version + 1  # An edit that is under way here is then stale.
        before, moment = getattr(thing, "updated_at", None), record.moment("updated_at")
        if before and moment and moment > before:
            values["updated_at"] = moment
        for name, value in values.items():
            setattr(thing, name, value)
        thing.save(update_fields=list(values))
        row.round = self.run.job.round
        row.save()
        return changes


def differences(said: dict[str, Any], name: str, now: Iterable[T]) -> tuple[list[T], list[T]]:
    """What the source has added to a set, and taken from it. `said` then holds the new set."""
    before, members = said.pop(name, []), list(dict.fromkeys(now))
    if members:
        said[name] = members
    old, new = set(before), set(members)
    return [each for each in members if each not in old], [e for e in before if e not in new]
