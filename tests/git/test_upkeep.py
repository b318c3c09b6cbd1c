import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.utils import timezone

from forge.outbox.models import Line
from repos.git.layout import own_file
from repos.operations import housekeeping
from repos.operations.doctor import examine
from repos.operations.housekeeping import housekeep
from repos.repositories.models import Repository
from tests.support import wire
from tests.support.checks import assert_sound, quarantines, table
from tests.support.clones import Clone, git, refs_at, run_git
from tests.support.programs import wait_until
from tests.support.server import faulty, forge

MAIN = "refs/heads/main"


def has(repository, object_id):
    return run_git("cat-file", "-e", object_id, cwd=repository.git.path).returncode == 0


def age(repository, days):
    then = time.time() - days * 86400
    for file in repository.git.path.glob("objects/pack/*"):
        os.utime(file, (then, then))


def forget_log(repository, days=91):
    repository.ref_log.update(created_at=timezone.now() - timedelta(days=days))


def overwrite_a_commit(work):
    lost = work.push_commit()
    work.git("push", "--force", "origin", "main~:main")
    work.git("reset", "--hard", "HEAD~")
    return lost


def test_housekeeping_leaves_few_packs_a_bitmap_and_a_commit_graph(work, owner, repository):
    for _ in range(5):
        work.push_commit()
    lost = overwrite_a_commit(work)
    forget_log(repository)
    age(repository, 100)

    result = forge("housekeep", repository.full_name.upper())

    objects = repository.git.path / "objects"
    assert (result.returncode, result.stdout) == (0, f"{repository}: done\n")
    assert len(list(objects.glob("pack/*.pack"))) <= 2
    assert len(list(objects.glob("pack/*.bitmap"))) == 1
    assert list(objects.glob("info/commit-graphs/*.graph"))
    git("rev-list", "--test-bitmap", "main", cwd=repository.git.path)
    assert has(repository, lost)
    assert owner.clone(repository).head == work.head


@pytest.mark.parametrize("prune", [False, True])
def test_an_empty_repository_can_be_housekept(repository, prune):
    housekeep(repository, prune=prune)
    assert_sound(repository)


@pytest.mark.parametrize(
    ("logged_days_ago", "written_days_ago", "stays"),
    [(89, 100, True), (91, 0, True), (91, 2, False)],
)
def test_pruning_keeps_what_the_log_holds_and_what_is_young(
    work, repository, logged_days_ago, written_days_ago, stays
):
    lost = overwrite_a_commit(work)
    forget_log(repository, logged_days_ago)
    age(repository, written_days_ago)

    assert forge("housekeep", "--prune", repository.full_name).returncode == 0

    assert has(repository, lost) == stays
    assert_sound(repository)


def test_pruning_takes_its_roots_from_the_table_and_not_the_files(work, repository, monkeypatch):
    tip = work.push_commit()
    forget_log(repository)
    age(repository, 100)
    shutil.rmtree(repository.git.path / "refs/heads")
    monkeypatch.setattr(housekeeping, "sync_files", lambda *args, **kwargs: None)
    housekeep(repository, prune=True)
    assert has(repository, tip)


def test_a_pruned_commit_does_not_pass_for_present(work, owner, repository):
    lost = work.push_commit()
    housekeep(repository)
    work.git("push", "--force", "origin", "main~:main")
    forget_log(repository)
    age(repository, 100)
    housekeep(repository, prune=True)

    lines = wire.push(owner, repository, (wire.ZERO, lost, "refs/heads/back"), pack=work.pack())

    assert lines[1] == "ng refs/heads/back missing necessary objects"


@pytest.mark.both_databases("crashes")
def test_pruning_waits_for_a_push_that_revives_old_objects(
    work, serve, owner, repository, tmp_path
):
    lost = overwrite_a_commit(work)
    forget_log(repository)
    age(repository, 100)
    serve(command=faulty("held before the commit"), RELEASE_FILE=tmp_path / "release")
    lock = own_file(repository.git, "objects.flock").stat().st_ino

    def locks(kind):
        with open("/proc/locks") as listing:  # noqa: PTH123
            return [line for line in listing if f":{lock} " in line and kind in line]

    with ThreadPoolExecutor(2) as pool:
        update = (wire.ZERO, lost, "refs/heads/back")
        push = pool.submit(wire.push, owner, repository, update, pack=work.pack())
        wait_until(lambda: locks("READ"), "the push to hold the objects")
        pruning = pool.submit(forge, "housekeep", "--prune", repository.full_name)
        wait_until(lambda: locks("->") or pruning.done(), "pruning to wait")
        (tmp_path / "release").touch()

    assert push.result()[1] == "ok refs/heads/back"
    assert pruning.result().returncode == 0
    assert_sound(repository)


