from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import TypeVar

from rest_framework.request import Request
from rest_framework.response import Response

from api.commits.representations import CommitBody, count_comments
from api.core.endpoint import Endpoint
from api.core.paging import window_of
from api.core.representations import JSON
from api.issues.representations import issue_bodies
from api.repositories.lists import chosen, listed
from api.search.representations import (
    CodeResults,
    CommitResults,
    FoundCommit,
    FoundFile,
    IssueResults,
    RepositoryResults,
    UserResults,
)
from api.users.representations import SimpleUser
from forge.accounts.models import Owner
from forge.admission.claimants import claimant_of
from forge.admission.lanes import admit
from forge.db.fetching import in_order
from repos.content.history import Accounts
from repos.issues.filters import IssueQuery
from repos.issues.models import Issue
from repos.repositories.access import listed_role, readable_by, with_roles
from repos.repositories.queries import with_fork_counts
from repos.search.code.excerpts import found_files
from repos.search.code.finding import find_code
from repos.search.commits import CommitQuery, Hit, find_commits, found_commits
from repos.search.hits import Hits, hits_of
from repos.search.issues import find_issues
from repos.search.owners import OwnerQuery, find_owners
from repos.search.repositories import RepositoryQuery, find_repositories

K = TypeVar("K")

SWITCH = {"true": True, "1": True, "false": False, "0": False}


class Search(Endpoint):
    @property
    def query(self) -> str:
        return self.request.query_params.get("q", "")

    def turn(self) -> AbstractContextManager[None]:
        """A search may take seconds, and so shares the lane of the pages that start git."""
        return admit("browse", claimant_of(self.request._request))

    def sort(self, names: Iterable[str]) -> str:
        """`sort` and `order` as a query would say them. As on GitHub, `order` needs a `sort`."""
        way = chosen(self.request, "order", {"asc": "asc", "desc": "desc"}, "desc")
        sorts = {name: f"{name}-{way}" for name in names}
        return chosen(self.request, "sort", {"best-match": "", **sorts}, "best-match")

    def answer(self, hits: Hits[K], results: Callable[[Sequence[K]], JSON]) -> Response:
        window = window_of(self.request, len(hits.ids))
        return Response(results(hits.ids[window.rows]), headers=window.headers)

    def repositories(self, ids: Sequence[int]) -> list[JSON]:
        rows = with_roles(self.caller, with_fork_counts(self.caller, readable_by(self.caller)))
        return [listed(row, listed_role(self.caller, row)) for row in in_order(rows, ids)]

    def homes(self, ids: set[int]) -> dict[int, JSON]:
        return {home["id"]: home for home in self.repositories(list(ids))}


class Code(Search):
    def get(self, request: Request) -> Response:
        with self.turn():
            found = find_code(self.caller.reading("contents"), self.query)
        with_matches = self.wants("text-match")

        def items(ids: Sequence[int]) -> list[FoundFile]:
            files = found_files(ids, found.words if with_matches else [])
            by_id = self.homes({file.row.repository_id for file in files})
            return [
                FoundFile(file, by_id[file.row.repository_id], with_matches=with_matches)
                for file in files
                if file.row.repository_id in by_id
            ]

        is_whole = not (found.is_behind or found.is_cut_short)
        return self.answer(
            found.hits, lambda ids: CodeResults(found.hits, items(ids), is_whole=is_whole)
        )


class Commits(Search):
    def get(self, request: Request) -> Response:
        hits = find_commits(
            self.caller.reading("contents"), self.query, self.sort(CommitQuery.sorts)
        )

        def items(page: Sequence[Hit]) -> list[FoundCommit]:
            found = found_commits(page)
            accounts = Accounts(commit for _, commit in found)
            by_id = self.homes({home.pk for home, _ in found})
            bodies = [(home, CommitBody(home, commit, accounts)) for home, commit in found]
            count_comments(bodies)
            return [FoundCommit(body, by_id[home.pk]) for home, body in bodies if home.pk in by_id]

        return self.answer(hits, lambda page: CommitResults(hits, items(page)))


class Repositories(Search):
    def get(self, request: Request) -> Response:
        rows = find_repositories(self.caller, self.query, self.sort(RepositoryQuery.sorts))
        with self.turn():
            hits = hits_of(rows)
        return self.answer(hits, lambda ids: RepositoryResults(hits, self.repositories(ids)))


class Issues(Search):
    def get(self, request: Request) -> Response:
        is_advanced = chosen(request, "advanced_search", SWITCH, "false")
        sort = self.sort(IssueQuery.sorts)
        rows = find_issues(
            self.caller.reading("issues", "pull-requests"), self.query, sort, is_strict=is_advanced
        )
        with self.turn():
            hits = hits_of(rows)
        issues = Issue.objects.all()
        return self.answer(
            hits, lambda ids: IssueResults(hits, issue_bodies(self.caller, in_order(issues, ids)))
        )


class Users(Search):
    def get(self, request: Request) -> Response:
        rows = find_owners(self.caller, self.query, self.sort(OwnerQuery.sorts))
        with self.turn():
            hits = hits_of(rows)
        owners = Owner.objects.select_related("user")
        return self.answer(
            hits, lambda ids: UserResults(hits, map(SimpleUser, in_order(owners, ids)))
        )
