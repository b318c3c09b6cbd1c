import html
import re
from datetime import timedelta

import pytest
from django.forms import model_to_dict
from django.utils import timezone

from api.webhooks.models import Hook
from forge.accounts.actions import create_organization
from forge.accounts.callers import Caller
from forge.accounts.models import AuditEntry, Team
from forge.accounts.organizations import add_member, add_to_team
from forge.errors import Forbidden, NotFound
from forge.outbox import lines
from forge.outbox.models import Line
from repos.git.names import ZERO_ID
from repos.lifecycle.deletion import delete_repository
from repos.lifecycle.purging import purge_due
from repos.refs.models import Ref, Via
from repos.refs.updates import Update
from repos.refs.writing import RefWriter
from repos.repositories.actions import create_repository
from repos.repositories.models import Repository, Role
from repos.repositories.options import OPTIONS
from tests.support.background import wait_for_workers
from tests.support.checks import assert_sound
from tests.support.clones import git, refs_at
from tests.support.people import unique
from tests.support.programs import wait_until

pytestmark = pytest.mark.usefixtures("server")

ADMIN = "/admin/repositories/repository/"
DELETED = "/settings/deleted-repositories"


def change(person, repository, do, **fields):
    return person.pages.submit(f"/{repository}/settings", {"do": do, **fields}, form_at="/new")


def audited(person):
    entries = AuditEntry.objects.filter(actor=person.user, action__startswith="repository.")
    return [entry.action.removeprefix("repository.") for entry in entries.order_by("pk")]


def test_a_new_default_branch_is_what_a_clone_checks_out(work, owner, repository):
    work.git("push", "origin", "main:refs/heads/fix/#42")
    assert "ref: refs/heads/main" in git("ls-remote", "--symref", owner.url(repository))

    assert "There is no branch" in change(owner, repository, "branch", default_branch="x").text
    change(owner, repository, "branch", default_branch="fix/#42")

    assert owner.clone(repository).git("branch", "--show-current") == "fix/#42"
    assert "cannot be deleted" in work.refused("push", "origin", ":fix/#42")
    work.git("push", "origin", ":main")
    assert_sound(repository)


def test_an_old_url_works_until_another_repository_takes_it(work, owner, stranger, repository):
    old, organization = (
        str(repository),
        create_organization(unique("org"), owner=owner.user, base_permission="read"),
    )
    owner.create("taken")
    refused = change(owner, old, "rename", name="TAKEN").text
    assert "already exists" in refused
    assert 'value="TAKEN"' in refused
    assert "only to yourself" in change(owner, old, "transfer", new_owner=stranger.login).text

    change(owner, old, "rename", name=" Renamed ")
    moved = change(owner, old, "transfer", new_owner=f" {organization} ".upper())

    assert moved.headers["Location"] == f"/{organization}/Renamed/settings"
    work.push_commit()
    for path in (old.upper(), f"{owner.login}/renamed"):
        assert owner.api.get(f"/repos/{path}").json()["id"] == repository.pk
        assert owner.pages.get(f"/{path}").is_success
        assert stranger.api.get(f"/repos/{path}").status_code == 404
    newcomer = owner.create()
    assert owner.api.get(f"/repos/{old}").json()["id"] == newcomer.pk
    owner.api.delete(f"/repos/{old}")
    assert owner.api.get(f"/repos/{old}").status_code == 404
    assert audited(owner) == ["rename", "transfer", "delete"]


def test_an_archived_or_deleted_repository_moves_no_ref(work, owner, repository):
    def move():
        """As a push that was let in just before."""
        late = Update("refs/heads/late", ZERO_ID, work.head)
        RefWriter(Caller(owner.user), repository, Via.PUSH).try_to_move([late])

    change(owner, repository, "archive")
    assert "is archived" in work.refused("push", "origin", "main:topic")
    assert change(owner, repository, "describe", description="x").status_code == 403
    assert refs_at(owner.url(repository)) == {"refs/heads/main": work.head}
    with pytest.raises(Forbidden):
        move()
    change(owner, repository, "unarchive")
    work.git("push", "origin", "main:topic")
    delete_repository(owner.caller, repository)
    with pytest.raises(NotFound):
        move()
    assert audited(owner) == ["archive", "unarchive", "delete"]


