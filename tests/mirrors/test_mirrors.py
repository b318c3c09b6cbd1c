import pytest
from django.db import transaction
from django.utils import timezone

from forge.accounts.actions import create_organization
from forge.accounts.models import AuditEntry
from forge.outbox.models import Delivery
from repos.git.pointers import parse_pointer
from repos.lfs.actions import store_object
from repos.lifecycle.deletion import delete_repository, restore_repository
from repos.mirrors.actions import add_mirror
from repos.mirrors.models import Mirror
from repos.repositories.models import Repository, Role
from tests.support.clones import refs_at
from tests.support.git_host import GitHost, pointer_to
from tests.support.mail import MailServer
from tests.support.pages import words
from tests.support.programs import wait_until
from tests.support.receiver import Receiver, add_hook
from tests.support.server import forge

SECRET = "a-secret-that-nobody-may-see"


def add(person, repository, direction, url, **fields):
    body = {"direction": direction, "vcs_url": url, **fields}
    answer = person.api.post(f"/repos/{repository}/mirrors", json=body)
    assert answer.status_code == 201, answer.text
    return settled(person, answer.json())


def settled(person, mirror, until=lambda now: True):
    def look():
        now = person.api.get(mirror["url"]).raise_for_status().json()
        return now if now["status"] != "syncing" and until(now) else None

    return wait_until(look, "the mirror")


def sync(person, mirror, **body):
    person.api.post(f"{mirror['url']}/sync", json=body).raise_for_status()
    return settled(person, mirror)


@pytest.mark.both_databases("locks")
def test_a_pull_mirror_follows_and_is_read_only_until_it_is_removed(server, owner, source, host):
    source.commit({"large": host.add_large_file(b"large")})
    source.make_refs(["refs/heads/gone", "refs/tags/v1", "refs/pull/1/head"])
    copy = owner.create("copy")
    api = f"/repos/{copy}"

    mirror = add(owner, copy, "pull", host.url, vcs_password=SECRET)

    assert mirror["status"] == "synced", mirror
    source.git("update-ref", "-d", "refs/pull/1/head")
    assert refs_at(owner.url(copy)) == source.refs
    assert copy.lfs_objects.get().path.read_bytes() == b"large"
    assert all(sent for _, sent in host.calls)
    shown = owner.api.get(api).json()
    assert (shown["mirror_url"], shown["default_branch"]) == (host.url, "stable")
    query = f'{{repository(owner: "{owner.login}", name: "copy") {{isMirror mirrorUrl}}}}'
    found = owner.http.post("/api/graphql", json={"query": query}).json()["data"]["repository"]
    assert found == {"isMirror": True, "mirrorUrl": host.url}

    search = {"q": f"mirror:true user:{owner.login}"}
    assert owner.api.get("/search/repositories", params=search).json()["total_count"] == 1

    work = owner.clone(copy)
    work.commit()
    assert "is a mirror" in work.refused("push")
    upload = {"operation": "upload", "objects": [{"oid": "0" * 64, "size": 1}]}
    for answer in (
        owner.api.put(f"{api}/contents/new", json={"message": "New", "content": "MQ=="}),
        owner.api.post(f"{api}/git/refs", json={"ref": "refs/heads/new", "sha": source.head}),
        owner.api.post(f"{api}/git/blobs", json={"content": "new"}),
        owner.api.delete(f"{api}/git/refs/heads/gone"),
        owner.api.post(f"{api}/branches/gone/rename", json={"new_name": "new"}),
        owner.api.post(f"{api}/releases", json={"tag_name": "v2"}),
        owner.api.patch(api, json={"default_branch": "gone"}),
        owner.http.post(f"/{copy}.git/info/lfs/objects/batch", json=upload),
    ):
        assert answer.is_client_error, answer.url
        assert "is a mirror" in answer.text, answer.url

    source.git("branch", "-D", "gone")
    source.git("branch", "-m", "stable", "trunk")
    source.commit()
    Mirror.objects.update(next_at=timezone.now())
    wait_until(lambda: refs_at(owner.url(copy)) == source.refs, "the schedule")
    assert owner.clone(copy).git("branch", "--show-current") == "trunk"

    page = f"/{copy}/settings/mirrors/{mirror['id']}"
    stored = str([*Mirror.objects.values(), *AuditEntry.objects.values()])
    for text in (owner.pages.get(page).text, str(mirror), stored, server.output):
        assert SECRET not in text
    owner.pages.submit(f"{page}/remove", form_at=page)
    work.git("push")
    assert owner.api.get(api).json()["mirror_url"] is None
    assert AuditEntry.objects.filter(subject=str(copy), action__endswith="_mirror").count() == 2


