from rest_framework.request import Request
from rest_framework.response import Response

from api.base import Endpoint
from api.paging import page_of, window_of
from api.representations.commits import full_branch, short_branch, short_tag
from forge.errors import NotFound
from repos.content.history import commits_of
from repos.content.revisions import commit_named
from repos.content.tags import tag_names, tags_named
from repos.git.names import BRANCHES
from repos.refs.queries import branches
from repos.repositories.access import repository_for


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
        return Response(full_branch(repository, ref, commit_named(repository, ref.sha)))


class Tags(Endpoint):
    def get(self, request: Request, owner: str, name: str) -> Response:
        repository = repository_for(self.caller, owner, name)
        names = tag_names(repository)
        window = window_of(request, len(names))
        tags = tags_named(repository, names[window.rows])
        commits = commits_of(repository, [tag.sha for tag in tags])
        body = [short_tag(repository, tag, commits.get(tag.sha)) for tag in tags]
        return Response(body, headers=window.headers)
