from concurrent.futures import ThreadPoolExecutor

import pytest

from forge.accounts.models import AuditEntry
from repos.repositories.models import Role
from tests.rulesets.doors import Doors
from tests.support.lfs import ATTRIBUTES, with_lfs
from tests.support.protection import add_ruleset, rule
from tests.support.pulls import merge, open_pull, reread
from tests.support.queues import enqueue, wait_until_empty, why_it_left


def take(person, repository, path):
    person.http.post(f"/{repository}.git/info/lfs/locks", json={"path": path}).raise_for_status()


@pytest.mark.needs("git-lfs")
@pytest.mark.both_transports
def test_a_lock_stops_anothers_push_until_it_is_released(work, owner, teammate, repository):
    repository.collaborators.create(user=teammate.user, role=Role.WRITE)
    with_lfs(work).push_commit({**ATTRIBUTES, "large/a": "1", "large/b": "1"})
    other = with_lfs(teammate.clone(repository))
    work.git("lfs", "lock", "large/a")
    other.git("lfs", "lock", "large/b")
    other.commit({"large/a": "2"})

    assert f"{owner.login} has locked large/a" in other.refused("lfs", "lock", "large/a")
    assert f"large/a, which {owner.login} has locked" in other.refused("push")
    listed = other.git("lfs", "locks", "--verify", "--limit", "10000").splitlines()
    assert [line.split("\t")[0].split() for line in listed] == [["large/a"], ["O", "large/b"]]
    assert "Only an admin" in other.refused("lfs", "unlock", "--force", "large/a")
    assert "--force" in work.refused("lfs", "unlock", "large/b")
    work.git("lfs", "unlock", "--force", "large/b")
    work.git("lfs", "unlock", "large/a")
    other.git("push")
    assert work.git("lfs", "locks") == ""
    assert AuditEntry.objects.filter(action="lfs.break_lock", actor=owner.user).count() == 1


def test_a_lock_stops_anothers_commit_by_every_door(work, owner, teammate, repository):
    repository.collaborators.create(user=teammate.user, role=Role.WRITE)
    holder, other = Doors(owner, repository, work), Doors(teammate, repository, work)
    work.git("push", "origin", "HEAD:refs/heads/topic")

    for door in ("page", "REST", "GraphQL"):
        take(owner, repository, door)
        assert f"{door}, which {owner.login} has locked" in other.commit(door, path=door)
        assert other.commit(door) is None
        assert holder.commit(door, path=door) is None

    assert other.commit("REST", branch="topic") is None
    updated = teammate.api.post(f"{other.api}/merges", json={"base": "topic", "head": "main"})
    assert updated.status_code == 201


def test_a_lock_keeps_an_older_branch_off_the_default_one(work, owner, teammate, repository):
    repository.collaborators.create(user=teammate.user, role=Role.WRITE)
    other = teammate.clone(repository)
    other.commit({"art": "1"})
    other.git("push", "origin", "HEAD:refs/heads/older")
    take(owner, repository, "art")
    api, refusal = f"/repos/{repository}", f"art, which {owner.login} has locked"
    merging = {"base": "main", "head": "older"}

    assert refusal in other.refused("push")
    assert refusal in teammate.api.post(f"{api}/merges", json=merging).text
    moved = teammate.api.patch(f"{api}/git/refs/heads/main", json={"sha": other.head})
    assert refusal in moved.text
    assert owner.api.post(f"{api}/merges", json=merging).status_code == 201

    assert refusal in other.refused("push", "--force", "origin", "HEAD~:main")
    other.git("pull")
    other.push_commit({"notes": "1"})


def test_a_lock_stops_a_merge_that_its_holder_has_no_part_in(work, owner, teammate, repository):
    repository.collaborators.create(user=teammate.user, role=Role.WRITE)
    first, second, queued = (open_pull(teammate, repository, work, name) for name in "abc")
    holders = open_pull(owner, repository, work, "d")
    for name in "abcd":
        take(owner, repository, f"{name}.txt")
    doors = Doors(teammate, repository, work)

    for door, method in {"page": "merge", "REST": "squash", "GraphQL": "rebase"}.items():
        assert f"a.txt, which {owner.login} has locked" in doors.merge(door, first, method)
    assert merge(owner, second).status_code == 200
    assert merge(teammate, holders, merge_method="squash").status_code == 200

    add_ruleset(owner, repository, rule("merge_queue"))
    enqueue(teammate, queued)
    assert f"c.txt, which {owner.login} has locked" in why_it_left(queued)
    enqueue(owner, queued)
    wait_until_empty(repository)
    assert reread(queued).merged_at


@pytest.mark.needs("git-lfs")
@pytest.mark.parametrize("is_locked", [False, True])
def test_a_push_does_not_print_the_token_in_its_url(work, owner, repository, is_locked):
    with_lfs(work).commit({**ATTRIBUTES, "large/a": "1"})
    if is_locked:
        owner.http.post(
            f"/{repository}.git/info/lfs/locks", json={"path": "large/a"}
        ).raise_for_status()
    assert owner.token in work.git("remote", "get-url", "origin")

    done = work.run("push", "origin", "main")

    assert done.returncode == 0
    assert owner.token not in done.said
    assert "--limit 10000" in work.refused("lfs", "locks", "--verify")


@pytest.mark.both_databases("races")
def test_one_of_many_gets_a_lock_and_a_list_comes_in_pages(server, owner, repository):
    locks = f"/{repository}.git/info/lfs/locks"

    def lock(path):
        return owner.http.post(locks, json={"path": path}).status_code

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(lock, ["a/b", "./a/b", "a//b", "/a/b"])) == [201, 409, 409, 409]
    assert [*map(lock, ["c", "", "\0", 5, "d" * 5000])] == [201, 422, 422, 422, 422]
    first = owner.http.get(locks, params={"limit": 1}).json()
    rest = owner.http.post(f"{locks}/verify", json={"cursor": first["next_cursor"]}).json()
    assert [each["path"] for each in (*first["locks"], *rest["ours"])] == ["a/b", "c"]