def test_a_force_push_at_the_source_is_undone_and_stays_so(server, owner, source, host):
    source.commit({"work": "precious"})
    good, copy = source.head, owner.create("copy")
    mirror = add(owner, copy, "pull", host.url)
    source.git("reset", "--hard", "HEAD~")
    sync(owner, mirror)
    assert copy.refs.get().sha == source.head

    entry, activity = copy.ref_log.get(forced=True), f"/{copy}/activity"
    assert f"{activity}/{entry.pk}/restore" in owner.pages.get(activity).text
    owner.pages.submit(f"{activity}/{entry.pk}/restore", {"sha": source.head}, form_at=activity)

    kept = sync(owner, mirror)["kept"]
    assert kept == [{"ref": "refs/heads/stable", "sha": good}]
    assert copy.refs.get().sha == good
    stale = {"overwrite": [{**kept[0], "sha": source.head}]}
    assert owner.api.post(f"{mirror['url']}/sync", json=stale).status_code == 409
    assert sync(owner, mirror, overwrite=kept)["kept"] == []
    assert copy.refs.get().sha == source.head


def test_becoming_a_mirror_wipes_nothing(work, owner, repository, source, host):
    source.make_refs(["refs/heads/main"])

    mirror = add(owner, repository, "pull", host.url)

    assert mirror["kept"] == [{"ref": "refs/heads/main", "sha": work.head}]
    assert refs_at(owner.url(repository)) == source.refs | {"refs/heads/main": work.head}


@pytest.mark.both_databases("locks")
def test_a_push_mirror_follows_each_push_and_spares_work_at_the_target(work, owner, repository):
    store_object(owner.caller, repository, parse_pointer(pointer_to(b"large").encode()), [b"large"])
    work.push_commit({"large": pointer_to(b"large")})
    work.git("push", "origin", "main:refs/heads/gone")
    work.git("checkout", "-b", "topic")
    work.push_commit()
    pull = {"title": "Topic", "head": "topic", "base": "main"}
    owner.api.post(f"/repos/{repository}/pulls", json=pull).raise_for_status()
    target = owner.create("target")

    def ours():
        return {n: id for n, id in refs_at(owner.url(repository)).items() if "/pull/" not in n}

    mirror = add(owner, repository, "push", owner.url(target))

    assert mirror["status"] == "synced", mirror
    assert refs_at(owner.url(target)) == ours() != refs_at(owner.url(repository))
    assert target.lfs_objects.get().path.read_bytes() == b"large"
    work.git("commit", "--amend", "--allow-empty", "-m", "Again")
    work.git("push", "--force", "origin", "topic", ":gone")
    wait_until(lambda: refs_at(owner.url(target)) == ours(), "the push")

    there = owner.clone(target)
    there.git("checkout", "topic")
    there.push_commit({"there": "only there"})
    there.git("push", "origin", "HEAD:refs/heads/theirs")
    work.commit({"here": "only here"})
    work.git("push", "origin", "topic", "topic:main")
    failing = settled(owner, mirror, lambda now: now["status"] == "failing")

    assert "refs/heads/topic" in failing["error_message"]
    theirs = dict.fromkeys(("refs/heads/topic", "refs/heads/theirs"), there.head)
    assert refs_at(owner.url(target)) == ours() | theirs
    page = f"/{repository}/settings/mirrors/{mirror['id']}"
    assert "refs/heads/theirs" in owner.pages.get(page).text
    ticked = {"overwrite": f"{there.head} refs/heads/topic"}
    owner.pages.submit(f"{page}/sync", ticked, form_at=page)
    assert settled(owner, mirror)["status"] == "synced"
    assert refs_at(owner.url(target)) == ours() | {"refs/heads/theirs": there.head}


def test_hooks_hear_of_a_repository_that_becomes_a_mirror_and_stops(server, owner, host):
    copy, receiver = owner.create("copy"), Receiver()
    add_hook(owner, f"repos/{copy}", receiver.url, ["repository"])

    owner.api.delete(add(owner, copy, "pull", host.url)["url"]).raise_for_status()

    assert [each["changes"] for each in receiver.wait_for("repository", 3, seconds=20)] == [
        {"mirror_url": {"from": None}},
        {"default_branch": {"from": "main"}},
        {"mirror_url": {"from": host.url}},
    ]
    receiver.stop()


def test_code_that_has_become_private_is_not_sent_on_unasked(work, owner, repository):
    api, target = f"/repos/{repository}", owner.create("target")
    owner.api.patch(api, json={"private": False}).raise_for_status()
    mirror, public = add(owner, repository, "push", owner.url(target)), work.head
    owner.api.patch(api, json={"private": True}).raise_for_status()

    work.push_commit({"plans": "private"})

    stopped = sync(owner, mirror)
    assert target.refs.get().sha == public
    assert "made private" in stopped["error_message"]
    owner.api.patch(mirror["url"], json={"vcs_password": owner.token}).raise_for_status()
    assert settled(owner, mirror)["status"] == "synced"
    assert target.refs.get().sha == work.head


