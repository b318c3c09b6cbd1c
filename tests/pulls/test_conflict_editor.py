"""Resolving a pull request's conflicts in the browser."""

from codecs import BOM_UTF8

import pytest
from playwright.sync_api import expect

from repos.lifecycle.forks import fork_repository
from repos.pulls import actions
from repos.repositories.models import Role
from tests.support.browser import assert_accessible, sign_in
from tests.support.checks import assert_sound
from tests.support.forms import PageForm, parsed
from tests.support.lfs import pointer, upload
from tests.support.pages import words
from tests.support.protection import add_ruleset, rule
from tests.support.pulls import merge, open_pull, reread

SIMPLE = {"a.txt": ("one\nold\nend\n", "one\nmine\nend\n", "one\ntheirs\nend\n")}


def side(files, at):
    return {name: versions[at] for name, versions in files.items() if versions[at] is not None}


@pytest.fixture
def conflicting(work, owner, repository):
    def make(files=SIMPLE):
        """Each file has three versions: the first, the pull request's and the base's."""
        work.push_commit(side(files, 0))
        pull = open_pull(owner, repository, work, "topic", side(files, 1))
        work.git("switch", "main")
        work.push_commit(side(files, 2) | {"dir/added.txt": "Also merged in"})
        return pull

    return make


class Editor(PageForm):
    def __init__(self, person, pull, page=None):
        page = page or f"{pull.get_absolute_url()}/conflicts"
        super().__init__(person.pages, page, "Commit merge")
        self.names = {label.text: label["for"][3:] for label in self.form.select("label[for^=id_]")}

    def text(self, name):
        return self.fields[self.names[name]][0].replace("\r\n", "\n")

    def commit(self, texts, **more):
        typed = {self.names[name]: text.replace("\n", "\r\n") for name, text in texts.items()}
        return self.send(files={"": ("", b"")}, **typed, **more)


def stored(pull, path):
    return pull.repository.git.run("cat-file", "blob", f"{reread(pull).head_sha}:{path}")


def test_it_commits_one_signed_merge_of_the_base(conflicting, work, owner, repository):
    pull = conflicting()
    assert "Resolve conflicts" in words(
        owner.pages.get(f"{pull.get_absolute_url()}/merge-box").text
    )
    editor = Editor(owner, pull)
    marked = "one\n<<<<<<< topic\nmine\n=======\ntheirs\n>>>>>>> main\nend\n"
    assert editor.text("a.txt") == marked
    for left, line in ((marked, 2), ("one\nmine\n=======\nboth\n", 3), (">>>>>>> main\n", 1)):
        refused = editor.commit({"a.txt": left})
        assert f"Line {line} is still a conflict marker" in refused.text
        assert Editor(owner, pull, refused).text("a.txt") == left

    assert editor.commit({"a.txt": "one\nboth\nend\n"}).is_redirect

    made = owner.api.get(f"/repos/{repository}/commits/topic").json()
    assert [each["sha"] for each in made["parents"]] == [pull.head_sha, work.head]
    assert made["commit"]["message"] == "Merge branch 'main' into topic"
    assert made["commit"]["verification"]["verified"]
    assert stored(pull, "a.txt") == b"one\nboth\nend\n"
    assert stored(pull, "dir/added.txt") == b"Also merged in"
    again = editor.commit({"a.txt": "My second thoughts"})
    assert again.status_code == 409
    assert "My second thoughts" in again.text
    assert merge(owner, pull).status_code == 200
    assert_sound(repository)


