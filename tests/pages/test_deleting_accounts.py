import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from allauth.account.models import EmailAddress
from cryptography.fernet import InvalidToken
from django.apps import apps
from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import transaction
from django.test import override_settings

from forge.accounts.avatars import set_avatar
from forge.accounts.bots import create_bot
from forge.accounts.callers import Caller
from forge.accounts.deletion import delete_account, obstacles_to_deleting
from forge.accounts.models import AuditEntry, Erasure, Organization, User
from forge.accounts.organizations.members import add_member
from forge.accounts.renaming import rename
from forge.config import environment
from forge.encryption import decrypt
from forge.errors import Invalid, NotFound
from forge.invitations.actions import invite
from forge.outbox import lines
from forge.outbox.models import Delivery, Event, Line
from repos.content.history import accounts_by_address
from repos.repositories.actions import create_repository
from repos.workflows.environments import set_environment
from repos.workflows.models import Environment
from tests.support.forms import PageForm
from tests.support.graphql import about
from tests.support.images import picture
from tests.support.mail import MailServer
from tests.support.organizations import organization_of
from tests.support.people import PASSWORD, Client, unique
from tests.support.programs import wait_until
from tests.support.pulls import open_pull
from tests.support.receiver import add_hook
from tests.support.reviews import on_line


def delete_on(page, person, name):
    form = PageForm(person.pages, page, "Delete for good")
    return form.send(confirmation=name, current_password=PASSWORD)


def erased(account):
    wait_until(lambda: not Erasure.objects.filter(pk=account.pk).exists(), "the erasure")


def readable(value):
    if not isinstance(value, bytes | memoryview):
        return str(value)
    with suppress(InvalidToken):
        value = decrypt(value)
    with suppress(zlib.error):
        value = zlib.decompress(value)
    return bytes(value).decode(errors="replace")


def columns_holding(*words):
    """It also reads what is encrypted, compressed or signed."""
    texts = [("session", str(each.get_decoded())) for each in Session.objects.all()]
    for model in apps.get_models(include_auto_created=True):
        for row in model._base_manager.values() if model._meta.managed else ():
            texts += [(f"{model._meta.label}.{key}", readable(row[key])) for key in row]
    return {
        column: text[max(0, at - 150) : at + 50]
        for column, text in texts
        for word in words
        if (at := text.lower().find(word)) >= 0
    }


@pytest.fixture
def mail(servers, monkeypatch):
    mail = MailServer()
    monkeypatch.setattr(settings, "FORGE_EMAIL_URL", environment.smtp_url(mail.url))
    servers.get(FORGE_EMAIL_URL=mail.url)
    yield mail
    for key in Line.objects.filter(consumer="mail").values_list("pk", flat=True):
        lines.delete(key)
    mail.stop()


