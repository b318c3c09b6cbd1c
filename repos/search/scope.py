"""The repositories that a search looks in."""

from django.db.models import Q, QuerySet

from forge.accounts.callers import Caller
from forge.accounts.names import find_owner
from forge.errors import Invalid, NotFound
from repos.repositories.access import readable_by, repository_for
from repos.repositories.models import Repository
from repos.search.terms import Query

SCOPES = ("repo", "org", "user", "owner")


def repositories_in(query: Query, caller: Caller) -> QuerySet[Repository]:
    def named(value: str) -> Q:
        owner, slash, name = value.partition("/")
        if not slash:
            raise Invalid("q", "Name a repository with its owner, as repo:OWNER/NAME.")
        try:
            return Q(pk=repository_for(caller, owner, name).pk)
        except NotFound:
            raise Invalid("q", f"There is no repository {value}, or it is private.") from None

    meanings = {"repo": named, **dict.fromkeys(SCOPES[1:], _owned_by)}
    return readable_by(caller).filter(query.condition(meanings))


def _owned_by(login: str) -> Q:
    try:
        return Q(owner=find_owner(login))
    except NotFound:
        raise Invalid("q", f"There is no user or organisation {login}.") from None
