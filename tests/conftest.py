import itertools
import os

import pytest
from django.conf import settings
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.core.management import call_command
from django.db import connection
from django.utils.module_loading import import_string
from hypothesis import settings as hypothesis_settings
from playwright.sync_api import expect, sync_playwright

from api.webhooks.models import Hook
from forge.outbox import lines
from tests.support.gated_git import GatedGit
from tests.support.gh import Gh
from tests.support.https_proxy import URL, HttpsProxy
from tests.support.migrated import lay_out_database
from tests.support.people import Client, Person, Transport
from tests.support.programs import Redis, find, free_port, wait_until
from tests.support.receiver import Receiver, add_hook
from tests.support.server import Server

hypothesis_settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
hypothesis_settings.load_profile("seeded")
expect.set_options(timeout=60_000)  # Its own 5 seconds are too few for a busy machine.

# A real hash takes most of a second, on purpose.
PBKDF2PasswordHasher.iterations = 1


@pytest.fixture(scope="session")
def database(request, django_db_blocker):
    with django_db_blocker.unblock():
        if connection.vendor == "postgresql":
            call_command("migrate", verbosity=0)
            connection.close()
            connection.close_pool()
            request.config.postgresql.keep_as_template(connection.settings_dict["NAME"])
        elif connection.settings_dict["NAME"].exists():
            call_command("migrate", verbosity=0)
        else:
            lay_out_database(settings.FORGE_DATA_DIR)
        yield
        connection.close()


class Servers:
    """One server runs at a time. It is kept for the next test that wants the same."""

    def __init__(self, logs):
        self.logs = (logs / f"{number}.log" for number in itertools.count())
        self.current = None
        self.options = None

    def start(self, **options):
        self.stop()
        self.current, self.options = Server(next(self.logs), **options), options
        return self.current

    def get(self, **options):
        is_fit = self.current and self.current.is_running and options == self.options
        return self.current if is_fit else self.start(**options)

    def stop(self):
        if self.current:
            self.current.kill()
        self.current = None


@pytest.fixture(scope="session")
def servers(database, tmp_path_factory):
    servers = Servers(tmp_path_factory.mktemp("logs"))
    yield servers
    servers.stop()


@pytest.fixture
def serve(servers):
    """Start the server afresh, with these settings."""
    return servers.start


@pytest.fixture
def server(servers):
    return servers.get()


@pytest.fixture
def in_process(request, database, monkeypatch):
    """Clients call Django directly, unless the test also asks for a server.

    It needs one for the git client, the workers, the gateway, or requests that race.
    """
    if "servers" not in request.fixturenames:
        monkeypatch.setattr(Transport, "application", import_string("forge.wsgi.application"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    servers = getattr(item, "funcargs", {}).get("servers")
    if report.failed and servers and servers.current:
        report.sections.append(("the server's log", servers.current.output[-5000:]))
    return report


@pytest.fixture
def new_site(request, tmp_path):
    """The settings of a site that has never been started."""
    site = {"FORGE_DATA_DIR": str(tmp_path / "data"), "FORGE_BIND": f"127.0.0.1:{free_port()}"}
    if "FORGE_DATABASE_URL" in os.environ:
        site["FORGE_DATABASE_URL"] = request.config.postgresql.new_database()
    return site


@pytest.fixture
def migrated_site(request, database, new_site):
    """The same, spared its first migration."""
    if "FORGE_DATABASE_URL" in new_site:
        new_site["FORGE_DATABASE_URL"] = request.config.postgresql.copy_template()
    else:
        lay_out_database(new_site["FORGE_DATA_DIR"])
    return new_site


@pytest.fixture
def serve_new_site(new_site, tmp_path):
    started = []

    def start(**options):
        started.append(Server(tmp_path / f"{len(started)}.log", **new_site | options))
        return started[-1]

    yield start
    for server in started:
        server.kill()


@pytest.fixture
def gated_git(tmp_path):
    gated = GatedGit(tmp_path / "gated")
    yield gated
    gated.release()


@pytest.fixture
def gh(servers, tmp_path):
    """It comes with a server, so a test that has it asks for neither `server` nor `work`."""
    proxy = HttpsProxy(tmp_path, servers.get(FORGE_URL=URL).port)
    yield Gh(tmp_path, proxy)
    proxy.stop()


@pytest.fixture
def redis():
    private = Redis()
    yield private
    private.stop()


@pytest.fixture
def new_receiver(database):
    receivers = []

    def start(**options):
        receivers.append(Receiver(**options))
        return receivers[-1]

    yield start
    # A hook that outlived its receiver would go on calling a port that is no longer the test's.
    for hook in Hook.objects.all():
        lines.delete(hook.line_id)
    for each in receivers:
        each.stop()


@pytest.fixture
def receiver(new_receiver):
    return new_receiver()


@pytest.fixture
def hook(work, owner, repository, receiver):
    """A hook for that repository's pushes, whose ping has been delivered."""
    made = add_hook(owner, f"repos/{repository}", receiver.url)
    wait_until(lambda: not made.line.pending.exists(), "the ping")
    return made


@pytest.fixture(autouse=True)
def _use_transport(transport, monkeypatch):
    monkeypatch.setattr(Person, "is_over_ssh", transport == "ssh")


@pytest.fixture
def transport():
    return "http"


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_transports"):
        metafunc.parametrize(
            "transport", ["http", pytest.param("ssh", marks=pytest.mark.needs("ssh"))]
        )


@pytest.fixture
def person(database, tmp_path):
    return lambda name, **options: Person(name, tmp_path, **options)


@pytest.fixture
def owner(person):
    return person("owner")


@pytest.fixture
def teammate(person):
    return person("teammate")


@pytest.fixture
def stranger(person):
    return person("stranger")


@pytest.fixture
def administrator(person):
    return person("administrator", is_admin=True)


@pytest.fixture
def anonymous():
    with Client() as client:
        yield client


@pytest.fixture
def repository(owner):
    """The owner's private repository, empty."""
    return owner.create()


@pytest.fixture
def work(server, owner, repository):
    """The owner's clone of that repository, with one commit pushed."""
    clone = owner.init(repository)
    clone.push_commit({"README.md": "# Project\n"})
    return clone


@pytest.fixture
def browser_page():
    """A page in Chromium. Any complaint on its console fails the test."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find("chromium"))
        page, complaints = browser.new_page(), []
        page.on("console", lambda line: line.type == "error" and complaints.append(line.text))
        page.on("pageerror", complaints.append)
        yield page
        browser.close()
    assert complaints == []


@pytest.fixture
def source(owner):
    """A clone for another host to serve, to an import or a mirror."""
    clone = owner.init("unused", branch="stable")
    clone.commit({"README.md": "# Far away\n"})
    return clone