@pytest.mark.both_databases("races")
def test_pruning_during_pushes_and_clones_damages_nothing(work, owner, repository, monkeypatch):
    # Without these margins, only the lock stands between a landing push and its pruning.
    monkeypatch.setattr(housekeeping, "YOUNG_OBJECTS_STAY", timedelta(seconds=-5))
    monkeypatch.setattr(housekeeping, "REF_LOG_HOLDS", timedelta(0))

    def keep_pushing(number):
        clone = owner.clone(repository)
        clone.git("switch", "-c", f"b{number}")
        for turn in range(15):
            clone.push_commit()
            if turn % 5 == 0:
                owner.clone(repository).git("fsck")
        return f"refs/heads/b{number}", clone.head

    with ThreadPoolExecutor(3) as pool:
        pushers, rounds = [pool.submit(keep_pushing, number) for number in range(3)], 0
        while not all(pusher.done() for pusher in pushers):
            rounds += 1
            housekeep(repository, prune=rounds % 3 != 0)

    assert rounds >= 3
    assert table(repository) == {MAIN: work.head, **dict(pusher.result() for pusher in pushers)}
    assert_sound(repository)


def test_an_abandoned_quarantine_goes_and_one_in_use_stays(work, owner, repository):
    old, new = work.head, work.commit()
    push = wire.stalled_push(owner, repository, (old, new, MAIN), work.pack(new, f"^{old}"))
    wait_until(lambda: list(repository.git.path.glob("objects/incoming-*/pack")), "the quarantine")
    in_use = quarantines(repository)
    (repository.git.path / "objects/incoming-dead/pack").mkdir(parents=True)

    housekeep(repository, prune=True)

    assert quarantines(repository) == in_use
    assert wire.report(push.finish().read())[1] == f"ok {MAIN}"


def test_doctor_finds_what_differs_and_repairs_it(serve_new_site, migrated_site, tmp_path):
    new_site = migrated_site
    server = serve_new_site()
    forge(
        "user", "create", "me", "--email", "me@example.com", "--password", "long enough", **new_site
    )
    token = forge("token", "create", "me", **new_site).stdout.strip()
    url = server.url.replace("://", f"://me:{token}@") + "/me/project"
    git("init", "-b", "main", tmp_path / "work")
    work = Clone(tmp_path / "work")
    first, second = work.commit(), work.commit()
    work.git("push", url, "main", "main:refs/tags/v1")
    sound = forge("doctor", **new_site)
    assert (sound.returncode, sound.stdout) == (0, "Every repository is sound (1 checked).\n")
    assert "warning: these rate limits are off" in sound.stderr

    [path] = tmp_path.glob("data/repositories/*/*.git")
    git("update-ref", MAIN, first, cwd=path)
    git("update-ref", "refs/heads/stray", first, cwd=path)
    git("update-ref", "-d", "refs/tags/v1", cwd=path)
    git("symbolic-ref", "HEAD", "refs/heads/stray", cwd=path)
    found = forge("doctor", **new_site)
    assert found.returncode == 1
    assert found.stdout.splitlines() == [
        f"me/project: HEAD does not name {MAIN}",
        f"me/project: {MAIN} is {second} in the database but {first} in the files",
        f"me/project: refs/heads/stray is absent in the database but {first} in the files",
        f"me/project: refs/tags/v1 is {second} in the database but absent in the files",
    ]

    (path / "packed-refs").write_text("garbage\n")
    assert forge("doctor", "--repair", **new_site).returncode == 0
    assert refs_at(url) == {MAIN: second, "refs/tags/v1": second}

    shutil.copytree(path, path.with_name("orphan.git"))
    for file in path.glob("objects/pack/*"):
        file.unlink()
    beyond_repair = forge("doctor", "--repair", **new_site)
    assert beyond_repair.returncode == 1
    assert f"{MAIN} points at {second}, which is gone" in beyond_repair.stdout
    assert "orphan.git belongs to no repository" in beyond_repair.stdout


def test_doctor_finds_a_history_that_has_lost_its_beginning(work, repository):
    [first] = repository.git.path.glob("objects/pack/*.idx")
    work.push_commit()
    first.unlink()
    [problem] = examine(repository)
    assert problem.startswith("objects are gone")


@pytest.mark.parametrize("age_in_days", [1, 31])
def test_pushes_bring_on_housekeeping_and_once_a_month_pruning(work, repository, age_in_days):
    made = timezone.now() - timedelta(days=age_in_days)
    Repository.objects.filter(pk=repository.pk).update(created_at=made)
    for _ in range(9):
        work.push_commit()

    pending = Line.objects.get(pk=f"housekeeping repository:{repository.pk}").pending
    wait_until(lambda: not pending.exists(), "housekeeping")

    repository.refresh_from_db()
    assert list(repository.git.path.glob("objects/pack/*.bitmap"))
    assert len(list(repository.git.path.glob("objects/pack/*.pack"))) <= 2
    assert (repository.pruned_at is not None) == (age_in_days == 31)


def test_merge_refs_bring_on_housekeeping_with_no_push(work, owner, repository):
    def packs():
        return len(list(repository.git.path.glob("objects/pack/*.pack")))

    numbers = range(1, housekeeping.REPACK_AT_PACKS + 3)
    for number in numbers:
        work.commit({"a": str(number)})
        work.git("branch", f"topic-{number}")
    work.git("push", "origin", "refs/heads/topic-*:refs/heads/topic-*")
    for number in numbers:
        fields = {"title": "Work", "base": "main", "head": f"topic-{number}"}
        url = owner.api.post(f"/repos/{repository}/pulls", json=fields).json()["url"]
        assert owner.api.get(url).json()["merge_commit_sha"]

    wait_until(lambda: packs() < housekeeping.REPACK_AT_PACKS, "housekeeping")
