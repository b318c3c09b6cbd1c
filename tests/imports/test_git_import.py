import base64
import hashlib
import json
import os
import random
import ssl
import threading
from datetime import timedelta

import pytest
import trustme
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from forge.accounts.models import AuditEntry, Token
from forge.outbox import lines
from forge.outbox.models import Delivery, Event, Line
from repos.git import pktline
from repos.git.pointers import parse_pointer
from repos.imports import history, large_files, runner
from repos.imports.actions import MAX_RUNNING_FOR_ONE, start_import
from repos.imports.models import Import
from repos.imports.steps import Run, Superseded
from repos.lfs.actions import store_object
from repos.repositories.models import Repository
from tests.support.clones import refs_at, run_git
from tests.support.git_host import GitHost, pointer_to
from tests.support.github_schemas import check_response
from tests.support.pages import words
from tests.support.programs import wait_until
from tests.support.server import forge

SECRET = "a-secret-that-nobody-may-see"


@pytest.fixture
def new_host(source):
    hosts = []

    def start(**options):
        hosts.append(GitHost(source.path, **options))
        return hosts[-1]

    yield start
    Import.objects.filter(state="running").delete()  # Or they would go on calling these ports.
    for each in hosts:
        each.stop()


@pytest.fixture
def host(new_host):
    return new_host()


def start(person, url, name="copy", **fields):
    answer = person.api.post("/user/imports", json={"vcs_url": url, "name": name, **fields})
    assert answer.status_code == 202, answer.text
    return answer.headers["Location"]


def follow(person, address, until=lambda job: job["status"] != "importing"):
    def look():
        job = person.api.get(address).raise_for_status().json()
        return job if until(job) else None

    return wait_until(look, "the import")


def outcome(person, url, name, **fields):
    return follow(person, start(person, url, name, **fields))


def job_of(person, name="copy"):
    return Import.objects.get(repository__owner=person.user, repository__name=name)


def redirect_to(other):
    def upset(call):
        path = call.path.replace("/old/name", "/team/project")
        return call.answer(301, headers={"Location": other.origin + path})

    return upset


def test_a_private_repository_is_imported_once_its_token_is_right(server, work, owner, repository):
    work.git("checkout", "-b", "stable")
    work.push_commit({"code.py": "def imported_marker(): ...\n"}, "Fixes #1")
    large = b"kept in LFS"
    pointer = parse_pointer(pointer_to(large).encode())
    store_object(owner.caller, repository, pointer, [large])
    work.push_commit({"large.bin": pointer_to(large)})
    work.git("tag", "-a", "v1", "-m", "One")
    work.git("notes", "add", "-m", "Noted")
    work.git("push", "origin", "v1", "refs/notes/*")
    owner.api.patch(f"/repos/{repository}", json={"default_branch": "stable"}).raise_for_status()
    pasted = f" {owner.url(repository, SECRET).removesuffix('.git')}/tree/main "
    form = {"url": pasted, "kind": "git", "owner": owner.user.pk, "is_private": "private"}
    home = f"/{owner.login}/copy"

    assert "/new/import" in owner.pages.get("/new").text
    taken = owner.pages.submit("/new/import", form).text
    assert "name already exists" in taken
    assert "/tree/main" in taken
    assert "Give the credentials again" in taken
    assert owner.pages.submit("/new/import", form | {"name": "copy"}).headers["Location"] == home
    failed = follow(owner, f"/repos{home}/import")
    assert (failed["status"], failed["failed_step"]) == ("auth_failed", "history")
    assert not job_of(owner).encrypted_credentials
    page = owner.pages.get(home).text
    assert "Wrong credentials" in page
    assert f"{home}/import" in owner.pages.get("/new/import").text

    owner.pages.submit(f"{home}/import/retry", {"token": f" {owner.token} "}, form_at=home)

    assert follow(owner, f"/repos{home}/import")["status"] == "complete"
    check_response(owner.api.get(f"/repos{home}/import"))
    copy = job_of(owner).repository
    assert refs_at(owner.url(copy)) == refs_at(owner.url(repository))
    assert len(refs_at(owner.url(copy))) == 4
    assert owner.clone(copy).git("branch", "--show-current") == "stable"
    assert copy.lfs_objects.get().path.read_bytes() == large
    assert "code.py" in owner.pages.get(home).text
    assert not job_of(owner).encrypted_credentials
    events = Event.objects.filter(aggregate=f"repository:{copy.pk}")
    assert [event.kind for event in events] == ["repository.created"]
    query = {"q": f"imported_marker repo:{copy}"}
    wait_until(lambda: owner.api.get("/search/code", params=query).json()["items"], "the index")
    stored = str([*Import.objects.values(), *AuditEntry.objects.values()])
    for text in (taken, page, str(failed), stored, server.output):
        assert SECRET not in text
        assert owner.token not in text
    assert owner.api.delete(f"/repos{home}/import").status_code == 409
    assert owner.api.patch(f"/repos{home}/import").status_code == 409