def test_a_deletion_is_confirmed_and_can_be_undone(work, owner, stranger, repository):
    restore = f"{DELETED}/{repository.pk}/restore"
    assert "not its name" in change(owner, repository, "delete", confirmation="other").text
    assert change(owner, repository, "nothing").status_code == 400
    change(owner, repository, "delete", confirmation=str(repository))
    assert owner.pages.get(f"/{repository}").status_code == 404
    assert restore in owner.pages.get(DELETED).text
    assert stranger.pages.submit(restore, form_at="/new").status_code == 404

    owner.create()
    assert "give a new name" in owner.pages.submit(restore, form_at=DELETED).text
    owner.pages.submit(restore, {"name": "back"}, form_at=DELETED)

    assert refs_at(owner.url(f"{owner.login}/back")) == {"refs/heads/main": work.head}
    assert audited(owner) == ["delete", "restore"]


def test_collaborators_and_teams_are_given_roles(owner, teammate, stranger):
    organization = create_organization(unique("org"), owner=owner.user, base_permission="read")
    add_member(owner.caller, organization, teammate.user)
    team = Team.objects.create(organization=organization, name="Core", slug="core")
    add_to_team(owner.caller, team, teammate.user)
    shared = create_repository(owner.caller, organization, "shared", is_private=True)
    page = f"/{shared}/settings/access"

    def can_push(person):
        return person.api.get(f"/repos/{shared}").json().get("permissions", {}).get("push")

    refused = owner.pages.submit(page, {"user": "nobody<", "role": "read"}).text
    assert 'value="nobody&lt;"' in refused
    owner.pages.submit(page, {"user": f" {stranger.user.email.upper()} ", "role": "read"})
    owner.pages.submit(page, {"team": "core", "role": "write"})
    assert (can_push(stranger), can_push(teammate)) == (False, True)
    assert teammate.pages.get(page).status_code == 403

    owner.pages.submit(page, {"user": stranger.login, "role": "write"})
    assert can_push(stranger)
    owner.pages.submit(page, {"user": stranger.login, "role": "write", "remove": "yes"})
    change(owner, shared, "transfer", new_owner=owner.login)
    assert (can_push(stranger), can_push(teammate)) == (None, None)
    assert not team.grants.exists()
    assert audited(owner) == [
        *("add_collaborator", "add_team", "change_collaborator", "remove_collaborator", "transfer")
    ]


@pytest.mark.both_databases("sends odd text")
def test_lists_are_filtered_and_show_only_what_may_be_read(work, owner, stranger, repository):
    form = {"owner": owner.user.pk, "name": "open", "is_private": "public", "add_readme": "on"}
    owner.pages.submit("/new", form | {"description": "Größe"})
    public = f"{owner.login}/open"
    assert "Größe" in owner.pages.get(f"/{public}/raw/main/README.md").text

    for path in ("/explore", f"/{owner.login}"):
        found = stranger.pages.get(path, params={"q": owner.login.upper(), "sort": "name"}).text
        assert public in found
        assert str(repository) not in found
    filtered = owner.pages.get("/", params={"q": "größe"}).text
    assert public in filtered
    assert str(repository) not in filtered
    assert "No repository matches" in owner.pages.get("/?q=%00%25&sort=x&page=99").text
    activity = owner.pages.get("/").text.partition("Recent activity")[2]
    assert activity.index(public) < activity.index(str(repository))
    assert owner.login not in stranger.pages.get("/").text