@pytest.mark.both_databases("searches every table")
def test_a_deleted_user_is_a_ghost_and_no_table_knows_them(
    mail, owner, person, administrator, receiver
):
    leaver, organization = person("quillon"), organization_of(owner)
    repository = create_repository(owner.caller, organization, "app", is_private=False)
    add_hook(owner, f"orgs/{organization}", receiver.url, events=["*"])
    for host in (organization, organization_of(owner)):
        invite(administrator.caller, leaver.user.email, organization=host)
    add_member(owner.caller, organization, leaver.user, is_owner=True)
    set_avatar(leaver.caller, leaver.user, picture())
    api, home = leaver.api, f"/repos/{repository}"
    api.patch("/user", json={"name": "Quillon Q", "bio": "I am Quillon"})
    api.post("/user/emails", json={"emails": ["quillon@example.org"]})
    assert leaver.ssh_name
    Client().sign_in(leaver.login, "wrong")
    Client().sign_in(leaver.login)
    api.put(f"{home}/contents/a.txt", json={"message": "Add", "content": "YQ=="})
    api.post(f"{home}/issues", json={"title": "Mine", "assignees": [owner.login, leaver.login]})
    once = {"Idempotency-Key": "once"}
    owner.api.patch(f"{home}/issues/1", json={"body": "Seen"}, headers=once)
    api.post(f"{home}/issues/1/comments", json={"body": "Thanks"})
    fork = api.post(f"{home}/forks").json()["full_name"]
    api.put(f"/repos/{fork}/contents/b.txt", json={"message": "Add", "content": "Yg=="})
    pull = {"title": "More", "head": f"{leaver.login}:main", "base": "main"}
    api.post(f"{home}/pulls", json=pull).raise_for_status()
    draft = {"body": "Quillon's draft", "comments": [on_line(1, "By Quillon", path="b.txt")]}
    api.post(f"{home}/pulls/2/reviews", json=draft).raise_for_status()
    api.post(
        f"{home}/statuses/{api.get(f'{home}/commits').json()[0]['sha']}", json={"state": "success"}
    )
    api.post(f"{home}/releases", json={"tag_name": "v1"})
    edit = f"/admin/accounts/user/{leaver.user.pk}/change/"
    PageForm(administrator.pages, edit, "Save").send(has_priority="on")
    receiver.wait_for("release")
    mail.wait_for(owner.user.email)
    api.delete(f"/repos/{fork}").raise_for_status()
    name = rename(leaver.caller, leaver.user, unique("quillon")).login
    assert len(columns_holding("quillon")) > 12

    assert delete_on("/settings/delete", leaver, name).status_code == 302
    assert api.get("/user").status_code == 401
    erased(leaver.user)

    assert columns_holding("quillon") == {}
    assert not AuditEntry.objects.filter(actor=leaver.user).exclude(address=None).exists()
    assert AuditEntry.objects.get(action="user.delete", subject=f"ghost~{leaver.user.pk}")
    issue = owner.api.get(f"{home}/issues/1").json()
    assert (issue["user"]["login"], len(issue["assignees"])) == ("ghost", 1)
    assert owner.api.get(f"{home}/pulls/2").json()["head"]["label"] == "ghost:main"
    seen = about(owner, repository, "issue(number: 1) { author { login } }")
    assert seen["issue"]["author"] == {"login": "ghost"}
    assert len(owner.api.get(f"{home}/issues?creator=ghost").json()) == 2
    for path in ("issues/1", "pull/2", "releases", "activity"):
        page = owner.pages.get(f"/{repository}/{path}").text
        assert "ghost" in page
        assert "ghost~" not in page
    for path in (name, leaver.login, f"ghost~{leaver.user.pk}"):
        assert owner.api.get(f"/users/{path}").status_code == 404
    assert owner.api.put(f"{home}/collaborators/ghost").status_code == 404
    wait_until(lambda: not leaver.user.repositories.exists(), "the purge")


def test_events_that_wait_in_the_outbox_are_still_delivered(
    work, owner, teammate, receiver, repository
):
    home = f"/repos/{repository}"
    owner.api.put(f"{home}/collaborators/{teammate.login}")
    owner.api.post(f"{home}/issues", json={"title": "A fault"})
    add_hook(owner, f"repos/{repository}", receiver.url, events=["*"])
    theirs, newest = teammate.clone(repository), Event.objects.latest("pk").pk
    keys = Line.objects.filter(key__endswith=f" repository:{repository.pk}")
    theirs.push_commit()
    held = list(keys.values_list("pk", flat=True))
    for key in held:
        lines.pause(key)
    theirs.push_commit(message="Fixes #1")
    open_pull(teammate, repository, theirs, "topic")
    delete_account(Caller.system(), teammate.user)
    erased(teammate.user)
    for key in held:
        lines.resume(key)

    later = Delivery.objects.filter(event__gt=newest)
    wait_until(lambda: not later.exclude(state="done").exists(), "every delivery")
    assert not later.filter(failures__gt=0).exists()
    receiver.wait_for("push", 3)
    assert receiver.accepted("push")[-1].payload["sender"]["login"] == "ghost"


def test_what_others_need_is_in_the_way_and_is_named(in_process, owner, repository, administrator):
    organization = organization_of(owner)
    page = owner.pages.get("/settings/delete").text
    refusal = administrator.api.delete(f"/admin/users/{owner.login}")
    assert refusal.status_code == 403
    for said in (page, refusal.text):
        assert "owns repositories: project" in said
        assert f"last active owner of {organization}" in said
    assert "Delete for good" not in page

    bot = create_bot(administrator.caller, unique("robot"), organization=organization)
    create_repository(administrator.caller, bot, "cache", is_private=True)
    assert f"{bot} owns repositories" in owner.api.delete(f"/orgs/{organization}").text
    assert administrator.api.delete(f"/admin/users/{administrator.login}").status_code == 403
    with transaction.atomic():
        User.objects.exclude(pk=administrator.user.pk).update(is_admin=False)
        assert "last active administrator" in obstacles_to_deleting(administrator.user)[0]
        transaction.set_rollback(True)


def test_the_page_wants_the_name_and_the_password(in_process, owner, stranger):
    form = PageForm(owner.pages, "/settings/delete", "Delete for good")
    assert "not its name" in form.send(confirmation="me", current_password=PASSWORD).text
    assert "not your current" in form.send(confirmation=owner.login, current_password="no").text
    assert stranger.api.delete(f"/admin/users/{owner.login}").status_code == 403
    assert owner.api.get("/user").status_code == 200


