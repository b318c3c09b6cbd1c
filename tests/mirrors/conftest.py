import pytest

from repos.mirrors.models import Mirror
from tests.support.git_host import GitHost


@pytest.fixture(autouse=True)
def no_mirror_outlives_its_host():
    yield
    Mirror.objects.all().delete()


@pytest.fixture
def host(source):
    yield (host := GitHost(source.path))
    host.stop()
