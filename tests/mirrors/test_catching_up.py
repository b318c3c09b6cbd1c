"""What follows the refs that an import moves as it catches up."""

from repos.imports.models import Import
from tests.mirrors.test_mirrors import add
from tests.support.clones import refs_at
from tests.support.importing import ok
from tests.support.programs import wait_until
from tests.support.receiver import Receiver, add_hook


def imported(owner, host):
    ok(owner.api.post("/user/imports", json={"vcs_url": host.url, "name": "copy"}))
    return finished(owner).repository


def catch_up(owner):
    ok(owner.api.post(f"/repos/{owner.login}/copy/import/catch_up", json={}))
    return finished(owner)


def finished(owner):
    return wait_until(Import.objects.filter(creator=owner.user, state="done").first, "the import")


def test_pull_requests_and_search_follow_but_no_hook_or_issue(server, owner, source, host):
    for branch in ("moved", "gone", "merged"):
        source.git("checkout", "-b", branch, "stable")
        source.commit({branch: branch})
    source.git("checkout", "stable")
    api, receiver = f"/repos/{(copy := imported(owner, host))}", Receiver()
    for branch in ("moved", "gone", "merged"):
        ok(owner.api.post(f"{api}/pulls", json={"title": "A", "head": branch, "base": "stable"}))
    ok(owner.api.post(f"{api}/issues", json={"title": "Not the source's fourth"}))
    add_hook(owner, f"repos/{copy}", receiver.url, ["push", "delete", "repository"])
    source.git("checkout", "moved")
    source.commit()
    source.git("checkout", "stable")
    source.git("merge", "merged")
    source.commit({"jam.py": "marmalade = 1\n"})
    source.git("commit", "--allow-empty", "-m", "Fixes #4")
    source.git("branch", "-D", "gone")

    catch_up(owner)

    def pulls():
        found = (ok(owner.api.get(f"{api}/pulls/{number}")) for number in (1, 2, 3))
        return [(each["state"], each["merged"]) for each in found]

    expected = [("open", False), ("closed", False), ("closed", True)]
    wait_until(lambda: pulls() == expected, "the pull requests", 20)
    assert refs_at(owner.url(copy))["refs/pull/1/head"] == source.refs["refs/heads/moved"]
    search = {"q": f"marmalade repo:{copy}"}
    wait_until(lambda: ok(owner.api.get("/search/code", params=search))["total_count"], "search")
    wait_until(lambda: "Python" in ok(owner.api.get(f"{api}/languages")), "the languages")

    source.git("checkout", "moved")
    catch_up(owner)
    assert receiver.wait_for("repository")[0]["changes"] == {"default_branch": {"from": "stable"}}
    assert receiver.accepted("push") == receiver.accepted("delete") == []
    assert ok(owner.api.get(f"{api}/issues/4"))["state"] == "open"
    receiver.stop()


def test_what_a_pull_mirror_moved_was_not_changed_here(server, owner, source, host):
    copy = imported(owner, host)
    source.commit()
    ok(owner.api.delete(add(owner, copy, "pull", host.url)["url"]))
    source.commit()

    job = catch_up(owner)

    assert refs_at(owner.url(copy)) == source.refs
    assert not job.left_behind.exists()