def test_files_keep_their_encodings_line_ends_and_modes(conflicting, work, owner, repository):
    shapes = {
        "dos/a b.txt": (b"one\r\n%s\r\nend\r\n", "one\nboth\nend\n"),
        "marked.txt": (BOM_UTF8 + b"%s\nend\n", "both\nend\n"),
        "unended.txt": (b"one\n%s", "one\nboth\n"),
        "latin.txt": (b"Gr\xf6\xdfe und L\xe4nge\n%s\n", "Größe und Länge\nboth\n"),
        "heading.rst": (b"Install\n=======\n\n%s\n", "Install\n=======\n\nboth\n"),
        "run": (b"\n%s\n", "\nboth\n"),
    }
    files = {
        name: [shape % word for word in (b"old", b"mine", b"theirs")]
        for name, (shape, _) in shapes.items()
    }
    pull = conflicting(files | {"twice-added": (None, "a\n", "b\n")})
    (work.path / "run").chmod(0o755)
    work.push_commit()
    editor = Editor(owner, pull)
    typed = {name: text for name, (_, text) in shapes.items()} | {"twice-added": ""}
    confirmed = {f"is_confirmed_{editor.names['latin.txt']}": "on"}
    assert editor.text("marked.txt").startswith("<<<<<<< topic\nmine\n=======\ntheirs\n")
    assert "Windows-1252, is only a guess" in editor.commit(typed | {"latin.txt": "Süß\n"}).text
    assert "cannot hold" in editor.commit(typed | {"latin.txt": "日本\n"}, **confirmed).text

    assert editor.commit(typed).is_redirect

    for name, (shape, _) in shapes.items():
        assert stored(pull, name) == shape % b"both"
    assert stored(pull, "twice-added") == b""
    assert repository.git.run("ls-tree", reread(pull).head_sha, "run").startswith(b"100755")


@pytest.mark.parametrize("branch", ["main", "topic"])
def test_nothing_typed_is_lost_when_a_branch_moves(conflicting, work, owner, branch):
    pull = conflicting(SIMPLE | {"b.txt": SIMPLE["a.txt"]})
    editor = Editor(owner, pull)
    work.git("switch", branch)
    work.push_commit({"b.txt": "one\nlater\nend\n"})

    answer = editor.commit({"a.txt": "Typed in a\n", "b.txt": "Typed in b\n"})

    assert answer.status_code == 409
    assert f"{branch} has new commits" in answer.text
    editor = Editor(owner, pull, answer)
    assert editor.text("a.txt") == "Typed in a\n"
    assert "later" in editor.text("b.txt")
    editor = Editor(owner, pull, editor.commit({}))  # Its markers are refused.
    assert editor.fields["kept"] == ["Typed in b\r\n"]
    assert editor.commit({"b.txt": "Anew\n"}).is_redirect
    assert (stored(pull, "a.txt"), stored(pull, "b.txt")) == (b"Typed in a\n", b"Anew\n")


def test_rules_and_gits_own_checks_refuse_it_with_the_text_kept(conflicting, owner, repository):
    modules = '[submodule "a"]\n\tpath = a\n\turl = %s\n'
    urls = [modules % f"https://example.com/{word}" for word in ("old", "mine", "theirs")]
    pull = conflicting({".gitmodules": urls})
    editor = Editor(owner, pull)
    assert "Git refuses this .gitmodules" in editor.commit({".gitmodules": modules % "-a"}).text
    add_ruleset(owner, repository, rule("required_linear_history"), refs=["refs/heads/topic"])

    refused = editor.commit({".gitmodules": urls[0]})

    assert "forbids merge commits" in refused.text
    assert Editor(owner, pull, refused).text(".gitmodules") == urls[0]
    assert reread(pull).head_sha == pull.head_sha


def test_a_forks_branch_takes_it_only_from_those_who_may(
    work, owner, repository, teammate, stranger
):
    work.push_commit(side(SIMPLE, 0))
    for each in (teammate, stranger):
        repository.collaborators.create(user=each.user, role=Role.READ)
    fork = fork_repository(teammate.caller, repository, teammate.user)
    teammate.clone(fork).push_commit(side(SIMPLE, 1))
    head = f"{teammate.login}:main"
    offer = {"title": "Offered", "base": "main", "head": head, "maintainer_can_modify": True}
    teammate.api.post(f"/repos/{repository}/pulls", json=offer).raise_for_status()
    pull = repository.issues.get().pull
    upload(owner, repository, b"video")
    work.push_commit(side(SIMPLE, 2) | {"video": pointer(b"video")})
    page, editor = pull.get_absolute_url(), Editor(owner, pull)
    assert stranger.pages.get(f"{page}/conflicts").status_code == 403
    assert "Resolve conflicts" not in words(stranger.pages.get(f"{page}/merge-box").text)

    actions.let_maintainers_modify(teammate.caller, pull, False)
    refused = editor.commit({"a.txt": "Typed too late\n"})
    assert refused.status_code == 403
    assert "Typed too late" in refused.text
    actions.let_maintainers_modify(teammate.caller, pull, True)
    assert editor.commit({"a.txt": "both\n"}).is_redirect

    assert teammate.pages.get(f"/{fork}/raw/main/a.txt").text == "both\n"
    assert fork.lfs_objects.count() == 1
    assert_sound(fork)


