import html
import re

import pytest

from forge.accounts.actions import create_organization
from tests.support.people import unique


def links(page, pattern):
    return [
        html.unescape(url) for url in re.findall(r'(?:href|src)="([^"]*)"', page) if pattern in url
    ]


def test_a_refused_form_keeps_what_was_typed(server, owner, repository):
    form = {
        "owner": owner.user.pk,
        "name": "Project",
        "description": "Typed",
        "is_private": "public",
    }
    page = owner.pages.submit("/new", form).text
    assert "name already exists" in page
    assert 'value="Typed"' in page


def test_only_an_organisations_owner_makes_repositories_in_it(server, owner, teammate):
    organization = create_organization(unique("team"), owner=owner.user)
    organization.members.create(user=teammate.user)
    form = {"owner": organization.pk, "name": "shared", "is_private": "private"}
    assert "Select a valid choice" in teammate.pages.submit("/new", form).text
    assert owner.pages.submit("/new", form).headers["Location"] == f"/{organization}/shared"
    assert f"{organization}/shared" in teammate.pages.get("/").text


def test_an_empty_repository_tells_only_a_writer_how_to_push(server, owner, anonymous):
    public = owner.create(is_private=False)
    assert f"git remote add origin {public.clone_url}" in owner.pages.get(f"/{public}").text
    assert "git remote add" not in anonymous.get(f"/{public}").text


def test_every_file_is_reached_by_its_link_whatever_its_name(work, owner, repository):
    names = [b"rate_%.conf", b"a b#c?d", b"caf\xe9", b"line\nfeed", "修正".encode(), b"<i>"]
    work.git("switch", "-c", "fix/#42")
    work.push_commit({b"odd/" + name: f"content {name.hex()}" for name in names})

    [branch] = links(owner.pages.get(f"/{repository}").text, "fix")
    [folder] = links(owner.pages.get(branch).text, "/tree/fix/%2342/odd")[-1:]
    listing = owner.pages.get(folder).text

    assert "<i>" not in listing
    shown = "".join(owner.pages.get(url).text for url in links(listing, "/blob/"))
    assert [name for name in names if f"content {name.hex()}" not in shown] == []


def test_a_short_name_means_the_branch_before_the_tag(work, owner, repository):
    work.commit({"new": "x"})
    work.git(
        "push",
        "origin",
        "main~:refs/tags/rel",
        "main:refs/heads/rel",
        "main:refs/heads/v",
        "main~:refs/tags/v/1.0",
    )
    assert owner.pages.get(f"/{repository}/raw/v/1.0/README.md").is_success
    assert owner.pages.get(f"/{repository}/raw/rel/new").text == "x"
    assert owner.pages.get(f"/{repository}/raw/refs/tags/rel/new").status_code == 404
    assert owner.pages.get(f"/{repository}/raw/refs/tags/rel/README.md").is_success


@pytest.mark.parametrize(
    ("address", "explanation"),
    [
        ("nope", "has no branch or tag that matches nope"),
        ("main/nope", "There is no nope in main"),
        ("main/README.md/below", "There is no README.md/below in main"),
        ("key", "key does not point at a commit"),
        ("1" * 40, "does not point at a commit"),
    ],
)
def test_what_is_not_there_is_a_helpful_404(work, owner, repository, address, explanation):
    work.git("push", "origin", f"{work.write_object('blob', b'key')}:refs/tags/key")
    answer = owner.pages.get(f"/{repository}/tree/{address}")
    assert answer.status_code == 404
    assert explanation in answer.text


def test_a_readmes_links_resolve_against_its_folder(work, owner, repository):
    readme = "# Title\n[a](../README.md) [b](/docs/x%20y.md#top) [c](#title) ![d](i.svg) [e](https://example.com/a)"
    work.push_commit({"docs/readme.md": readme, "docs/x y.md": "x", "docs/i.svg": "<svg/>"})

    article = owner.pages.get(f"/{repository}/tree/main/docs").text.partition("<article")[2]

    assert 'id="user-content-title"' in article
    assert set(links(article, "")) == {
        f"/{repository}/blob/main/README.md",
        f"/{repository}/blob/main/docs/x%20y.md#user-content-top",
        "#user-content-title",
        f"/{repository}/raw/main/docs/i.svg",
        "https://example.com/a",
    }


def test_markup_in_a_repository_stays_inert(work, owner, repository):
    attack = "<script>alert(1)</script><img src=x onerror=alert(1)>\n\n[x](javascript:alert(1))"
    work.push_commit({"README.md": attack, "a.html": attack, "a.svg": attack}, message=attack)

    page = owner.pages.get(f"/{repository}")
    raw_html, raw_svg = (owner.pages.get(f"/{repository}/raw/main/a.{x}") for x in ("html", "svg"))

    assert "<script>" not in page.text
    assert "alert" not in page.text.partition("<article")[2]
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    assert raw_html.headers["Content-Type"].startswith("text/plain")
    assert raw_html.headers["X-Content-Type-Options"] == "nosniff"
    assert "sandbox" in raw_svg.headers["Content-Security-Policy"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_readme_reads_the_same_however_it_was_saved(work, owner, repository, encoding):
    work.push_commit({"README.md": "# Café\r\n\r\nGrößer – naïve\r\n".encode(encoding)})  # noqa: RUF001
    page = owner.pages.get(f"/{repository}").text
    assert re.search(r"<h1.*Café.*</h1>", page)
    assert "<p>Größer – naïve</p>" in page  # noqa: RUF001


def test_a_commits_own_encoding_is_honoured(work, owner, repository):
    who = "Paweł <p@example.com> 1 +0100"
    text = f"tree {work.git('rev-parse', 'HEAD^{tree}')}\nauthor {who}\ncommitter {who}\n"
    commit = work.write_object("commit", f"{text}encoding ISO-8859-2\n\nZażółć\n".encode("latin2"))
    work.git("push", "--force", "origin", f"{commit}:main")
    page = owner.pages.get(f"/{repository}").text
    assert "Paweł" in page
    assert "Zażółć" in page


def test_a_file_that_cannot_be_shown_says_why(work, owner, repository):
    work.push_commit({"binary": b"\0\1", "huge": "x" * (2 << 20), "empty": ""})
    for name, reason in {
        "binary": "is binary",
        "huge": "too large",
        "empty": "nothing to show",
    }.items():
        assert reason in owner.pages.get(f"/{repository}/blob/main/{name}").text
    assert len(owner.pages.get(f"/{repository}/raw/main/huge").content) == 2 << 20