def test_an_unfinished_import_is_absent_or_refused_and_can_be_abandoned(
    server, owner, stranger, administrator, anonymous, host
):
    host.upset = lambda call: call.answer(429, headers={"Retry-After": "600"})
    address, name = start(owner, host.url, private=False), f"{owner.login}/copy"
    waiting = follow(owner, address, lambda job: job["waiting_until"])
    assert "rate limit" in waiting["status_text"]

    assert "Waiting for the rate limit" in words(owner.pages.get(f"/{name}").text)
    for path in (f"/{name}", f"/{name}/import", f"/{name}/issues"):
        assert stranger.pages.get(path).status_code == anonymous.get(path).status_code == 404
    for method in ("GET", "PATCH", "DELETE"):
        assert stranger.api.request(method, address).status_code == 404
    assert owner.api.get("/user/repos").json() == []
    assert name not in owner.pages.get("/explore").text
    assert owner.api.get(f"/repos/{name}").status_code == 409
    assert owner.api.post(f"/repos/{name}/forks").status_code == 409
    assert "has not finished" in run_git("ls-remote", owner.url(name)).said
    assert owner.api.post("/user/repos", json={"name": "COPY"}).status_code == 422
    row = administrator.pages.get(f"/admin/imports/import/{job_of(owner).pk}/change/")
    assert host.url in row.text
    assert "Sealed" not in row.text

    for number in range(1, MAX_RUNNING_FOR_ONE):
        start(owner, host.url, f"more-{number}")
    refused = owner.api.post("/user/imports", json={"vcs_url": host.url})
    assert refused.status_code == 409
    assert "the limit" in refused.text

    reader = {"Authorization": f"token {owner.new_token('read')}"}
    assert owner.api.delete(address, headers=reader).status_code == 403
    assert owner.api.delete(f"/repos/{owner.login}/more-1/import").status_code == 204
    abandoned = job_of(owner).repository
    owner.pages.submit(f"/{name}/import/abandon", form_at=f"/{name}")
    assert owner.api.post("/user/repos", json={"name": "copy"}).status_code == 201
    assert Repository.objects.filter(pk=abandoned.pk, is_purging=False).first() is None


@pytest.mark.both_databases("sends odd text")
def test_what_cannot_come_is_explained_and_the_rest_comes(server, owner, source, host, new_host):
    storage, large = new_host(), b"large" * 1000
    host.storage, storage.large_files = storage.origin, host.large_files
    lost, damaged = pointer_to(b"lost"), host.add_large_file(b"sound", served=b"wrong")
    source.commit({"large": host.add_large_file(large), "lost": lost, "damaged": damaged})
    source.git("rm", "large")
    source.commit()
    source.make_refs(["refs/heads/main", "refs/pull/1/head", "refs/heads/-dash"])
    source.git("update-ref", os.fsdecode(b"refs/heads/caf\xe9"), "HEAD")
    source.git("tag", "blob", source.write_object("blob", b"a key"))

    job = outcome(owner, host.url.removesuffix(".git"), "copy", vcs_password=SECRET)

    assert job["status"] == "complete", job
    copy, notes = job_of(owner).repository, "\n".join(job["notes"])
    assert set(refs_at(owner.url(copy))) == {
        *("refs/heads/main", "refs/heads/stable", "refs/tags/blob")
    }
    assert copy.default_branch == "stable"
    for reason in ("refs/pull/", "with a hyphen", "not UTF-8", "source lacks it", "is damaged"):
        assert reason in notes
    stored = copy.lfs_objects.get()
    assert (stored.oid, stored.path.read_bytes()) == (hashlib.sha256(large).hexdigest(), large)
    assert all(sent for _, sent in host.calls)
    assert {sent for _, sent in storage.calls} == {None}
    assert "left some things out" in owner.pages.get(f"/{copy}/import").text