def test_a_stacked_one_shows_only_its_own_conflicts(work, owner, repository):
    lower = open_pull(owner, repository, work, "lower", {"low": "1\n", "a.txt": "old\n"})
    upper = open_pull(owner, repository, work, "upper", {"low": "2\n", "a.txt": "mine\n"}, "lower")
    assert merge(owner, lower, merge_method="squash").status_code == 200
    work.git("switch", "main")
    work.git("pull", "--ff-only", "origin", "main")
    work.push_commit({"a.txt": "theirs\n"})

    editor = Editor(owner, upper)

    assert list(editor.names) == ["a.txt"]
    assert editor.text("a.txt") == "<<<<<<< upper\nmine\n=======\ntheirs\n>>>>>>> main\n"
    assert editor.commit({"a.txt": "both\n"}).is_redirect
    assert stored(upper, "low") == b"2\n"


def test_other_conflicts_say_why_they_need_the_command_line(work, owner, repository):
    for content in (b"0", b"1", b"2"):
        upload(owner, repository, content)
    cases = {
        "is binary": (b"\0a", b"\0b", b"\0c"),
        "is deleted on one branch": ("a\n", "b\n", None),
        "is stored with Git LFS": [pointer(content) for content in (b"0", b"1", b"2")],
        "is in another encoding": ("a\n", "Größe\n", "Länge\n".encode("cp1252")),
        "has other line ends": ("a\n", "b\n", "c\r\n"),
        "is larger than 1 MiB": ("a\n", "b\n", "c\n" * 600_000),
    }
    for number, (cause, (old, mine, theirs)) in enumerate(cases.items()):
        name = f"file{number}"
        work.push_commit({name: old})
        pull = open_pull(owner, repository, work, f"topic{number}", {name: mine})
        work.git("switch", "main")
        (work.path / name).unlink()
        work.push_commit(theirs and {name: theirs})

        box = owner.pages.get(f"{pull.get_absolute_url()}/merge-box")
        assert f"need the command line: {name} {cause}" in words(box.text)
        assert not parsed(box.text).select("a[href$='/conflicts']")
    editor = owner.pages.get(f"{pull.get_absolute_url()}/conflicts", follow_redirects=True)
    assert "is larger than 1 MiB" in words(editor.text)


def test_a_renamed_file_is_resolved_here_and_a_link_is_not(work, owner, repository):
    body = "Enough stays the same for git to see a rename.\n" * 9
    work.push_commit({"old.txt": f"{body}old\n"})
    renamed = open_pull(owner, repository, work, "topic", {"old.txt": f"{body}mine\n"})
    work.git("switch", "main")
    (work.path / "link").symlink_to("here")
    linked = open_pull(owner, repository, work, "linked")
    work.git("switch", "main")
    work.git("mv", "old.txt", "new.txt")
    (work.path / "link").symlink_to("there")
    work.push_commit({"new.txt": f"{body}theirs\n"})

    box = owner.pages.get(f"{linked.get_absolute_url()}/merge-box")
    assert "link is a link or a submodule" in words(box.text)
    editor = Editor(owner, renamed)
    assert "<<<<<<< topic:old.txt\nmine\n" in editor.text("new.txt")
    assert editor.commit({"new.txt": "both\n"}).is_redirect
    assert stored(renamed, "new.txt") == b"both\n"


@pytest.mark.needs("chromium")
def test_a_browser_steps_through_the_conflicts(conflicting, server, owner, browser_page):
    pull, page = conflicting(), browser_page
    sign_in(page, server, owner)
    page.goto(f"{server.url}{pull.get_absolute_url()}/merge-box")
    page.get_by_role("link", name="Resolve conflicts").click()
    page.wait_for_load_state()
    page.get_by_role("button", name="Next conflict").click()
    area = page.get_by_label("a.txt")
    assert area.evaluate("a => a.value.slice(a.selectionStart, a.selectionEnd)") == "<<<<<<< topic"
    assert_accessible(page)

    area.fill("one\nboth\nend\n")
    expect(page.get_by_text("No conflicts")).to_be_visible()
    page.get_by_role("button", name="Commit merge").click()

    page.get_by_text("This can be merged").wait_for()
    assert stored(pull, "a.txt") == b"one\nboth\nend\n"
