"""The one repository to which a token may be limited.

The platform knows it only by its id. The app that keeps repositories says, in a `token_limits`
module of its own, which of them a user can read.
"""

from collections.abc import Iterable
from typing import Protocol

from django.utils.module_loading import autodiscover_modules

from forge.accounts.models import Token, User
from forge.errors import Invalid


class Repositories(Protocol):
    def id_of(self, reader: User, full_name: str) -> int | None: ...

    def names_of(self, reader: User, ids: Iterable[int]) -> dict[int, str]: ...


_registered: list[Repositories] = []


def register(repositories: Repositories) -> None:
    _registered.append(repositories)


def repository_id_for(reader: User, typed: str) -> int | None:
    """Resolve OWNER/REPO. One that is hidden gets the same answer as one that does not exist."""
    typed = typed.strip()
    if not typed:
        return None
    if typed.isprintable() and (found := _repositories().id_of(reader, typed.strip("/"))):
        return found
    raise Invalid("repository", f"{reader} can see no repository {typed!r}. Give it as OWNER/REPO.")


def with_repository_names(reader: User, tokens: Iterable[Token]) -> list[tuple[Token, str | None]]:
    tokens = list(tokens)
    names = _repositories().names_of(reader, {t.repository_id for t in tokens if t.repository_id})
    return [(token, names.get(token.repository_id or 0)) for token in tokens]


def _repositories() -> Repositories:
    if not _registered:
        autodiscover_modules("token_limits")
    return _registered[0]
