"""Opening, reading and changing a pull request."""

from typing import Any

from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from api.core.endpoint import as_media_type
from api.issues.base import created
from api.issues.fields import Text
from api.pulls.base import PullsEndpoint
from api.pulls.lists import PullList
from repos.git import downloads
from repos.issues.models import State
from repos.pulls import actions
from repos.pulls.readiness import comparison_of
from repos.repositories.models import Repository


class NewPull(serializers.Serializer[Any]):
    title = Text()
    body = Text(default="")
    head = serializers.CharField()
    head_repo = serializers.CharField(default="", allow_blank=True, allow_null=True)
    base = serializers.CharField()
    draft = serializers.BooleanField(default=False, allow_null=True)
    maintainer_can_modify = serializers.BooleanField(default=True, allow_null=True)


class Changes(serializers.Serializer[Any]):
    title = Text(required=False)
    body = Text(required=False)
    state = serializers.ChoiceField(State.values, default=None, allow_null=True)
    base = serializers.CharField(default=None, allow_null=True)
    draft = serializers.BooleanField(default=None, allow_null=True)
    maintainer_can_modify = serializers.BooleanField(default=None, allow_null=True)
    version = serializers.IntegerField(default=None, allow_null=True)


class Pulls(PullList):
    def post(self, request: Request, owner: str, name: str) -> Response:
        rights = self.rights_in(owner, name)
        rights.require_part()
        data, repository = self.read(NewPull), rights.repository
        home, head = actions.find_head(self.caller, repository, _head_of(repository, data))
        pull = actions.open_pull(
            self.caller,
            repository,
            title=data["title"],
            body=data["body"],
            base=data["base"],
            head=head,
            home=home,
            is_draft=bool(data["draft"]),
            maintainer_can_modify=data["maintainer_can_modify"] is not False,
        )
        return created(self.in_full(pull))


class OnePull(PullsEndpoint):
    def get(self, request: Request, owner: str, name: str, number: int) -> HttpResponse:
        pull = self.current_pull(owner, name, number)
        git, head = pull.repository.git, pull.head_sha
        if self.wants("diff"):
            return as_media_type(
                "diff", downloads.as_diff(git, comparison_of(pull).merge_base, head)
            )
        if self.wants("patch"):
            found = comparison_of(pull)
            patches = downloads.as_patches(git, found.base.id, head, without=found.inherited)
            return as_media_type("patch", patches)
        return Response(self.in_full(pull))

    def patch(self, request: Request, owner: str, name: str, number: int) -> Response:
        pull = self.current_pull(owner, name, number)
        self.rights_to(pull).require_edit(pull.issue, pull.issue)
        data = self.read(Changes)
        actions.edit_pull(self.caller, pull, is_draft=data.pop("draft"), **data)
        return Response(self.in_full(pull))


def _head_of(repository: Repository, data: dict[str, Any]) -> str:
    """`head_repo`, as NAME or OWNER/NAME, tells one owner's forks apart."""
    if not data["head_repo"]:
        return str(data["head"])
    login, _, branch = data["head"].rpartition(":")
    owner, _, name = data["head_repo"].rpartition("/")
    return f"{owner or login or repository.owner.login}:{name}:{branch}"
