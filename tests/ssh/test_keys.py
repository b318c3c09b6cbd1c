import socket
import textwrap

import asyncssh
import pytest
from playwright.sync_api import expect

from forge.accounts.models import AuditEntry
from forge.config.environment import ssh_host
from forge.errors import SetupError
from forge.mail.models import Message
from forge.runtime.listener import open_ssh_listener
from tests.support.browser import assert_accessible, sign_in
from tests.support.forms import PageForm
from tests.support.graphql import about
from tests.support.people import unique
from tests.support.ssh import KEYS, new_key, ssh_url


def add(person, key, path="/user/keys", **more):
    return person.api.post(path, json={"key": key, **more})


def refusal(answer):
    assert answer.status_code == 422, answer.text
    return answer.json()["errors"][0]["message"]


@pytest.mark.parametrize("kind", ["ssh-ed25519", "ssh-rsa", "ecdsa-sha2-nistp256"])
def test_a_key_as_people_paste_it_is_the_same_key(in_process, owner, kind):
    key = new_key(unique("key"), kind)
    (read := asyncssh.import_public_key(key)).set_comment("my laptop")
    rfc4716 = read.export_public_key("rfc4716").decode()
    for pasted in (
        f"\ufeff  {key}\tmy laptop\r\n",
        "\r\n".join(textwrap.wrap(key, 40, break_on_hyphens=False)) + " my\xa0laptop",
        f"no-pty {key} my laptop",
        textwrap.indent(rfc4716, "  ").replace("\n", "\r\n"),
    ):
        added = add(owner, pasted).raise_for_status().json()
        assert (added["key"], added["title"]) == (key, "my laptop")
        owner.api.delete(added["url"]).raise_for_status()


def test_weak_broken_and_several_keys_are_refused(in_process, owner):
    key = new_key(unique("key"))
    for pasted, cause in {
        new_key(unique("key"), "ssh-dss"): "DSA",
        new_key(unique("key"), "ssh-rsa", key_size=1024): "2,048",
        key[:-8]: "no SSH public key",
        "ssh-ed25519 é": "no SSH public key",
        f"{key}\n{key}": "several",
        key + " a" * 9000: "at most",
    }.items():
        assert cause in refusal(add(owner, pasted))
    assert not owner.user.ssh_keys.exists()


def test_a_private_key_is_never_stored_echoed_or_logged(server, owner, repository):
    public = new_key(name := unique("key"))
    private = (KEYS / name).read_text()
    line, form = private.splitlines()[3], PageForm(owner.pages, "/settings/keys", "Add key")
    answers = [
        add(owner, private),
        add(owner, private.partition("\n")[2].rpartition("-----END")[0]),
        add(owner, public, title=private),
        add(owner, private, f"/repos/{repository}/keys"),
        owner.api.post("/user/gpg_keys", json={"armored_public_key": private}),
        form.send(key=private),
        PageForm(owner.pages, f"/{repository}/settings/keys", "Add key").send(
            key=public, title=private
        ),
    ]
    assert all("This is a private key" in answer.text for answer in answers)
    owner.pages.cookies.delete("sessionid")
    answers.append(form.send(key=private))

    assert not any(line[:20] in text for text in (server.output, *(each.text for each in answers)))
    assert (owner.user.ssh_keys.count(), repository.deploy_keys.count()) == (0, 0)


def test_a_key_has_one_owner_and_adding_it_is_audited_and_mailed(
    in_process, settings, owner, stranger, repository
):
    settings.FORGE_EMAIL_URL = {"host": "127.0.0.1"}
    key, mails = new_key(unique("key")), Message.objects.filter(recipient=owner.user.email)
    added = add(owner, key).raise_for_status().json()
    add(owner, key, "/user/ssh_signing_keys").raise_for_status()

    for person, path in [
        (owner, "/user/keys"),
        (owner, f"/repos/{repository}/keys"),
        (stranger, "/user/keys"),
        (stranger, "/user/ssh_signing_keys"),
    ]:
        assert "already in use" in refusal(add(person, key, path))
    assert stranger.api.delete(added["url"]).status_code == 404
    assert AuditEntry.objects.filter(action="ssh_key.create", actor=owner.user).count() == 2
    assert mails.count() == 2
    writer = {"Authorization": f"token {owner.new_token('write')}"}
    assert owner.api.post("/user/keys", json={"key": key}, headers=writer).status_code == 403
    assert "SHA256" not in owner.pages.get("/settings/tokens").text


def test_graphql_lists_deploy_keys_only_to_admins(in_process, owner, teammate, repository):
    repository.collaborators.create(user=teammate.user)
    add(owner, new_key(unique("key")), f"/repos/{repository}/keys", title="CI").raise_for_status()

    fields = "deployKeys(first: 5) { nodes { title readOnly } }"
    seen = [about(each, repository, fields)["deployKeys"]["nodes"] for each in (owner, teammate)]
    assert seen == [[{"title": "CI", "readOnly": True}], []]


@pytest.mark.needs("chromium")
def test_the_clone_box_remembers_its_choice(server, work, owner, repository, browser_page):
    page, empty = browser_page, owner.create("empty")
    sign_in(page, server, owner)
    page.goto(f"{server.url}/{repository}")
    page.get_by_text("Clone", exact=True).click()
    expect(page.get_by_label("SSH URL")).to_be_hidden()
    page.get_by_role("radio", name="SSH").check()
    assert_accessible(page)

    page.goto(f"{server.url}/{empty}")

    expect(page.get_by_label("SSH URL")).to_be_visible()
    assert (
        f"git remote add origin {ssh_url('git', empty)}\n" in page.locator("pre").first.inner_text()
    )


@pytest.mark.parametrize(
    ("host", "start"),
    [
        ("Git.example.com:22", "git@git.example.com:"),
        ("[::1]", "git@[::1]:"),
        ("git.example.com:2222", "ssh://git@git.example.com:2222/"),
    ],
)
def test_a_remote_names_no_port_if_ssh_has_its_own(
    in_process, settings, owner, repository, host, start
):
    settings.FORGE_SSH_HOST = ssh_host(host)

    assert about(owner, repository, "sshUrl") == {"sshUrl": f"{start}{repository}.git"}


def test_only_a_port_that_was_asked_for_stops_a_start_by_being_taken(settings):
    with socket.create_server(("127.0.0.1", 0)) as other:
        settings.FORGE_SSH_HOST = "git.example.com"
        settings.FORGE_SSH_BIND = taken = other.getsockname()
        with pytest.raises(SetupError, match=r"in use\. Set FORGE_SSH_BIND"):
            open_ssh_listener()

        settings.USUAL_SSH_BIND = taken
        assert (open_ssh_listener(), settings.FORGE_SSH_HOST) == (None, None)
