"""A pull request's commits, files and versions, and the two calls that make commits for it."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from api.commits.diff_representations import changed_files
from api.commits.representations import CommitBody, count_comments
from api.core.paging import page_of, window_of
from api.issues.base import created
from api.issues.representations import pull_url
from api.pulls.base import PullsEndpoint, head_id
from api.pulls.merge_representations import Progress, PullVersion
from forge.errors import Invalid
from repos.content import history
from repos.content.diffs.changes import Changes
from repos.git.merges import CannotMerge
from repos.pulls.access import require_head_change
from repos.pulls.branches import revert_pull, update_branch
from repos.pulls.merging.states import HeadMoved
from repos.pulls.queries import versions_of
from repos.pulls.readiness import comparison_of
from repos.refs.models import Via
from repos.repositories.models import Role


class Expected(serializers.Serializer[Any]):
    expected_head_sha = head_id()


class Commits(PullsEndpoint):
    def get(self, request: Request, owner: str, name: str, number: int) -> Response:
        pull = self.current_pull(owner, name, number)
        found, repository = comparison_of(pull), pull.repository
        window = window_of(request, found.ahead)
        wanted = range(found.ahead)[window.rows]  # The oldest first, unlike git's order.
        gained = history.listed(repository, found.gained, found.ahead - wanted.stop, len(wanted))
        accounts = history.Accounts(gained)
        bodies = [CommitBody(repository, commit, accounts) for commit in reversed(gained)]
        count_comments([(repository, body) for body in bodies])
        return Response(bodies, headers=window.headers)


class Files(PullsEndpoint):
    def get(self, request: Request, owner: str, name: str, number: int) -> Response:
        pull = self.current_pull(owner, name, number)
        ends = (comparison_of(pull).merge_base, pull.head_sha)
        changes = Changes(pull.repository, *ends)
        window = window_of(request, len(changes))
        files = changed_files(pull.repository, *ends, changes.part(window.rows))
        return Response(files, headers=window.headers)


class Versions(PullsEndpoint):
    def get(self, request: Request, owner: str, name: str, number: int) -> Response:
        return page_of(request, versions_of(self.current_pull(owner, name, number)), PullVersion)


class UpdateBranch(PullsEndpoint):
    def put(self, request: Request, owner: str, name: str, number: int) -> Response:
        """This answers 202 as GitHub does, although the branch has already moved."""
        pull = self.pull_at(owner, name, number)
        require_head_change(self.caller, pull)
        seen = self.read(Expected)["expected_head_sha"]
        try:
            update_branch(self.caller, pull, via=Via.API, sha=seen and seen.lower())
        except HeadMoved:
            raise Invalid("expected_head_sha", f"The head is now {pull.head_sha}.") from None
        except CannotMerge as error:
            raise Invalid("base", error.message, "custom") from None
        return Response(Progress("Updating pull request branch.", pull_url(pull)), status=202)


class Revert(PullsEndpoint):
    def post(self, request: Request, owner: str, name: str, number: int) -> Response:
        pull = self.pull_at(owner, name, number, Role.WRITE)
        return created(self.in_full(revert_pull(self.caller, pull, via=Via.API)))
