"""refs/pull/N/merge, which CI checks out."""

import fcntl

import pytest

from repos.git import layout
from repos.operations.housekeeping import housekeep, roots_of
from repos.operations.secrets.actions import plan_purge, purge
from repos.pulls import merge_refs
from repos.pulls.merge_refs import merge_ref_of, stored_tree
from repos.pulls.readiness import readiness_of
from tests.support.background import wait_for_workers
from tests.support.checks import assert_sound, events
from tests.support.clones import git, refs_at, run_git
from tests.support.pulls import merge, open_pull, reread
from tests.support.receiver import add_hook
from tests.support.reviews import at


def ref_of(pull):
    wait_for_workers()
    return refs_at(pull.repository.git.path).get(f"refs/pull/{pull.issue.number}/merge")


def parents(pull):
    return git("log", "-1", "--format=%P", ref_of(pull), cwd=pull.repository.git.path).split()


def asked(person, pull):
    return person.api.get(at(pull)).json()["merge_commit_sha"]


def push_to(work, branch, files=None):
    work.git("switch", "--quiet", branch)
    return work.push_commit(files)


def test_it_follows_the_head_at_once_and_the_base_when_asked(work, owner, repository):
    first = work.head
    pull = open_pull(owner, repository, work, "topic")
    assert parents(pull) == [first, work.head]

    second = push_to(work, "main", {"base.txt": "base\n"})
    assert parents(pull) == [first, pull.head_sha]
    assert asked(owner, pull) == ref_of(pull)
    assert parents(pull) == [second, pull.head_sha]

    third = push_to(work, "main")
    owner.pages.get(pull.get_absolute_url())
    assert parents(pull) == [third, pull.head_sha]

    head = push_to(work, "topic", {"more.txt": "more\n"})
    assert parents(pull) == [third, head]
    assert owner.api.get(f"/repos/{repository}/pulls").json()[0]["merge_commit_sha"] == ref_of(pull)
    ci = owner.init(repository)
    ci.git("fetch", "origin", "refs/pull/1/merge")
    files = ci.git("ls-tree", "--name-only", "FETCH_HEAD").split()
    assert files == ["README.md", "base.txt", "counter.txt", "more.txt", "topic.txt"]
    assert "/merge" not in str(events(repository))
    assert_sound(repository)


def test_asking_again_writes_nothing(work, owner, repository):
    pull = open_pull(owner, repository, work, "topic")
    made, entries = ref_of(pull), repository.ref_log.count()
    assert [asked(owner, pull), asked(owner, pull)] == [made, made]
    assert repository.ref_log.count() == entries


def test_it_is_absent_on_a_conflict_and_once_closed(work, owner, repository):
    pull = open_pull(owner, repository, work, "topic", {"a": "ours\n"})
    assert ref_of(pull)
    push_to(work, "main", {"a": "theirs\n"})
    assert (asked(owner, pull), ref_of(pull)) == (None, None)

    push_to(work, "topic", {"a": "theirs\n", "b": "more\n"})
    assert ref_of(pull)
    for state in ("closed", "open"):
        owner.api.patch(at(pull), json={"state": state}).raise_for_status()
        assert bool(ref_of(pull)) == (state == "open")
    landed = merge(owner, pull).json()["sha"]
    assert (ref_of(pull), asked(owner, pull)) == (None, landed)
    assert_sound(repository)


def test_an_upper_one_has_only_its_own_change_on_the_new_base(work, owner, repository):
    lower = open_pull(owner, repository, work, "lower", {"a": "one\n"})
    upper = open_pull(owner, repository, work, "upper", {"a": "two\n"}, base="lower")

    squashed = merge(owner, lower, merge_method="squash").json()["sha"]

    assert parents(upper) == [squashed, upper.head_sha]
    assert git("show", f"{ref_of(upper)}:a", cwd=repository.git.path) == "two"