def test_a_new_owner_does_not_get_the_use_of_the_token(server, owner, stranger, host):
    copy, login = owner.create("copy"), f"{owner.login}-org"
    mirror = add(owner, copy, "pull", host.url, vcs_password=SECRET)
    create_organization(login, owner=owner.user)
    owner.api.post(f"/repos/{copy}/transfer", json={"new_owner": login}).raise_for_status()
    mirror["url"] = mirror["url"].replace(owner.login, login)
    host.calls.clear()

    stopped = sync(owner, mirror)

    assert host.calls == []
    assert "transferred" in stopped["error_message"]
    everything = {"include": ["~ALL"], "exclude": []}
    ruleset = {"name": "All", "enforcement": "active", "rules": [{"type": "deletion"}]}
    ruleset["conditions"] = {"ref_name": everything, "repository_name": everything}
    owner.api.post(f"/orgs/{login}/rulesets", json=ruleset).raise_for_status()
    copy.collaborators.create(user=stranger.user, role=Role.ADMIN)
    assert "only an owner" in stranger.api.patch(mirror["url"], json={"vcs_password": ""}).text
    owner.api.patch(mirror["url"], json={"vcs_password": ""}).raise_for_status()
    assert settled(owner, mirror)["status"] == "synced"


def test_a_sync_that_a_deletion_overtook_is_made_after_the_restore(server, owner, source, host):
    copy = owner.create("copy")
    with transaction.atomic():
        add_mirror(owner.caller, copy, direction="pull", url=host.url)
        delete_repository(owner.caller, copy)
    line = Delivery.objects.filter(line=f"mirror-pull repository:{copy.pk}", state="pending")
    wait_until(lambda: not line.exists(), "the delivery")

    restore_repository(owner.caller, Repository.objects.get(pk=copy.pk))

    wait_until(copy.refs.filter(sha=source.head).exists, "the sync", 20)


def test_an_lfs_object_that_comes_after_its_commit_is_still_sent(server, owner, source, host):
    source.commit({"large": pointer_to(b"late")})
    copy, target = owner.create("copy"), owner.create("target")
    pulled = add(owner, copy, "pull", host.url)
    pushed = add(owner, copy, "push", owner.url(target))
    assert "not here either" in pushed["notes"][0]
    # The target gets the commit, as a host does that takes a pointer without its object.
    owner.api.delete(add(owner, target, "pull", host.url)["url"]).raise_for_status()

    host.add_large_file(b"late")
    sync(owner, pulled)

    stored = wait_until(target.lfs_objects.first, "the object", 20)
    assert stored.path.read_bytes() == b"late"
    assert settled(owner, pushed, lambda now: not now["notes"])["status"] == "synced"


def test_a_purged_secret_does_not_come_back_nor_go_on(server, owner, source, host):
    clean = source.head
    source.commit({"key": SECRET})
    leak, copy, target = source.head, owner.create("copy"), owner.create("target")
    pulled = add(owner, copy, "pull", host.url)
    add(owner, copy, "push", owner.url(target))
    source.git("reset", "--hard", clean)
    sync(owner, pulled)
    assert forge("purge", copy, leak).returncode == 0
    source.git("reset", "--hard", leak)

    assert "was purged here" in sync(owner, pulled)["error_message"]

    assert copy.refs.get().sha == clean
    wait_until(target.refs.filter(sha=clean).exists, "the target")
    fork = owner.api.post(f"/repos/{copy}/forks", json={"name": "fork"}).raise_for_status().json()
    assert fork["mirror_url"] is None
    assert owner.api.get(f"/repos/{fork['full_name']}/mirrors").json() == []


def test_a_target_that_hangs_up_is_called_the_target(work, owner, repository, host):
    host.upset = lambda call: True

    assert "The target closed" in add(owner, repository, "push", host.url)["error_message"]


def test_a_failing_mirror_tells_its_owner_once(serve, owner, host):
    mail = MailServer()
    serve(FORGE_EMAIL_URL=mail.url, FORGE_EMAIL_FROM="forge@example.com")
    host.upset = lambda call: call.answer(401)
    copy = owner.create("copy")
    try:
        mirror = sync(owner, add(owner, copy, "pull", host.url, vcs_password=SECRET))

        assert "refused the credentials" in mail.wait_for(owner.user.email).get_content()
        assert "is failing" in words(owner.pages.get(f"/{copy}").text)
        host.upset = lambda call: False
        owner.api.patch(mirror["url"], json={"vcs_password": "another"}).raise_for_status()
        assert settled(owner, mirror)["status"] == "synced"
        assert "is failing" not in words(owner.pages.get(f"/{copy}").text)
        assert len(mail.inbox(owner.user.email)) == 1
    finally:
        mail.stop()


def test_bad_input_is_refused_by_its_field(server, owner, repository, host):
    outside = GitHost(None, address="127.0.0.2")
    good = {"direction": "pull", "vcs_url": host.url}
    for field, value in [
        ("vcs_url", outside.url),
        ("vcs_url", repository.clone_url),
        ("interval_minutes", 1),
        ("direction", "sideways"),
    ]:
        answer = owner.api.post(f"/repos/{repository}/mirrors", json=good | {field: value})
        assert answer.json()["errors"][0]["field"] == field
    outside.stop()
    assert owner.api.get(f"/repos/{repository}").json()["mirror_url"] is None

    typed = {"direction": "push", "url": host.url.replace("//", f"//me:{SECRET}@")}
    page = owner.pages.submit(f"/{repository}/settings/mirrors", typed).text
    assert host.url in page
    assert SECRET not in page
