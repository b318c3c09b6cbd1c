"""A git that has read for one page reads for the next, and never shows what is gone."""

import os

import psutil
import pytest
from django.db.models import F

from repos.git import idle_readers
from repos.git.process import STARTED
from repos.operations.housekeeping import housekeep
from repos.repositories.models import Repository
from tests.support.programs import wait_until


@pytest.fixture
def show(client, owner, repository, monkeypatch):
    def show(path):
        """Return the status, and how many readers it started."""
        before = started()
        return client.get(f"/{repository}/{path}").status_code, started() - before

    monkeypatch.setattr(idle_readers, "LIFE_SECONDS", 600)
    client.force_login(owner.user)
    idle_readers.close_all()
    yield show
    idle_readers.close_all()


def started():
    samples = (s for s in STARTED.collect()[0].samples if s.name.endswith("_total"))
    return sum(s.value for s in samples if s.labels["command"] == "cat-file")


def readers():
    mine = (
        p for p in psutil.process_iter(["ppid", "name", "status"]) if p.info["ppid"] == os.getpid()
    )
    return [each for each in mine if each.info["name"] == "git" and each.info["status"] != "zombie"]


def test_one_reader_sees_later_pushes_and_repacks_and_is_replaced_if_it_dies(
    work, repository, show
):
    assert show("blob/main/README.md") == (200, 1)
    work.push_commit({"pushed": "1", "repacked": "2", "last": "3"})
    assert show("blob/main/pushed") == (200, 0)
    housekeep(repository)
    assert show("blob/main/repacked") == (200, 0)
    [reader] = readers()
    reader.kill()
    wait_until(lambda: not readers())
    assert show("blob/main/last") == (200, 1)


def test_no_reader_outlasts_a_purge(work, repository, show):
    assert show("blob/main/README.md") == (200, 1)
    Repository.objects.filter(pk=repository.pk).update(cache_epoch=F("cache_epoch") + 1)
    assert show("blob/main/README.md") == (200, 1)


def test_a_reader_ends_by_itself(work, show, monkeypatch):
    monkeypatch.setattr(idle_readers, "LIFE_SECONDS", 0.2)
    status, readers_started = show("blob/main/README.md")
    assert (status, readers_started > 0) == (200, True)
    wait_until(lambda: not readers())
