from rest_framework.request import Request
from rest_framework.response import Response

from api.base import Endpoint
from api.paging import page_of
from api.representations.commits import full_branch, full_commit, short_branch
from forge.errors import NotFound
from repos.git.names import BRANCHES, is_object_id
from repos.git.objects import Commit, reading
from repos.refs.queries import branches
from repos.repositories.access import repository_for
from repos.repositories.models import Repository


class Branches(Endpoint):
    def get(self, request: Request, owner: str, name: str) -> Response:
        repository = repository_for(self.caller, owner, name)
        rows = branches(repository)
        if request.query_params.get("protected") == "true":
            rows = rows.none()
        return page_of(request, rows, lambda branch: short_branch(repository, branch))


class OneBranch(Endpoint):
    def get(self, request: Request, owner: str, name: str, branch: str) -> Response:
        repository = repository_for(self.caller, owner, name)
        ref = repository.refs.filter(name=BRANCHES + branch).first()
        if ref is None:
            raise NotFound("Branch not found")
        return Response(full_branch(repository, ref, _read_commit(repository, ref.sha)))


class OneCommit(Endpoint):
    """What a branch's `commit.url` leads to."""

    def get(self, request: Request, owner: str, name: str, sha: str) -> Response:
        repository = repository_for(self.caller, owner, name)
        return Response(full_commit(repository, _read_commit(repository, sha.lower())))


def _read_commit(repository: Repository, sha: str) -> Commit:
    if is_object_id(sha):
        with reading(repository.git) as reader:
            if header := reader.header(f"{sha}^{{commit}}"):
                return reader.commit(header.id)
    raise NotFound(f"No commit found for SHA: {sha}")
