import hashlib
import hmac
import json
import random
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from repos.git.layout import UPLOAD_FOLDERS
from repos.operations.backup.uploads import MODELS
from tests.support.backups import LOGIN, attach, checksums, sign_in
from tests.support.lfs import address, pointer
from tests.support.pages import words
from tests.support.programs import wait_until
from tests.support.receiver import SECRET, Receiver

PLANS = f"{LOGIN}/plans"
METRIC = "forge_backup_finished_timestamp_seconds"


def last_backup(site):
    return float(site.api.get(f"{site.url}/metrics").text.split(f"\n{METRIC} ")[1].split()[0])


def packs(folder):
    return sorted((folder / "objects" / "pack").glob("*.pack"))


def flip_a_bit(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.chmod(0o600)
    file.write_bytes(content)


def found(site, kind, query):
    return site.get(f"/search/{kind}", q=query)["total_count"]


def assert_holds_the_released_site(site):
    pages, issue = sign_in(site.url), site.get(f"/repos/{PLANS}/issues/1")
    assert (issue["title"], issue["created_at"]) == ("Naïve 修正 🎉", "2026-12-25T18:58:53Z")
    assert [label["name"] for label in issue["labels"]] == ["bug"]
    assert issue["milestone"]["due_on"].startswith("2031-02-03")
    assert pages.get("/attachments/2b9d8a59-6682-455c-acf1-c17a29e82246").content == bytes(
        range(256)
    )
    assert site.clone("plans").head == "941d7946bc578fc6d92ac4fed92b5bfd8229d756"
    assert site.get(f"/repos/{PLANS}/pulls/2")["merged"]
    assert (found(site, "issues", "naïve"), found(site, "code", "marmalade")) == (1, 1)
    return pages


def test_every_kind_of_upload_has_its_rows_checked():
    assert set(MODELS) == set(UPLOAD_FOLDERS)


def test_a_repeat_copies_only_what_is_new_and_never_gives_up_a_good_copy(site, tmp_path):
    work, directory = site.new_repository()
    nested = site.data / directory / "forge" / UPLOAD_FOLDERS[-1] / "ab" / "cd"
    nested.parent.mkdir(parents=True)
    nested.write_bytes(b"half")
    for stray in ("incoming-x/pack/pack-1.pack", "pack/pack-2.pack"):
        (site.data / directory / "objects" / stray).parent.mkdir(parents=True, exist_ok=True)
        (site.data / directory / "objects" / stray).write_bytes(b"on its way")
    backup, before = tmp_path / "deep" / "backup", last_backup(site)
    site.run("backup", backup)

    assert last_backup(site) > before
    assert {path.stat().st_mode & 0o77 for path in [backup, *backup.rglob("*")]} == {0}
    assert not list(backup.rglob("pack-[12].pack"))
    (site.data / directory / "objects/pack/pack-2.pack").unlink()
    [first] = packs(backup / directory)
    copy = first.stat()

    work.push_commit()
    nested.write_bytes(b"half and whole")
    assert "New files: 4." in site.run("backup", backup)  # A pack is three.
    assert (first.stat().st_ino, first.stat().st_mtime_ns) == (copy.st_ino, copy.st_mtime_ns)
    assert (backup / nested.relative_to(site.data)).read_bytes() == b"half and whole"
    assert len(list(backup.glob("snapshots/*"))) == 1

    original = packs(site.data / directory)[0]
    held, content = backup / original.relative_to(site.data), original.read_bytes()
    original.unlink()
    assert f"{work.name}: it has lost objects" in site.refused("backup", backup)
    assert held.read_bytes() == content
    original.write_bytes(content)

    flip_a_bit(held)
    assert f"{held} does not match its checksum" in site.run("backup", backup, "--verify")
    assert held.read_bytes() == content
    listed = words(sign_in(site.url).get("/admin/upkeep/backup/").text)
    assert f"Failed: the backup is whole but for {work.name}." in listed


@pytest.mark.both_databases("locks, and is killed")
def test_a_missing_repository_fails_the_backup_by_name_and_the_rest_is_backed_up(
    site, empty_site, tmp_path
):
    (lost, directory), (sound, _) = site.new_repository(), site.new_repository()
    site.run("backup", backup := tmp_path / "backup")
    good, finished = checksums(backup / directory), last_backup(site)
    shutil.rmtree(site.data / directory)
    try:
        sound.push_commit()
        for destination in (backup, backup, tmp_path / "first"):
            assert f"but for {lost.name}." in site.refused("backup", destination)
        assert (checksums(backup / directory), last_backup(site)) == (good, finished)
    finally:  # As the manual says.
        shutil.copytree(backup / directory, site.data / directory, dirs_exist_ok=True)
        site.run("doctor", "--repair", lost.name)
    assert (site.data / directory / "config").exists()
    lost.push_commit()

    whole = empty_site()
    assert "and it is sound" in whole.run("restore", backup)
    assert (sound.head,) in whole.sql("SELECT sha FROM refs_ref")
    said = empty_site().run("restore", tmp_path / "first", "--accept-damage")
    assert f"{lost.name}: its refs reach objects that are gone" in said
    assert said.count("warning") == 1


@pytest.mark.both_databases("locks, and is killed")
def test_a_backup_holds_off_upkeep_but_not_pushes_and_a_killed_one_spoils_nothing(site, tmp_path):
    work, directory = site.new_repository()
    site.run("backup", backup := tmp_path / "backup")
    whole, finished = checksums(backup), last_backup(site)
    work.push_commit()

    full = site.start_faulty("full", "backup", backup)
    assert full.wait(60) == 1
    assert f"{backup} is full" in full.log.read_text()
    assert checksums(backup) == whole

    held = site.start_faulty("held after the snapshot", "backup", backup)
    work.push_large(5)  # This makes housekeeping due.
    pending = "SELECT 1 FROM outbox_delivery WHERE state = 'pending' AND line_id LIKE 'housekeep%'"
    wait_until(lambda: not site.sql(pending), "housekeeping to stand back")
    with ThreadPoolExecutor() as pool:
        pruning = pool.submit(site.run, "housekeep", "--prune", work.name)
        try:
            assert "another backup or restore is using" in site.refused("backup", backup)
            assert (len(packs(site.data / directory)), pruning.done()) == (3, False)
        finally:
            held.kill()
        pruning.result()
    assert whole.items() <= checksums(backup).items()
    assert last_backup(site) == finished

    site.run("backup", backup)
    assert len(packs(backup / directory)) == len(packs(site.data / directory)) == 1
    assert len(list(backup.glob("snapshots/*"))) == 1


def test_what_would_overwrite_or_misread_something_is_refused(site, empty_site, tmp_path):
    site.run("backup", backup := tmp_path / "backup")
    assert "is in the data directory" in site.refused("backup", site.data / "backup")
    assert "something other than a backup" in site.refused("backup", tmp_path)
    key = (site.data / "secret-key").read_text()
    assert "is not empty" in site.refused("restore", backup)
    assert (site.data / "secret-key").read_text() == key

    new, manifest = empty_site(), backup / "manifest.jsonl"
    assert "holds no finished backup" in new.refused("restore", tmp_path)
    assert "Unset it, or set it to" in new.refused("restore", backup, FORGE_SECRET_KEY="x" * 40)
    header, *entries, _ = manifest.read_text().splitlines(keepends=True)
    later = json.loads(header)
    later["migrations"].append(["upkeep", "9999_later"])
    later["run_id"] = "00000000-0000-0000-0000-000000000000"
    body = "".join([json.dumps(later), "\n", *entries])
    manifest.write_text(body + json.dumps({"sha256": hashlib.sha256(body.encode()).hexdigest()}))
    assert "made by a newer Forge" in new.refused("restore", backup)
    assert "a backup of another site" in site.refused("backup", backup)
    manifest.write_text(manifest.read_text().replace(PLANS, "other/name"))
    assert f"{manifest} is damaged" in new.refused("restore", backup)


@pytest.fixture
def receiver():
    started = Receiver()
    yield started
    started.stop()


@pytest.mark.needs("postgres")
def test_a_busy_site_moves_from_sqlite_to_postgresql_and_back(
    site, postgresql, empty_site, receiver, tmp_path
):
    pages = assert_holds_the_released_site(site)
    work, directory = site.new_repository()
    api, issue = f"/repos/{work.name}", f"/{work.name}/issues/1"
    site.post(f"{api}/issues", title="First")
    kept, dropped = (attach(pages, issue, content) for content in (b"kept", b"dropped"))
    large = random.Random(1).randbytes(200_000)
    stored = address(work.name, large)
    site.api.put(f"{site.url}{stored}/{len(large)}", content=large).raise_for_status()
    work.push_commit({"large.bin": pointer(large)})
    uploads = site.post(f"{api}/releases", tag_name="v1")["upload_url"].partition("{")[0]
    sent = site.api.post(uploads, params={"name": "built.bin"}, content=large[::-1])
    asset = sent.raise_for_status().json()["browser_download_url"].removeprefix(site.url)
    receiver.hang()
    config = {"url": receiver.url, "secret": SECRET, "content_type": "json"}
    hook = site.post(f"{api}/hooks", config=config, events=["fork"])
    wait_until(lambda: receiver.calls, "the ping to be under way")
    site.sql("UPDATE sqlite_sequence SET seq = 500 WHERE name = 'repositories_repository'")

    commits, titles, stop = [], [], threading.Event()

    def repeat(results, write):
        while not stop.is_set():
            results.append(write())

    with ThreadPoolExecutor() as pool:
        writers = [
            pool.submit(repeat, commits, work.push_commit),
            pool.submit(repeat, titles, lambda: site.post(f"{api}/issues", title="More")["number"]),
        ]
        try:
            wait_until(lambda: commits and titles, "the first writes")
            commit, number = commits[-1], titles[-1]
            running = site.start_faulty("held after the snapshot", "backup", tmp_path / "backup")
            key = dropped.rpartition("/")[2].replace("-", "")
            site.sql("DELETE FROM issues_attachment WHERE id = ?", key)
            (site.data / directory / "forge" / "attachments" / key).unlink()
            running.release()
            assert running.wait(60) == 0, running.log.read_text()
        finally:
            stop.set()
        for writer in writers:
            writer.result()
    site.api.delete(f"{api}/hooks/{hook['id']}").raise_for_status()
    receiver.reply = 200
    receiver.calls.clear()

    grown = empty_site(postgresql.new_database())
    grown.settings["FORGE_SECRET_KEY"] = (site.data / "secret-key").read_text()
    assert "and it is sound" in grown.run("restore", tmp_path / "backup")
    assert not (grown.data / "secret-key").exists()
    grown.serve()
    grown.run("doctor")
    pages = assert_holds_the_released_site(grown)
    assert (pages.get(kept).content, pages.get(dropped).status_code) == (b"kept", 404)
    assert grown.api.get(grown.url + stored).content == large
    assert pages.get(f"/{work.name}/raw/main/large.bin").content == large
    assert pages.get(asset, follow_redirects=True).content == large[::-1]
    assert grown.get(f"{api}/issues/{number}")["title"] == "More"
    receiver.wait_for("ping")
    ping = receiver.accepted("ping")[0]
    signature = hmac.new(SECRET.encode(), ping.body, "sha256").hexdigest()
    assert ping.headers["X-Hub-Signature-256"] == f"sha256={signature}"
    clone = grown.clone(work.name.partition("/")[2])
    clone.git("merge-base", "--is-ancestor", commit, "HEAD")
    clone.push_commit()
    assert grown.post("/user/repos", name="after", auto_init=True)["id"] > 500
    grown.post(f"{api}/issues", title="On PostgreSQL")

    assert "the database is not empty" in empty_site(grown.settings["FORGE_DATABASE_URL"]).refused(
        "restore", tmp_path / "backup"
    )
    grown.run("backup", backup := tmp_path / "backup")  # It is still the same site.
    grown.stop()

    pack = max(packs(backup / directory), key=lambda file: file.stat().st_mtime_ns)
    flip_a_bit(pack)
    (backup / directory / "forge/attachments" / kept[-36:].replace("-", "")).unlink()
    small = empty_site()
    said = small.refused("restore", backup)
    assert f"{work.name}: {pack} does not match its checksum" in said
    assert (said.count("warning"), said.count("is missing")) == (2, 1)
    killed = small.start_faulty("killed among the migrations", "restore", backup, "--accept-damage")
    assert killed.wait(60) < 0
    assert "has not finished" in small.refused("serve")

    said = small.run("restore", backup, "--accept-damage")
    assert f"{work.name}: its refs reach objects that are gone" in said
    assert f"{work.name}: the upload notes.bin" in said
    assert (
        small.sql("SELECT min(cache_epoch) FROM repositories_repository")[0][0]
        > max(site.sql("SELECT cache_epoch FROM repositories_repository"))[0]
    )
    small.serve()
    pages = assert_holds_the_released_site(small)
    assert small.api.get(small.url + stored).content == large
    assert pages.get(asset, follow_redirects=True).content == large[::-1]
    assert found(small, "issues", "PostgreSQL") == 1
    assert small.post("/user/repos", name="later")["id"] > 501


def test_a_restored_site_has_the_host_key_that_its_clients_know(site):
    assert site.get("/meta")["ssh_key_fingerprints"] == {
        "SHA256_ED25519": "vOYpvxRs0D1S6wAj6Ja1JCwcnvTGLKdkDsUATOxr1FI"
    }


def test_what_the_first_release_stored_is_kept_from_the_sweep(site):
    [(is_kept,)] = site.sql("SELECT is_kept FROM issues_attachment ORDER BY created_at LIMIT 1")
    assert is_kept
