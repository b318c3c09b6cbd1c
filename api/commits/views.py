from typing import Any

from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from api.commits.representations import CommitBody, ComparisonBody, FullCommit, count_comments
from api.core.endpoint import Endpoint, as_media_type
from api.core.paging import Window, asks_for_page, window_of
from api.core.representations import JSON
from forge.errors import Conflict, Invalid, NotFound
from repos.content import history
from repos.content.diffs.changes import MAX_FILES, Changes
from repos.content.revisions import commit_named
from repos.git import downloads
from repos.git.log import Selection
from repos.git.objects import Commit
from repos.pulls.actions import find_head
from repos.pulls.comparing import both, compare_across, gained_across
from repos.refs.queries import branches
from repos.repositories.access import repository_for
from repos.repositories.models import Repository

MAX_COMPARED_COMMITS = 250


class Filters(serializers.Serializer[Any]):
    sha = serializers.CharField(default="HEAD")
    path = serializers.CharField(default="", trim_whitespace=False)
    author = serializers.CharField(default="")
    committer = serializers.CharField(default="")
    since = serializers.DateTimeField(default=None)
    until = serializers.DateTimeField(default=None)


class Commits(Endpoint):
    def get(self, request: Request, owner: str, name: str) -> Response:
        repository = repository_for(self.caller, owner, name)
        asked = self.read_query(Filters)
        if asked["sha"] == "HEAD" and not branches(repository).exists():
            raise Conflict("Git Repository is empty.")
        selection = Selection(
            commit_named(repository, asked["sha"]).id,
            path=history.path_within(asked["path"].encode()),
            authors=history.spellings_of(asked["author"]),
            committers=history.spellings_of(asked["committer"]),
            since=asked["since"],
            until=asked["until"],
        )
        window = window_of(request, history.counted(repository, selection))
        found = history.listed(repository, selection, window.start, window.size)
        return Response(_bodies(repository, found), headers=window.headers)


class OneCommit(Endpoint):
    def get(self, request: Request, owner: str, name: str, ref: str) -> HttpResponse:
        repository = repository_for(self.caller, owner, name)
        commit = commit_named(repository, ref)
        base = next(iter(commit.parents), None)
        if self.wants("sha"):
            return as_media_type("sha", commit.id.encode())
        if self.wants("diff"):
            return as_media_type("diff", downloads.as_diff(repository.git, base, commit.id))
        if self.wants("patch"):
            return as_media_type("patch", downloads.as_patch(repository.git, commit.id))
        changes = Changes(repository, base, commit.id)
        window = window_of(request, len(changes), MAX_FILES)
        return Response(
            FullCommit(repository, commit, changes, window.rows), headers=window.headers
        )


class Compare(Endpoint):
    def get(self, request: Request, owner: str, name: str, ends: str) -> HttpResponse:
        repository = repository_for(self.caller, owner, name)
        base, dots, head = ends.partition("...")
        if not dots:
            raise NotFound("A comparison is written BASE...HEAD.")
        base_home, base = self._resolve(repository, base)
        home, head = self._resolve(repository, head)
        if base_home.pk != repository.pk:
            raise NotFound(f"The base is in {base_home}, so ask that repository.")
        if home.pk == repository.pk:
            found = history.compare(repository, base, head)
        else:
            found, _ = compare_across(repository, base, home, head)
        start, end = found.fork_point, found.head.id
        if self.wants("diff"):
            return as_media_type("diff", downloads.as_diff(home.git, start, end))
        if self.wants("patch"):
            with both(repository, home) as git:
                return as_media_type("patch", downloads.as_patches(git, found.base.id, end))

        if asks_for_page(request):
            window = window_of(request, found.ahead, MAX_COMPARED_COMMITS)
        else:
            window = Window(max(0, found.ahead - MAX_COMPARED_COMMITS), MAX_COMPARED_COMMITS, {})
        wanted = range(found.ahead)[window.rows]  # The oldest first, unlike git's order.
        gained = gained_across(
            repository, home, found.gained, found.ahead - wanted.stop, len(wanted)
        )
        body = ComparisonBody(repository, home, found, gained[::-1])
        return Response(body, headers=window.headers)

    def _resolve(self, repository: Repository, end: str) -> tuple[Repository, str]:
        """OWNER:BRANCH and OWNER:REPO:BRANCH name a branch of a fork, or of the parent."""
        try:
            return find_head(self.caller, repository, end) if ":" in end else (repository, end)
        except Invalid as error:
            raise NotFound(error.message) from None


def _bodies(repository: Repository, commits: list[Commit]) -> list[JSON]:
    accounts = history.Accounts(commits)
    bodies = [CommitBody(repository, commit, accounts) for commit in commits]
    count_comments([(repository, body) for body in bodies])
    return [*bodies]
