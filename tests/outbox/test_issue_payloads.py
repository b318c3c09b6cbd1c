from forge.accounts.actions import create_organization
from forge.accounts.callers import Caller
from forge.outbox import lines
from forge.outbox.models import Line
from repos.issues.actions import close_issue, open_issue
from repos.lifecycle.changes import transfer_repository
from repos.lifecycle.deletion import delete_repository, start_purge
from repos.lifecycle.purging import purge_due
from repos.repositories.actions import create_repository
from repos.repositories.models import Repository
from tests.support.people import unique
from tests.support.programs import wait_until
from tests.support.receiver import add_hook


def held(subject):
    """Let what is on the webhooks' line go, and hold whatever follows."""
    key = f"webhooks {subject}"
    wait_until(lambda: Line.objects.filter(pk=key, due_at=None).exists(), "an empty line")
    lines.pause(key)
    return key


def test_payloads_tell_how_things_stood_then(server, owner, repository, receiver):
    api, base = owner.api, f"/repos/{repository}"
    add_hook(owner, base[1:], receiver.url, events=["*"])
    issue = api.post(f"{base}/issues", json={"title": "Crash"}).json()
    url, keys = issue["url"], [held(f"issue:{issue['id']}"), held(f"repository:{repository.pk}")]

    api.post(f"{base}/milestones", json={"title": "v1", "due_on": "2030-01-31T00:00:00Z"})
    triage = {"labels": ["bug"], "assignees": [owner.login], "milestone": 1}
    api.patch(url, json={"title": "Hang", **triage})
    comment = api.post(f"{url}/comments", json={"body": "One"}).json()
    api.patch(comment["url"], json={"body": "Two"})
    api.delete(comment["url"])
    api.patch(url, json={"labels": [], "assignees": [], "milestone": None, "state": "closed"})
    api.patch(url, json={"state": "open"})
    api.put(f"{url}/lock", json={"lock_reason": "resolved"})
    api.delete(f"{url}/lock")
    api.patch(f"{base}/labels/bug", json={"new_name": "fault", "color": "ff0000"})
    api.delete(f"{base}/labels/fault")
    api.patch(f"{base}/milestones/1", json={"due_on": None, "state": "closed"})
    api.delete(f"{base}/milestones/1")
    for key in keys:
        lines.resume(key)

    told = {payload["action"]: payload for payload in receiver.wait_for("issues", 12)}
    assert list(told) == [
        *("opened", "edited", "labeled", "assigned", "milestoned", "unlabeled", "unassigned"),
        *("demilestoned", "closed", "reopened", "locked", "unlocked"),
    ]
    assert told["opened"]["issue"] == issue
    assert told["edited"]["changes"] == {"title": {"from": "Crash"}}
    assert told["labeled"]["issue"]["labels"] == [told["labeled"]["label"]]
    assert told["unlabeled"]["label"]["name"] == "bug"
    assert told["unassigned"]["assignee"] == told["assigned"]["issue"]["assignee"]
    assert told["demilestoned"]["milestone"]["due_on"] == "2030-01-31T00:00:00Z"
    assert told["closed"]["issue"]["closed_by"]["login"] == owner.login

    written, edited, deleted = receiver.wait_for("issue_comment", 3)
    assert (written["comment"], written["issue"]["comments"]) == (comment, 1)
    assert edited["changes"] == {"body": {"from": "One"}}
    assert (deleted["comment"]["body"], deleted["issue"]["comments"]) == ("Two", 0)
    changes = receiver.wait_for("label", 3)[1]["changes"]
    assert changes == {"name": {"from": "bug"}, "color": {"from": "ededed"}}
    milestones = receiver.wait_for("milestone", 4)
    assert [one["action"] for one in milestones] == ["created", "edited", "closed", "deleted"]
    assert milestones[1]["changes"] == {"due_on": {"from": "2030-01-31T00:00:00Z"}}


def test_an_issues_line_follows_a_transfer_and_goes_with_a_purge(server, owner, new_receiver):
    me, before, after = owner.user, new_receiver(), new_receiver()
    old, new = (create_organization(unique("org"), owner=me) for _ in range(2))
    repository = create_repository(Caller(me), old, "shared", is_private=True)
    add_hook(owner, f"orgs/{old}", before.url, events=["issues", "repository"])
    issue = open_issue(Caller(me), repository, title="Crash")
    key = held(f"issue:{issue.pk}")
    add_hook(owner, f"orgs/{new}", after.url, events=["issues"])

    close_issue(Caller(me), issue)
    transfer_repository(Caller(me), repository, new.login)
    before.wait_for("repository")
    lines.resume(key)
    _, closed = before.wait_for("issues", 2)
    assert closed["issue"]["html_url"].endswith(f"/{old}/shared/issues/1")
    owner.api.patch(f"/repos/{new}/shared/issues/1", json={"state": "open"})
    assert [payload["action"] for payload in after.wait_for("issues")] == ["reopened"]

    delete_repository(Caller(me), repository)
    start_purge(Caller.system(me), repository)

    def is_purged():
        list(purge_due())
        return not Repository.objects.filter(pk=repository.pk).exists()

    wait_until(is_purged, "the purge")
    assert not Line.objects.filter(pk__endswith=f" issue:{issue.pk}").exists()
