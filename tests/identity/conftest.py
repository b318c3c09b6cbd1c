import pytest
from django.conf import settings as django_settings

from forge.accounts.actions import create_organization
from forge.accounts.callers import Caller
from forge.accounts.directory.groups import map_groups
from forge.accounts.organizations.teams import create_team
from tests.support.people import Client, unique
from tests.support.provider import Provider, Quirks


@pytest.fixture(scope="module")
def running_provider():
    server = Provider()
    yield server
    server.stop()


@pytest.fixture
def provider(running_provider):
    running_provider.quirks = Quirks()
    return running_provider


@pytest.fixture
def site(servers, provider):
    return servers.get(
        FORGE_OIDC_SIGN_UP="open", FORGE_OIDC_ADMIN_GROUP="Forge Admins", **provider.settings
    )


@pytest.fixture
def team(owner):
    """It follows a group whose name is in `team.group`."""
    organization = create_organization(unique("org"), owner=owner.user)
    team = create_team(owner.caller, organization, name="crew")
    team.group = unique("Engineers")
    map_groups(Caller.system(owner.user), team, [team.group])
    yield team
    team.groups.all().delete()


@pytest.fixture
def scim(administrator):
    headers = {
        "Authorization": f"Bearer {administrator.token}",
        "Content-Type": "application/scim+json",
    }
    return Client("/api/v3/scim/v2", headers=headers)


@pytest.fixture
def named_url():
    """The site by a host's name, which passkeys need."""
    return f"http://localhost:{django_settings.FORGE_BIND[1]}"
