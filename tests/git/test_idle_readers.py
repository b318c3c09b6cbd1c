"""A git that has read for one page reads for the next, and never shows what is gone."""

import os

import psutil
import pytest

from repos.git import idle_readers
from repos.git.process import STARTED
from repos.operations.housekeeping import housekeep
from repos.operations.secrets.actions import plan_purge, purge
from tests.support.programs import wait_until
from tests.support.readers import close_idle_readers


@pytest.fixture
def show(client, owner, repository, monkeypatch):
    def show(path):
        """Return the status, and how many readers it started."""
        before = started()
        return client.get(f"/{repository}/{path}").status_code, started() - before

    monkeypatch.setattr(idle_readers, "LIFE_SECONDS", 600)
    client.force_login(owner.user)
    close_idle_readers()
    yield show
    close_idle_readers()


def started():
    samples = (s for s in STARTED.collect()[0].samples if s.name.endswith("_total"))
    return sum(s.value for s in samples if s.labels["command"] == "cat-file")


def readers():
    mine = (
        p for p in psutil.process_iter(["ppid", "name", "status"]) if p.info["ppid"] == os.getpid()
    )
    return [each for each in mine if each.info["name"] == "git" and each.info["status"] != "zombie"]


def pack_again(git, name):
    """As a push does that repeats a file."""
    git.run("pack-objects", str(git.path / "objects/pack/pack"), stdin=git.run("rev-parse", name))


def test_one_reader_sees_later_pushes_and_is_replaced_if_it_dies(work, show):
    assert show("blob/main/README.md") == (200, 1)
    work.push_commit({"pushed": "1", "last": "2"})
    assert show("blob/main/pushed") == (200, 0)
    [reader] = readers()
    reader.kill()
    wait_until(lambda: not readers())
    assert show("blob/main/last") == (200, 1)


def test_a_file_that_was_in_two_packs_is_found_once_one_is_rolled_up(work, repository, show):
    """Of two packs the multi-pack-index names the newer, unless the other is the largest."""
    work.push_commit({f"large/{n}": f"large {n}" for n in range(60)})
    housekeep(repository, prune=True)
    work.push_commit({f"middle/{n}": f"middle {n}" for n in range(20)})
    for pack in repository.git.path.glob("objects/pack/*.pack"):
        os.utime(pack, (1, 1))
    pack_again(repository.git, "main:middle/0")
    housekeep(repository)
    assert show("blob/main/README.md") == (200, 1)

    pack_again(repository.git, "main:middle/1")
    housekeep(repository)

    assert show("blob/main/middle/0")[0] == 200


def test_no_reader_outlasts_a_purge(work, repository, show):
    dropped = work.push_commit({"secret": "hunter2"})
    assert show("blob/main/secret") == (200, 1)
    work.run("push", "--force", "origin", "HEAD~:main")
    list(purge(plan_purge([repository], [dropped], mover=None)))
    assert show(f"blob/{dropped}/README.md")[0] == 404


def test_a_reader_ends_by_itself(work, show, monkeypatch):
    monkeypatch.setattr(idle_readers, "LIFE_SECONDS", 0.2)
    status, readers_started = show("blob/main/README.md")
    assert (status, readers_started > 0) == (200, True)
    wait_until(lambda: not readers())
