import io
import tarfile
import time
import zipfile
from unittest import mock

from forge.accounts.callers import Caller
from repos.smart_http.download_links import download_link


def names_in(answer):
    content = io.BytesIO(answer.raise_for_status().content)
    if answer.headers["Content-Type"] == "application/zip":
        return [name.rstrip("/") for name in zipfile.ZipFile(content).namelist()]
    with tarfile.open(fileobj=content, mode="r:gz") as archive:
        return archive.getnames()


def test_an_archive_is_named_as_on_github_and_made_once(work, server, owner, stranger, repository):
    work.git("tag", "-am", "One", "v1.0")
    work.git("tag", "rel")
    work.git("tag", "blob", "HEAD:README.md")
    tip = work.commit({"new.txt": "New\n"})
    work.git("push", "--tags", "origin", "main", "main:refs/heads/rel", 'main:refs/heads/a/"修";')

    def get(file, person=owner):
        return person.pages.get(f"/{repository}/archive/{file}")

    def count(result):
        return server.metric("forge_pack_cache_requests_total", kind="archive", result=result)

    before = count("miss"), count("hit")
    assert names_in(get("v1.0.tar.gz")) == ["project-1.0", "project-1.0/README.md"]
    again = get("refs/tags/v1.0.tar.gz")
    assert again.headers["Content-Disposition"] == 'attachment; filename="project-1.0.tar.gz"'
    assert (count("miss"), count("hit")) == (before[0] + 1, before[1] + 1)
    assert get("v1.0.tar.gz", stranger).status_code == 404

    assert "project-rel/new.txt" in names_in(get("rel.zip"))
    assert "project-rel/new.txt" not in names_in(get("refs/tags/rel.zip"))
    assert names_in(get(f"{tip[:7]}.zip"))[0] == f"project-{tip}"
    assert names_in(get('refs/heads/a/"修";.zip'))[0] == "project-a--修--"
    for file in ("main.rar", "nowhere.zip", "blob.zip", f"{'1' * 40}.zip", ".zip"):
        assert get(file).status_code == 404
    with_body = owner.pages.request("GET", f"/{repository}/archive/main.zip", content=b"x")
    assert with_body.status_code == 400


def test_the_api_links_to_a_private_archive_while_its_token_lasts(
    work, owner, anonymous, repository
):
    top = f"{owner.login}-project-{work.head[:7]}"
    for path in ("tarball", "zipball/main"):
        link = owner.api.get(f"/repos/{repository}/{path}").headers["Location"]
        assert names_in(anonymous.get(link)) == [top, f"{top}/README.md"]
    assert anonymous.get(link.partition("?")[0]).status_code == 404
    assert anonymous.get(link.replace(work.head, "main")).status_code == 403
    owner.user.tokens.all().delete()
    assert anonymous.get(link).status_code == 404


def test_a_download_link_lasts_five_minutes(work, owner, anonymous, repository):
    def used_after(seconds):
        caller = Caller(owner.user, owner.user.tokens.get())
        with mock.patch("django.core.signing.time") as clock:
            clock.time.return_value = time.time() - seconds
            link = download_link(caller, f"/{repository}/raw/main/README.md")
        return anonymous.get(link)

    assert used_after(270).text == "# Project\n"
    late = used_after(301)
    assert (late.status_code, "This link has expired" in late.text) == (403, True)