def test_a_hook_is_told_of_a_merge_that_can_be_fetched(work, owner, repository, receiver):
    add_hook(owner, f"repos/{repository}", receiver.url, events=["pull_request"])
    pull = open_pull(owner, repository, work, "topic")
    [opened] = receiver.wait_for("pull_request")
    assert opened["pull_request"]["merge_commit_sha"] == ref_of(pull) is not None
    work.push_commit()
    _, pushed = receiver.wait_for("pull_request", 2)
    assert pushed["pull_request"]["merge_commit_sha"] == ref_of(pull)
    assert parents(pull)[1] == work.head


@pytest.mark.parametrize("obstacle", ["pruning", "archiving", "a full disk"])
def test_a_reader_is_answered_while_it_cannot_be_written(
    work, owner, repository, monkeypatch, obstacle
):
    pull = open_pull(owner, repository, work, "topic")
    before = ref_of(pull)
    push_to(work, "main")
    wait_for_workers()
    if obstacle == "archiving":
        owner.api.patch(f"/repos/{repository}", json={"archived": True})
    if obstacle == "a full disk":
        monkeypatch.setattr("forge.storage.room.FULL_BYTES", 1 << 60)

    lock = fcntl.LOCK_EX if obstacle == "pruning" else fcntl.LOCK_SH
    with layout.locked(repository.git, "objects", lock):
        assert merge_ref_of(reread(pull)) is None
    assert ref_of(pull) == before


def test_a_reader_is_answered_when_another_makes_it_first(work, owner, repository, monkeypatch):
    pull = open_pull(owner, repository, work, "topic")
    before = ref_of(pull)
    push_to(work, "main")
    wait_for_workers()
    store = merge_refs._store

    def after_another_reader(*arguments):
        asked(owner, pull)
        return store(*arguments)

    monkeypatch.setattr(merge_refs, "_store", after_another_reader)

    assert merge_ref_of(reread(pull)) == ref_of(pull) != before


def test_pruning_keeps_only_the_last_one(work, owner, repository):
    pull = open_pull(owner, repository, work, "topic")
    old = ref_of(pull)
    work.push_commit()
    new = ref_of(pull)

    assert {old, new} & roots_of(repository) == {new}
    housekeep(reread(pull).repository, prune=True)
    assert_sound(repository)


@pytest.mark.parametrize("where", ["base", "head"])
def test_a_purged_secret_does_not_live_on_in_it(work, owner, repository, where):
    clean = work.head
    pull = open_pull(owner, repository, work, "topic")
    branch, clean = ("main", clean) if where == "base" else ("topic", work.head)
    leak = push_to(work, branch, {"key": "hunter2-leaked\n"})
    assert leak in git("rev-list", asked(owner, pull), cwd=repository.git.path)
    wait_for_workers()
    work.git("push", "--force", "origin", f"{clean}:refs/heads/{branch}")
    wait_for_workers()

    list(purge(plan_purge([repository], [leak], mover=None)))

    stored = run_git("cat-file", "--batch-all-objects", "--batch", cwd=repository.git.path).said
    assert "hunter2-leaked" not in stored
    assert asked(owner, pull) == ref_of(pull) is not None
    assert_sound(repository)


@pytest.mark.parametrize("is_current", [True, False])
def test_a_merge_takes_its_tree_from_it_only_while_it_is_current(
    work, owner, repository, is_current
):
    pull = open_pull(owner, repository, work, "topic")
    push_to(work, "main", {"first.txt": "first\n"})
    assert asked(owner, pull) == ref_of(pull)
    if not is_current:
        push_to(work, "main", {"second.txt": "second\n"})
    now = reread(pull)
    assert bool(stored_tree(now, readiness_of(now))) == is_current

    merged = merge(owner, pull).json()["sha"]
    names = set(git("ls-tree", "--name-only", merged, cwd=repository.git.path).split())
    assert {"topic.txt", "first.txt"} <= names
    assert ("second.txt" in names) != is_current
    assert_sound(repository)