@pytest.mark.both_databases("searches every table")
def test_a_deleted_organisation_tells_its_hooks_first(server, owner, administrator, receiver):
    organization = rename(owner.caller, organization_of(owner), unique("zorblax"))
    add_hook(owner, f"orgs/{organization}", receiver.url, events=["*"])
    bot = create_bot(administrator.caller, unique("zorbot"), organization=organization)
    owner.api.post(f"/orgs/{organization}/teams", json={"name": "crew"})
    name = organization.login
    owner.api.post(f"/orgs/{name}/repos", json={"name": "app"})
    owner.api.delete(f"/repos/{name}/app")
    assert owner.api.delete(f"/orgs/{name}").status_code == 202
    assert owner.api.get(f"/orgs/{name}").status_code == 404
    assert not owner.api.get(f"/organizations?since={organization.pk - 1}").json()
    for account in (organization, bot):
        erased(account)

    told = {(call.event, call.payload.get("action")): call.payload for call in receiver.calls}
    assert told["organization", "deleted"]["organization"]["login"] == name
    assert told["repository", "deleted"]["repository"]["full_name"] == f"{name}/app"
    assert columns_holding("zorblax", "zorbot") == {}
    assert not organization.hooks.exists()
    with pytest.raises(NotFound):
        create_repository(administrator.caller, organization, "late", is_private=True)


def test_only_an_administrator_gives_its_names_out_again(
    in_process, owner, stranger, administrator
):
    former, last = stranger.login, unique("wed")
    rename(administrator.caller, stranger.user, last)
    assert administrator.api.delete(f"/admin/users/{last}").status_code == 204
    organization, form = organization_of(owner), PageForm(owner.pages, "/settings/name", "Rename")
    Organization.objects.filter(pk=organization.pk).update(may_create_accounts=True)

    for name in (former, last.upper()):
        assert "is held" in form.send(login=name, current_password=PASSWORD).text
        assert "is held" in owner.pages.submit("/organizations/new", {"login": name}).text
        with pytest.raises(Invalid, match="is held"):
            create_bot(owner.caller, name, organization=organization)
    with override_settings(FORGE_SIGN_UP=True):
        account = {"login": last, "email": f"{last}@example.com", "password": PASSWORD}
        assert "is held" in Client().submit("/signup", account).text

    assert administrator.api.post("/admin/users", json=account).status_code == 201
    given = administrator.api.patch(f"/admin/users/{owner.login}", json={"login": former})
    assert given.status_code == 202
    for name in (unique("other"), former):  # It is now their own, and so they can go back to it.
        form = PageForm(owner.pages, "/settings/name", "Rename")
        assert form.send(login=name, current_password=PASSWORD).status_code == 302


def test_whoever_takes_the_name_inherits_nothing(in_process, owner, repository, administrator):
    bot = create_bot(administrator.caller, unique("robot"))
    owner.api.put(f"/repos/{repository}/collaborators/{bot}")
    owner.api.post(f"/repos/{repository}/issues", json={"title": "A", "body": f"@{bot}"})
    set_environment(owner.caller, repository, "production", reviewers=[bot])
    assert administrator.api.delete(f"/admin/users/{bot}").status_code == 204

    heir = create_bot(administrator.caller, bot.login)
    assert accounts_by_address([bot.email, heir.email]) == {heir.email: heir}
    assert not repository.collaborators.exists()
    assert owner.api.get(f"/repos/{repository}/issues?mentioned={heir}").json() == []
    production = Environment.objects.get(repository=repository)
    assert production.needs_review
    assert heir not in production.reviewers.all()


def test_an_address_that_was_only_claimed_stays_its_owners(server, owner, stranger, administrator):
    address = f"{unique('guest')}@example.com"
    invitation, _ = invite(administrator.caller, address, organization=organization_of(owner))
    EmailAddress.objects.create(user=stranger.user, email=address)
    delete_account(stranger.caller, stranger.user)
    erased(stranger.user)
    invitation.refresh_from_db()
    assert AuditEntry.objects.filter(subject=str(invitation)).exists()


@pytest.mark.both_databases("races")
def test_of_two_owners_deleted_at_once_one_stays(server, owner, teammate, administrator):
    organization = organization_of(owner)
    add_member(owner.caller, organization, teammate.user, is_owner=True)
    paths = [f"/admin/users/{each.login}" for each in (owner, teammate)]
    with ThreadPoolExecutor() as pool:
        answers = pool.map(administrator.api.delete, paths)
    assert sorted(each.status_code for each in answers) == [204, 403]
