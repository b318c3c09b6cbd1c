import base64
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.checks import assert_sound, table
from tests.support.clones import git
from tests.support.editing import push_odd_entries, put, stored

RAW = {"Accept": "application/vnd.github.raw+json"}


@pytest.mark.both_databases("sends odd text")
def test_every_kind_of_entry_is_read_and_its_links_lead_back(work, owner, anonymous, repository):
    first = work.head
    push_odd_entries(work)

    def get(path, **options):
        return owner.api.get(f"/repos/{repository}/{path}", **options)

    listed = {entry["name"]: entry for entry in get("contents").json()}
    kinds = [listed[name]["type"] for name in ("docs", "link", "logo.bin", "vendor")]
    assert kinds == ["dir", "symlink", "file", "file"]
    latin = owner.api.get(listed["docs"]["url"]).json()[0]
    for url in (latin["url"], latin["git_url"]):
        assert base64.b64decode(owner.api.get(url).json()["content"]) == b"latin\n"
    assert anonymous.get(latin["download_url"]).content == b"latin\n"
    assert (
        anonymous.get(latin["download_url"].replace("caf%E9.txt", "readme.rst")).status_code == 403
    )

    assert get("contents/link").json()["path"] == "README.md"
    assert get("contents/dangling").json()["target"] == "../elsewhere"
    assert get("contents/vendor").json()["submodule_git_url"] == "../vendor.git"
    assert get("contents/huge.txt").json()["encoding"] == "none"
    assert get("contents/huge.txt", headers=RAW).text == "line\n" * 300_000
    assert get("readme", headers=RAW).text == "# Project\n"
    assert get("readme/docs").json()["path"] == "docs/readme.rst"
    assert len(get(f"contents/?ref={first}").json()) == 1
    assert "docs/readme.rst" in [
        e["path"] for e in get("git/trees/main?recursive=1").json()["tree"]
    ]
    for path in ("contents/nothing", "contents/link/x", "contents?ref=%00", "git/blobs/main"):
        assert get(path).status_code == 404


def test_a_wide_folder_gives_each_files_size(work, owner, repository):
    sizes = {f"wide/{number}": number % 150 for number in range(200)}
    work.push_commit({path: "x" * size for path, size in sizes.items()})

    tree = owner.api.get(f"/repos/{repository}/git/trees/main?recursive=1").json()["tree"]
    folder = owner.api.get(f"/repos/{repository}/contents/wide").json()
    for entries in (tree, folder):
        assert {e["path"]: e["size"] for e in entries if "/" in e["path"]} == sizes


@pytest.mark.both_databases("sends odd text")
def test_a_file_is_written_and_deleted_only_by_one_who_has_seen_it(server, owner, repository):
    def delete(**body):
        url = f"/repos/{repository}/contents/a/caf%E9"
        return owner.api.request("DELETE", url, json={"message": "Delete", **body})

    author = {"name": "A <B>", "email": "a@example.com", "date": "2020-01-02T03:04:05Z"}
    made = put(owner, repository, "a/caf%E9", b"one", author=author)
    assert made.status_code == 201
    assert owner.api.get(made.json()["commit"]["url"]).json() == made.json()["commit"]
    assert made.json()["commit"]["author"] == author | {"name": "A B"}
    stale = made.json()["content"]["sha"]
    assert put(owner, repository, "a/caf%E9").json()["errors"][0]["field"] == "sha"
    changed = put(owner, repository, "a/caf%E9", b"two", sha=stale)
    assert (changed.status_code, stored(repository, b"main:a/caf\xe9")) == (200, b"two")

    before = table(repository)
    assert put(owner, repository, "a/caf%E9", sha=stale).status_code == 409
    assert put(owner, repository, "b", branch="nowhere").status_code == 404
    for path in ("", "a", "a/", ".git/x", "a/caf%E9/x"):
        assert put(owner, repository, path).status_code == 422
    url = f"/repos/{repository}/contents/b"
    assert "Base64" in owner.api.put(url, json={"message": "m", "content": "é"}).text
    reader = {"Authorization": f"token {owner.new_token('read')}"}
    assert owner.api.put(url, headers=reader).status_code == 403
    assert (delete().status_code, delete(sha=stale).status_code) == (422, 409)
    assert table(repository) == before

    assert delete(sha=changed.json()["content"]["sha"]).json()["content"] is None
    assert delete(sha=stale).status_code == 404
    assert owner.api.get(f"/repos/{repository}/contents").json() == []
    assert_sound(repository)