def test_an_administrator_hands_on_and_purges_a_leavers_repository(
    administrator, owner, teammate, stranger, repository
):
    def act(action, **fields):
        form = {"action": action, "_selected_action": repository.pk, **fields}
        page = administrator.pages.submit(ADMIN, form).text
        return html.unescape(page + administrator.pages.get(ADMIN, params={"q": "no such"}).text)

    def listed(state):
        page = administrator.pages.get(ADMIN, params={"state": state, "q": teammate.login})
        return f"{teammate.login}/project" in page.text

    grant = repository.collaborators.create(user=stranger.user)
    row = {"id": grant.pk, "repository": repository.pk, "user": owner.user.pk, "role": 10}
    form = {"is_private": "on", "collaborators-TOTAL_FORMS": 1, "collaborators-INITIAL_FORMS": 1}
    form |= model_to_dict(repository, OPTIONS)
    form |= {f"collaborators-0-{name}": value for name, value in row.items()}
    page = f"{ADMIN}{repository.pk}/change/"
    assert "owns this repository" in administrator.pages.submit(page, form).text
    administrator.pages.submit(page, form | {"collaborators-0-user": teammate.user.pk})
    assert dict(repository.collaborators.values_list("user", "role")) == {
        teammate.user.pk: Role.READ
    }

    assert "teams lose their roles" in act("transfer")
    refused = act("transfer", new_owner="nobody", confirmed="yes")
    assert "no user or organisation" in refused
    assert 'value="nobody"' in refused
    act("transfer", new_owner=teammate.login, confirmed="yes")
    act("archive")
    assert (listed("archived"), listed("deleted")) == (True, False)
    assert "Delete it first" in act("purge")
    for action in ("delete", "restore", "delete"):
        act(action)
    assert listed("deleted")
    assert administrator.pages.get(page).is_success
    asked = administrator.pages.submit(
        ADMIN, {"action": "purge", "_selected_action": repository.pk}
    )
    assert f"{teammate.login}/project, deleted on" in asked.text
    assert not Repository.objects.get(pk=repository.pk).is_purging
    form = dict(re.findall(r'<input [^>]*name="(\w+)" value="([^"]*)"', asked.text))
    assert administrator.pages.post(ADMIN, data=form).is_redirect

    def is_purged():
        list(purge_due())
        return not Repository.objects.filter(pk=repository.pk).exists()

    wait_until(is_purged, "the purge")
    assert audited(administrator) == [
        *("remove_collaborator", "add_collaborator", "transfer", "archive"),
        *("delete", "restore", "delete", "purge"),
    ]


def test_after_30_days_a_repository_is_purged_even_if_that_is_cut_off(
    hook, work, owner, repository, serve
):
    recent = owner.create("recent")
    fork = owner.api.post(f"/repos/{repository}/forks", json={"name": "fork"}).json()["full_name"]
    keys = [hook.line_id, f"webhooks repository:{repository.pk}"]
    for key in keys:
        lines.pause(key)
    work.push_commit()
    indexing = Line.objects.get(pk=f"indexing repository:{repository.pk}")
    wait_until(lambda: not indexing.pending.exists(), "indexing")
    for each, days in ((repository, 30), (recent, 29)):
        delete_repository(owner.caller, each)
        then = timezone.now() - timedelta(days=days)
        Repository.objects.filter(pk=each.pk).update(deleted_at=then)
    wait_for_workers()  # A purge waits for a line that is still at work.

    for _ in purge_due():
        if not Ref.objects.filter(repository=repository).exists():
            break
    assert f"/{repository.pk}/restore" not in owner.pages.get(DELETED).text
    serve()

    wait_until(lambda: not Repository.objects.filter(pk=repository.pk).exists(), "the purge")
    assert not repository.git.path.exists()
    assert not Line.objects.filter(pk__in=[*keys, indexing.pk]).exists()
    assert not Hook.objects.filter(pk=hook.pk).exists()
    assert f"/{recent.pk}/restore" in owner.pages.get(DELETED).text
    owner.clone(fork).git("fsck")