def test_each_hop_is_vetted_and_no_other_host_gets_the_credentials(server, owner, host, new_host):
    old, outside = new_host(), new_host(address="127.0.0.2")
    refused = owner.api.post("/user/imports", json={"vcs_url": outside.url})
    (error,) = refused.json()["errors"]
    assert error["field"] == "vcs_url"
    assert "FORGE_OUTBOUND_ALLOW" in error["message"]
    url = f"{old.origin}/old/name.git"

    old.upset = redirect_to(host)
    assert outcome(owner, url, "moved", vcs_password=SECRET)["status"] == "complete"
    assert old.calls[0][1]
    assert {sent for _, sent in host.calls} == {None}

    old.upset = lambda call: "/old/" in call.path and redirect_to(old)(call)
    assert outcome(owner, url, "renamed", vcs_password=SECRET)["status"] == "complete"
    assert all(sent for _, sent in old.calls)

    old.upset = redirect_to(old)
    assert "redirects more than" in outcome(owner, url, "loop")["error_message"]
    old.upset = redirect_to(outside)
    assert outcome(owner, url, "led-astray")["cause"] == "address"
    assert outside.calls == []


@pytest.mark.both_databases("sends odd text")
def test_a_failure_names_its_cause(server, owner, source, host):
    assert outcome(owner, f"{host.origin}/no/such", "absent")["cause"] == "not_found"

    host.upset = lambda call: call.answer(200, f"{source.head}\trefs/heads/stable\n".encode())
    assert "smart HTTP" in outcome(owner, host.url, "dumb")["error_message"]

    host.upset = lambda call: False
    blob = bytes.fromhex(source.write_object("blob", b"x"))
    source.git("tag", "bad", source.write_object("tree", b"100644 .git\0" + blob))
    job = outcome(owner, host.url, "malformed")
    assert job["cause"] == "source"
    assert "fsck error" in job["error_message"]
    assert not list(job_of(owner, "malformed").repository.git.path.glob("objects/*/*.pack"))


def test_passing_trouble_is_retried_and_never_repeats_a_secret(server, owner, host):
    def complain(call):
        sent = call.headers["Authorization"]
        said = f"no {sent} or {base64.b64decode(sent[6:]).decode()}"
        return call.body and call.answer(200, pktline.error(said))

    host.upset = complain
    address = start(owner, host.url, vcs_password=SECRET)
    troubled = follow(owner, address, lambda job: job["error_message"])
    host.upset = lambda call: False

    assert troubled["status"] == "importing"
    assert troubled["error_message"].endswith("no Basic *** or x-access-token:***")
    job = follow(owner, address)
    assert (job["status"], job["error_message"]) == ("complete", None)
    assert SECRET not in server.output


def test_an_import_goes_on_in_turns_and_shuts_out_an_earlier_one(owner, source, host, monkeypatch):
    source.commit({f"{number}.bin": host.add_large_file(b"%d" % number) for number in range(3)})
    with transaction.atomic():  # No worker is to hear of it.
        job = start_import(owner.caller, owner.user, "", url=host.url, is_private=True)
        lines.delete(f"importing repository:{job.repository_id}")
    monkeypatch.setattr(runner, "TURN_SECONDS", 0)
    counts = []

    while runner.take_turn(job.repository_id):
        counts.append(job.repository.lfs_objects.count())
        with pytest.raises(Superseded), Run(job).checkpoint(after="stale"):
            pass

    assert set(counts) == {0, 1, 2, 3}
    downloads = [path[1:] for path, _ in host.calls if path[1:] in host.large_files]
    assert downloads == sorted(host.large_files)
    assert job_of(owner, "project").state == "done"


def test_the_command_imports_an_empty_repository(server, owner, repository):
    name = f"{owner.login}/copy"
    refused = forge("import", owner.url(repository), name)
    assert "FORGE_IMPORT_TOKEN" in refused.stderr
    assert owner.token not in refused.stderr

    done = forge("import", repository.clone_url, name, FORGE_IMPORT_TOKEN=owner.token)

    assert done.returncode == 0, done.stderr
    assert refs_at(owner.url(name)) == {}


