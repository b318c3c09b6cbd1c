import pytest
from django.apps import apps
from django.contrib import admin

from forge.accounts.models import Organization, User
from forge.outbox.models import Event
from repos.refs.models import Ref, RefLogEntry
from repos.repositories.models import Role
from tests.support.checks import events
from tests.support.clones import refs_at
from tests.support.people import PASSWORD, unique

pytestmark = pytest.mark.usefixtures("server")


def url_of(model):
    return f"/admin/{model._meta.app_label}/{model._meta.model_name}/"


def inline(prefix, **row):
    counts = {f"{prefix}-TOTAL_FORMS": 1, f"{prefix}-INITIAL_FORMS": 0}
    return counts | {f"{prefix}-0-{name}": value for name, value in row.items()}


def test_only_an_administrator_gets_in_and_by_the_sites_own_sign_in(owner, anonymous):
    for path in ("/admin/", "/admin/login/", url_of(User)):
        assert anonymous.get(path).headers["Location"] == f"/login?next={path}"
        assert owner.pages.get(path).status_code == 403


def test_every_model_has_working_pages(hook, administrator):
    registered = admin.site._registry
    inlined = {inline.model for each in registered.values() for inline in each.inlines}
    ours = {m for m in apps.get_models() if m.__module__.startswith(("forge", "repos", "api"))}
    assert ours == {*registered, *inlined}
    for model in registered:
        assert administrator.pages.get(url_of(model)).status_code == 200
        assert administrator.pages.get(url_of(model), params={"q": "x"}).status_code == 200
        if row := model.objects.last():
            assert administrator.pages.get(f"{url_of(model)}{row.pk}/change/").status_code == 200


@pytest.mark.parametrize("model", [Ref, RefLogEntry, Event])
def test_refs_logs_and_events_are_read_only(work, administrator, model):
    row = model.objects.last()
    for path in ("add/", f"{row.pk}/change/", f"{row.pk}/delete/"):
        answer = administrator.pages.submit(url_of(model) + path, {"post": "yes"}, form_at="/new")
        assert answer.status_code == 403


def test_an_administrator_makes_a_user_who_can_sign_in(administrator, anonymous):
    login = unique("added")
    form = {"login": login, "email": f"{login}@example.com", "password": PASSWORD}
    assert (
        "reserved"
        in administrator.pages.submit(url_of(User) + "add/", form | {"login": "new"}).text
    )
    assert administrator.pages.submit(url_of(User) + "add/", form).status_code == 302
    assert anonymous.sign_in(login).status_code == 302


def test_the_last_administrator_stays_one(administrator):
    User.objects.exclude(pk=administrator.user.pk).update(is_admin=False)
    path = f"{url_of(User)}{administrator.user.pk}/change/"
    assert "at least one active" in administrator.pages.submit(path, {"is_active": "on"}).text


def test_an_organisation_shares_the_namespace_of_users(administrator, owner, teammate):
    def add(login):
        form = {"login": login, "owner": owner.user.pk}
        return administrator.pages.submit(url_of(Organization) + "add/", form)

    assert "is taken" in add(teammate.login.upper()).text
    login = unique("team")
    assert add(login).status_code == 302
    made = Organization.objects.get(login=login)
    path = f"{url_of(Organization)}{made.pk}/change/"
    administrator.pages.submit(path, inline("members", user=teammate.user.pk))
    members = dict(made.members.values_list("user", "is_owner"))
    assert members == {owner.user.pk: True, teammate.user.pk: False}


def test_an_administrator_makes_a_repository_that_takes_pushes(administrator, owner):
    form = {"owner": owner.user.pk, "name": "given", "is_private": "private"}
    administrator.pages.submit("/admin/repositories/repository/add/", form)
    assert owner.init(f"{owner.login}/given").push_commit()
    assert owner.user.repositories.get().refs.count() == 1


def test_an_administrator_gives_a_role_and_changes_visibility(
    work, administrator, teammate, repository
):
    form = {
        "description": "Now public",
        **inline("collaborators", user=teammate.user.pk, role=Role.WRITE.value),
    }
    administrator.pages.submit(f"/admin/repositories/repository/{repository.pk}/change/", form)

    assert refs_at(repository.clone_url) == {"refs/heads/main": work.head}
    work.git("push", teammate.url(repository), "main:refs/heads/theirs")
    assert [e["is_private"] for e in events(repository, "repository.visibility_changed")] == [False]
    assert [e["before"] for e in events(repository, "repository.edited")] == [""]
