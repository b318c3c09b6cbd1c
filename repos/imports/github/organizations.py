"""Importing every repository of an organisation, or of a user."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from django.utils import timezone
from yarl import URL

from forge import outbound
from forge.accounts.callers import Caller
from forge.accounts.models import Owner, User
from forge.errors import Invalid, NotFound, Refusal
from repos.imports.actions import catch_up, map_authors, retry_import, start_import
from repos.imports.addresses import clean_url
from repos.imports.credentials import Credentials
from repos.imports.github.client import PER_PAGE, Client, Unlisted
from repos.imports.github.lists import OLDEST_FIRST
from repos.imports.github.records import Record
from repos.imports.models import Import, Kind, State
from repos.imports.steps import Failure, Wait

T = TypeVar("T")


@dataclass(frozen=True)
class Move:
    url: str  # Of the organisation at the source.
    credentials: Credentials
    owner: Owner
    caller: Caller
    users: dict[str, User]
    say: Callable[[str], None]
    catches_up: bool = False
    is_full: bool = False

    def repositories(self) -> dict[str, Record]:
        """By their names."""
        client, found = Client(self.url, self.credentials), dict[str, Record]()
        try:
            address = self._list_address(client)
            while address:
                page = self._patiently(client.page, address)
                found |= {record.line("name"): record for record in page.records}
                address = page.next
        except (Failure, outbound.CallFailed) as error:
            raise Refusal(f"cannot list the repositories of {self.url}. {error}") from None
        return found

    def begin(self, name: str, record: Record) -> Import:
        """Return its import, which is started or retried only where that is needed."""
        url = f"{self.url}/{name}"
        ours = Import.objects.filter(repository__owner=self.owner, repository__deleted_at=None)
        if job := ours.filter(url__lower__in=(url.lower(), f"{url.lower()}.git")).first():
            if self.users and job.state != State.RUNNING:
                job = map_authors(self.caller, job, self.users)
            is_archived_on_both = job.repository.archived_at and record.flag("archived")
            if job.state == State.DONE and self.catches_up and not is_archived_on_both:
                return catch_up(self.caller, job, token=self.credentials.token, full=self.is_full)
            if job.state != State.FAILED:
                return job
            return retry_import(self.caller, job, token=self.credentials.token)
        if self.owner.repositories.filter(name__lower=name.lower(), deleted_at=None).exists():
            raise Invalid("name", f"{self.owner} has another repository of this name. Rename it.")
        is_public = record.fields.get("private") is False and record.raw("visibility") != "internal"
        return start_import(
            self.caller,
            self.owner,
            name,
            url=url,
            is_private=not is_public,
            kind=Kind.GITHUB,
            token=self.credentials.token,
            options={"users": {name: user.login for name, user in self.users.items()}},
        )

    def _list_address(self, client: Client) -> str:
        name = URL(self.url).raw_name
        try:
            self._patiently(client.record, client.address(f"orgs/{name}"))
            path, query = f"orgs/{name}/repos", {"type": "all"}
        except Unlisted:
            path, query = f"users/{name}/repos", {"type": "owner"}
            # A user's private repositories are listed only as the token's own.
            me = self.credentials and self._patiently(client.record, client.address("user"))
            if isinstance(me, Record) and me.line("login").lower() == name.lower():
                path, query = "user/repos", {"affiliation": "owner"}
        return client.address(path, per_page=PER_PAGE, **query, **OLDEST_FIRST)

    def _patiently(self, call: Callable[[str], T], address: str) -> T:
        while True:
            try:
                return call(address)
            except Wait as wait:
                self.say(f"{wait} It ends at {wait.until:%H:%M:%S} UTC.")
                time.sleep(max(0, (wait.until - timezone.now()).total_seconds()))


def organization_url(text: str) -> str:
    url, pasted = clean_url(text)
    if pasted:
        raise Invalid("url", "Take the token out of the URL: others can read arguments.")
    parts = (source := URL(url)).raw_parts[1:]
    names = parts[1:2] if parts[:1] == ("orgs",) else parts
    if len(names) != 1 or not names[0]:
        raise Invalid("url", "Give an organisation's URL, such as https://github.com/acme.")
    return f"{source.origin()}/{names[0]}"


def importer_for(owner: Owner) -> User:
    """In whose name the imports run: the user, or the organisation's longest-standing owner."""
    active = User.objects.filter(is_active=True)
    owners = active.filter(memberships__organization=owner.pk, memberships__is_owner=True)
    if user := active.filter(pk=owner.pk).first() or owners.order_by("memberships__pk").first():
        return user
    raise NotFound(f"{owner} is suspended, or has no active owner.")
