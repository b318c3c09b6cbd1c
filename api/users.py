from rest_framework.request import Request
from rest_framework.response import Response

from api.base import Endpoint
from api.representations.owners import full_organization, own_profile, public_profile
from forge.accounts.names import find_owner
from forge.accounts.organizations import find_organization


class CurrentUser(Endpoint):
    def get(self, request: Request) -> Response:
        return Response(own_profile(self.caller.require()))


class Profile(Endpoint):
    def get(self, request: Request, owner: str) -> Response:
        return Response(public_profile(find_owner(owner)))


class OrganizationProfile(Endpoint):
    def get(self, request: Request, owner: str) -> Response:
        organization = find_organization(owner)
        return Response(full_organization(organization))
