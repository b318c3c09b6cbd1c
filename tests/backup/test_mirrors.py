from tests.support.git_host import GitHost, pointer_to
from tests.support.programs import wait_until


def test_a_restored_site_has_its_imports_reports_and_its_mirrors_go_on(site, empty_site, tmp_path):
    def until(where, path, status):
        return wait_until(lambda: (now := where.get(path))["status"] == status and now, status)

    source, _ = site.new_repository()
    source.commit({"large": pointer_to(b"lost")})
    host = GitHost(source.path)
    site.post("/user/imports", vcs_url=host.url, name="moved")
    api = f"/repos/{source.name.partition('/')[0]}/moved"
    counts = until(site, f"{api}/import", "complete")["counts"]
    left = site.get(f"{api}/import/left_behind")
    assert [each["kind"] for each in left] == ["LFS objects"]
    made = site.post(f"{api}/mirrors", direction="pull", vcs_url=host.url, vcs_password="hush")
    until(site, mirror := f"{api}/mirrors/{made['id']}", "synced")
    site.run("backup", tmp_path / "backup")
    site.api.delete(mirror).raise_for_status()

    (restored := empty_site()).run("restore", tmp_path / "backup")

    restored.serve()
    assert restored.get(f"{api}/import")["counts"] == counts
    assert restored.get(f"{api}/import/left_behind") == left
    assert restored.get(api)["mirror_url"] == host.url
    credentials = host.calls[-1][1]
    host.calls.clear()
    source.git("commit", "--amend", "-m", "Forced")  # Only what the mirror wrote is overwritten.
    restored.post(f"{mirror}/sync")
    assert until(restored, mirror, "synced")["kept"] == []
    assert restored.get(f"{api}/commits/HEAD")["sha"] == source.head
    assert credentials
    assert {sent for _, sent in host.calls} == {credentials}
    host.stop()
