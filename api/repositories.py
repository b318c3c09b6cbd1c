from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from api.base import Endpoint
from api.representations.repositories import with_permissions
from forge.accounts.models import Scope
from forge.errors import Invalid
from repos.repositories.access import repository_for, role_of
from repos.repositories.actions import create_repository
from repos.repositories.models import MAX_DESCRIPTION_LENGTH


class NewRepository(serializers.Serializer[Any]):
    name = serializers.CharField()
    description = serializers.CharField(
        max_length=MAX_DESCRIPTION_LENGTH, allow_blank=True, allow_null=True, default=""
    )
    private = serializers.BooleanField(default=False)
    visibility = serializers.ChoiceField(["public", "private"], default=None)
    auto_init = serializers.BooleanField(default=False)


class OwnRepositories(Endpoint):
    def post(self, request: Request) -> Response:
        user = self.caller.require(Scope.WRITE)
        data = self.read(NewRepository)
        if data["auto_init"]:
            raise Invalid("auto_init", "Forge cannot write the first commit for you. Push one.")
        repository = create_repository(
            user,
            data["name"],
            actor=user,
            is_private=data["private"] or data["visibility"] == "private",
            description=data["description"] or "",
        )
        body = with_permissions(repository, role_of(self.caller, repository))
        return Response(body, status=201, headers={"Location": body["url"]})


class OneRepository(Endpoint):
    def get(self, request: Request, owner: str, name: str) -> Response:
        repository = repository_for(self.caller, owner, name)
        return Response(with_permissions(repository, role_of(self.caller, repository)))