@pytest.mark.both_databases("races")
def test_ten_edits_of_ten_files_all_land_and_of_one_file_one(server, owner, repository):
    put(owner, repository, "README.md").raise_for_status()
    sha = owner.api.get(f"/repos/{repository}/readme").json()["sha"]
    with ThreadPoolExecutor(15) as pool:
        apart = pool.map(lambda n: put(owner, repository, f"d/{n}"), range(10))
        same = pool.map(lambda n: put(owner, repository, "README.md", b"%d" % n, sha=sha), range(5))
    assert [answer.status_code for answer in apart] == [201] * 10
    assert sorted(answer.status_code for answer in same) == [200, 409, 409, 409, 409]
    assert len(git("ls-tree", "main:d", cwd=repository.git.path).splitlines()) == 10
    assert_sound(repository)


def test_refs_are_listed_made_moved_and_deleted(work, owner, repository):
    old, new, base = work.head, work.push_commit(), f"/repos/{repository}/git"
    work.git("tag", "-am", "One", "v1")
    work.git("push", "--tags")

    def create(ref, sha=old):
        return owner.api.post(f"{base}/refs", json={"ref": ref, "sha": sha})

    def names(path):
        return [ref["ref"] for ref in owner.api.get(f"{base}/{path}").json()]

    url = create("refs/heads/fix/#42").json()["url"]
    assert create("refs/heads/fix/#42").json()["message"] == "Reference already exists"
    tree = work.git("rev-parse", "HEAD^{tree}")
    assert create("refs/tags/tree", tree).json()["object"]["type"] == "tree"
    for refused in (
        create("refs/heads/tree", tree),
        create("refs/heads/x", "1" * 40),
        create("refs/heads/x", "0" * 40),
        create("refs/pull/1/head"),
        create("topic"),
    ):
        assert refused.status_code == 422
    assert names("matching-refs/heads/f") == names("refs/heads/fix") == ["refs/heads/fix/#42"]
    assert (len(names("refs")), names("matching-refs/heads/F")) == (4, [])
    assert owner.api.get(f"{base}/ref/heads/fix").status_code == 404
    tag = owner.api.get(owner.api.get(f"{base}/ref/tags/v1").json()["object"]["url"]).json()
    assert (tag["message"], tag["object"]["sha"]) == ("One\n", new)

    assert owner.api.patch(url, json={"sha": new}).json()["object"]["sha"] == new
    assert owner.api.patch(url, json={"sha": old}).json()["message"].endswith("not a fast forward")
    assert owner.api.patch(url, json={"sha": old, "force": True}).status_code == 200
    assert [owner.api.delete(url).status_code for _ in range(2)] == [204, 422]
    assert owner.api.delete(f"{base}/refs/heads/main").status_code == 422

    activity = f"/repos/{repository}/activity"
    rows = owner.api.get(activity, params={"ref": "fix/#42", "actor": owner.login}).json()
    kinds = [row["activity_type"] for row in rows]
    assert kinds == ["branch_deletion", "force_push", "push", "branch_creation"]
    assert owner.api.get(f"{activity}?activity_type=force_push&time_period=day").json() == [rows[1]]
    assert owner.api.get(f"{activity}?activity_type=other").status_code == 422
    assert_sound(repository)