@pytest.mark.both_databases("crashes")
def test_an_import_survives_a_kill_and_obeys_the_sites_settings(
    server, serve, owner, source, host, new_host, tmp_path
):
    def stop_halfway(call):
        if call.body:
            status, pack = host.usual_answer(call)
            call.answer(status, pack[: len(pack) // 2])
            host.released.wait()
        return call.body

    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    secure = new_host(tls=context)
    distrusted = outcome(owner, secure.url, "secure")
    assert distrusted["cause"] == "tls"
    assert "CA_BUNDLE" in distrusted["error_message"]
    source.commit({"noise": random.Random(1).randbytes(500_000)})
    host.upset = stop_halfway
    address = start(owner, host.url, vcs_password=SECRET)
    wait_until(lambda: any(path.endswith("/git-upload-pack") for path, _ in host.calls), "the pack")
    assert SECRET not in str(Import.objects.values().last())

    server.kill()
    host.upset = lambda call: False
    Line.objects.filter(consumer="importing").exclude(lease=None).update(due_at=timezone.now())
    serve(
        FORGE_OUTBOUND_CA_BUNDLE=tmp_path / "ca.pem",
        FORGE_MAX_PUSH_SIZE="1M",
        FORGE_STALL_SECONDS=2,
    )

    assert follow(owner, address)["status"] == "complete"
    copy = job_of(owner).repository
    assert refs_at(owner.url(copy)) == source.refs
    assert not list(copy.git.path.glob("objects/incoming-*"))
    owner.api.patch(distrusted["url"]).raise_for_status()
    assert follow(owner, distrusted["url"])["status"] == "complete"

    source.commit({"noise": random.Random(2).randbytes(700_000)})
    assert "FORGE_MAX_PUSH_SIZE" in outcome(owner, host.url, "large")["error_message"]
    host.upset = lambda call: host.released.wait()
    assert follow(owner, start(owner, host.url, "slow"), lambda j: j["cause"])["cause"] == "timeout"


def test_an_import_stops_once_the_token_that_began_it_is_revoked(server, owner, host):
    asked, go_on = threading.Event(), threading.Event()
    host.upset = lambda call: asked.set() or not go_on.wait(60)
    token = {"Authorization": f"token {owner.new_token('write')}"}
    body = {"vcs_url": host.url, "name": "copy"}
    address = owner.api.post("/user/imports", json=body, headers=token).headers["Location"]
    assert asked.wait(60)

    Token.objects.filter(user=owner.user).latest("pk").delete()
    go_on.set()

    assert follow(owner, address)["cause"] == "access"
    assert not Repository.objects.get(owner=owner.user).refs.exists()
    owner.api.patch(address, json={}).raise_for_status()
    assert follow(owner, address)["status"] == "complete"


def test_a_waiting_import_goes_on_after_the_clock_steps_back(server, owner, host):
    host.upset = lambda call: call.answer(429, headers={"Retry-After": "600"})
    address = start(owner, host.url)
    follow(owner, address, until=lambda job: job["waiting_until"])
    host.upset = lambda call: False

    Import.objects.filter(creator=owner.user).update(
        not_before=F("not_before") + timedelta(hours=2)
    )

    assert follow(owner, address)["status"] == "complete"


def test_an_unfit_tree_in_a_pull_request_costs_only_that_ones_commits(server, owner, source, host):
    assert outcome(owner, host.url, "copy")["status"] == "complete"
    blob = bytes.fromhex(source.write_object("blob", b"x"))
    folder = bytes.fromhex(source.git("rev-parse", "HEAD^{tree}"))
    contents = [
        b"100644 z\0%s100644 a\0%s" % (blob, blob),
        b"120000 a\0%s40000 a\0%s" % (blob, folder),
    ]
    trees = [source.write_object("tree", each) for each in (*contents, b"100644 b\0" + blob)]
    for number, tree in enumerate(trees, 1):
        commit = source.git("commit-tree", tree, "-p", "HEAD", "-m", "Odd")
        source.git("update-ref", f"refs/pull/{number}/head", commit)

    job = catch_up(owner)

    names = set(job.repository.refs.values_list("name", flat=True))
    assert names == {"refs/heads/stable", "refs/pull/1/head", "refs/pull/3/head"}
    left = job.left_behind.get()
    assert left.what == "refs/pull/2/head"
    assert trees[1] in left.why
    assert any(trees[1] in note for note in job.notes)


def catch_up(person):
    """Run the steps of git again, on a repository that is no longer locked."""
    Import.objects.filter(pk=job_of(person).pk).update(state="running", cursor={})
    run = Run(job_of(person))
    history.fetch_refs(run, also=lambda name: name.startswith("refs/pull/"))
    list(large_files.STEP.work(run))
    Import.objects.filter(pk=run.job.pk).update(state="done")
    return job_of(person)


def test_catching_up_follows_the_source_and_keeps_what_was_moved_here(server, owner, source, host):
    source.commit({"one.bin": host.add_large_file(b"one")})
    source.make_refs([f"refs/heads/{name}" for name in ("forced", "gone", "ours", "dropped")])
    source.git("tag", "v1")
    assert outcome(owner, host.url, "copy")["status"] == "complete"
    copy = job_of(owner).repository
    work = owner.clone(copy)
    work.git("checkout", "ours")
    work.push_commit({"here": "made here"})
    work.git("push", "origin", ":dropped", "HEAD:refs/heads/new-here")
    source.git("branch", "-f", "forced", "HEAD~")
    source.git("branch", "-D", "gone")
    source.git("branch", "-m", "stable", "trunk")
    source.commit({"two.bin": host.add_large_file(b"two")})
    source.git("branch", "-f", "ours")
    source.git("branch", "gone/again")
    host.calls.clear()

    job = catch_up(owner)

    here = dict.fromkeys(("refs/heads/ours", "refs/heads/new-here"), work.head)
    expected = {name: id for name, id in source.refs.items() if "dropped" not in name} | here
    assert refs_at(owner.url(copy)) == expected
    assert owner.clone(copy).git("branch", "--show-current") == "trunk"
    assert copy.ref_log.get(forced=True).name == "refs/heads/forced"
    assert {each.what for each in job.left_behind.all()} == {
        "refs/heads/ours",
        "refs/heads/dropped",
    }
    tallies = {each.kind: (each.theirs, each.ours) for each in job.tallies.all()}
    assert tallies == {"branches": (5, 4), "tags": (1, 1), "LFS objects": (2, 2)}
    assert len(host.calls) == 4  # The refs, a pack, a batch and one object.
    host.calls.clear()
    catch_up(owner)
    assert len(host.calls) == 1


@pytest.mark.parametrize("is_per_object", [False, True])
def test_an_exhausted_lfs_budget_is_told_and_can_be_retried(
    server, owner, source, host, is_per_object
):
    source.commit({"large": host.add_large_file(b"large")})
    said = {"code": 403, "message": "There is no LFS budget left"}
    objects = {"objects": [{"oid": oid, "error": said} for oid in host.large_files]}
    status, body = (200, objects) if is_per_object else (403, said)
    host.upset = lambda call: "lfs" in call.path and call.answer(status, json.dumps(body).encode())

    failed = outcome(owner, host.url, "copy")

    assert (failed["status"], failed["failed_step"]) == ("error", "lfs")
    assert said["message"] in failed["error_message"]
    host.upset = lambda call: False
    owner.api.patch(failed["url"], json={}).raise_for_status()
    assert follow(owner, failed["url"])["status"] == "complete"
    assert job_of(owner).repository.lfs_objects.count() == 1


def test_a_hanging_source_holds_up_no_other_and_is_let_go(server, owner, host, new_host):
    hanging = new_host()
    hanging.upset = lambda call: hanging.released.wait()
    addresses = [start(owner, hanging.url, f"hanging-{number}") for number in range(3)]
    wait_until(lambda: len(hanging.calls) == 3, "the calls")
    jobs = Import.objects.filter(creator=owner.user)
    keys = [f"importing repository:{job.repository_id}" for job in jobs]

    assert outcome(owner, host.url, "copy")["status"] == "complete"

    for address in addresses:
        owner.api.delete(address).raise_for_status()
    pending = Delivery.objects.filter(line__in=keys, state="pending")
    wait_until(lambda: not pending.exists(), "the threads to be free")
