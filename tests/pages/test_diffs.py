import random
import re

import pytest

from tests.support.pages import changed_lines, diff_rows, links, words

FRAGMENT = {"HX-Request": "true"}


@pytest.fixture
def diff_of(work, owner, repository):
    """Commit some files and then others, and return the second commit's page."""

    def show(before, after, query=""):
        if before:
            work.commit(before)
        return owner.pages.get(f"/{repository}/commit/{work.push_commit(after)}{query}").text

    return show


def numbered(count):
    return "".join(f"line {number}\n" for number in range(1, count + 1))


def test_with_every_gap_opened_the_rows_spell_both_files(diff_of, owner):
    chance, files = random.Random(5), {}
    for number in range(12):
        old = [f"x = {chance.randrange(40)}  # <{line}>" for line in range(chance.randrange(90))]
        new = [line + " é" * (chance.random() < 0.03) for line in old if chance.random() > 0.04]
        new.insert(chance.choice([0, len(new)]), "added")
        files[f"{number:02}.py"] = old, new
    sides = [
        {name: "".join(f"{line}\n" for line in pair[side]) for name, pair in files.items()}
        for side in (0, 1)
    ]

    sections = diff_of(*sides).split('<details class="box changed"')[1:]

    for section, (old, new) in zip(sections, files.values(), strict=True):
        while gaps := links(section, "show="):
            section = owner.pages.get(chance.choice(gaps), headers=FRAGMENT).text
        rows = diff_rows(section)
        assert [(n, text) for n, _, _, text in rows if n] == list(enumerate(old, 1))
        assert [(n, text) for _, n, _, text in rows if n] == list(enumerate(new, 1))


def test_changed_words_are_marked_within_their_colours_in_both_layouts(
    diff_of, owner, work, repository
):
    text = '"""\n' + "doc\n" * 9 + 'if a < {}\n"""\n'
    page = diff_of({"a.py": text.format("old")}, {"a.py": text.format("new")})
    split = owner.pages.get(f"/{repository}/commit/{work.head}?diff=split").text

    assert '<span class="s">if a &lt; <mark>new</mark></span>' in page
    assert re.search(r"<mark>old</mark>((?!</tr>).)*<mark>new</mark>", split)


def test_a_file_that_changes_its_encoding_is_readable_on_both_sides(diff_of):
    page = diff_of({"a": "Größe café\n".encode("cp1252")}, {"a": "Größe café!\n"})

    assert changed_lines(page) == ["-Größe café", "+Größe café!"]


def test_changes_that_cannot_be_seen_are_named_and_whitespace_can_be_ignored(
    diff_of, owner, work, repository
):
    before = {"crlf": "a\r\n", "end": "a", "mixed": "a\nb\n", "space": "a\n"}
    page = diff_of(before, {"crlf": "a\n", "end": "a\n", "mixed": " a\nc\n", "space": "\ta\n"})
    ignoring = owner.pages.get(f"/{repository}/commit/{work.head}?w=1").text

    assert changed_lines(page)[:4] == ["-aCRLF", "+a", "-ano newline at the end", "+a"]
    assert changed_lines(ignoring) == ["-b", "+c"]
    assert "Only whitespace has changed" in ignoring


@pytest.mark.both_databases("sends odd text")
def test_each_kind_of_change_is_told(diff_of, work):
    work.commit(
        {"moved": numbered(20), "mode": "m", "type": "file\n", "gone": "bye\n", "a.png": b"\0a"}
    )
    work.git("mv", "moved", "there")
    (work.path / "mode").chmod(0o755)
    for name in ("type", "gone"):
        (work.path / name).unlink()
    (work.path / "type").symlink_to("mode")

    page = diff_of(None, {"there": numbered(21), "bin": b"\0", "empty": "", "a.png": b"\0b"})

    for told in ("moved → there", "100644 → 100755", "is binary", "is empty", "Deleted", "Before"):
        assert told in words(page)
    assert changed_lines(page) == ["-bye", "+line 21", "-file", "+modeno newline at the end"]


def test_a_large_file_is_folded_and_further_files_load_on_request(diff_of, owner):
    files = {"a-folded": numbered(1001), "b-huge": numbered(20_001), "c-wide": "x" * (3 << 20)}
    page = diff_of(None, files | {f"d{number:03}": "same\n" for number in range(299)})

    folded, wide = dict.fromkeys(links(page, "file="))
    assert "too large to show" in page
    assert len(changed_lines(page)) == 297
    assert len(changed_lines(owner.pages.get(folded).text)) == 1001
    assert "too large to show" in owner.pages.get(wide).text
    more = next(link for link in links(page, "start=") if link.startswith("/"))
    assert changed_lines(owner.pages.get(more).text) == ["+same"] * 2
    assert owner.pages.get(folded.replace("file=0", "file=999")).status_code == 404


def test_a_small_change_to_a_huge_file_is_shown(diff_of):
    page = diff_of({"a": numbered(150_000)}, {"a": numbered(150_001)})

    assert diff_rows(page)[-1] == (0, 150_001, "+", "line 150001")
    assert links(page, "show=") == []


def test_a_change_far_down_has_its_colours_also_inside_a_long_string(work, owner, repository):
    def files(word):
        code, text = ("".join(f"{start}{n}\n" for n in range(60)) for start in ("x = ", "line "))
        return {"code.py": f"{code}import {word}\n", "text.py": f'"""\n{text}import {word}\n"""\n'}

    work.commit(files("old"))
    page = owner.pages.get(f"/{repository}/commit/{work.push_commit(files('new'))}").text

    assert page.count('<span class="k">import</span>') == 2
    assert page.count('<span class="s">import ') == 2


def test_of_very_many_files_only_the_shown_are_compared(diff_of, owner, work, repository):
    work.commit({"z-moved": numbered(20), "z-wide": "a\n".encode("utf-16")})
    work.git("mv", "z-moved", "z-there")
    files = {f"{number // 100:02}/{number:04}": "same\n" for number in range(3000)}
    last = {"z-there": numbered(21), "z-wide": "b\n".encode("utf-16"), "z.bin": b"\0"}

    page = diff_of(None, files | last)
    later = owner.pages.get(f"/{repository}/commit/{work.head}?path=z-there").text
    told = owner.api.get(f"/repos/{repository}/commits/{work.head}?page=11").json()

    assert "3,003 files changed" in words(page)
    assert (len(changed_lines(page)), "29/2999" in page) == (300, False)
    assert "z-moved → z-there" in words(later)
    assert changed_lines(later) == ["+line 21", "-a", "+b"]
    assert [(each["filename"], each["changes"]) for each in told["files"]] == [
        ("z-there", 1),
        ("z-wide", 2),
        ("z.bin", 0),
    ]
    assert told["stats"] == {"additions": 3002, "deletions": 1, "total": 3003}


def test_a_large_binary_is_refused_as_a_patch_and_a_large_text_is_not(work, owner, repository):
    text = ("x" * 999 + "\n") * 17_000
    work.commit({"text": text})
    of_text = work.commit({"text": text + "end\n"})
    of_binary = work.commit({"binary": bytes(17_000_000), "small": "small\n"})
    work.git("mv", "binary", "moved")
    of_move = work.push_commit({"small": "smaller\n"})

    def get(path):
        return owner.pages.get(f"/{repository}/{path}")

    assert changed_lines(get(f"commit/{of_text}").text) == ["+end"]
    assert changed_lines(get(f"commit/{of_binary}").text) == ["+small"]
    for suffix in ("diff", "patch"):
        assert "+end" in get(f"commit/{of_text}.{suffix}").text
        assert "rename to moved" in get(f"commit/{of_move}.{suffix}").text
        for path in (f"commit/{of_binary}", f"compare/{of_text}...{of_move}"):
            refusal = get(f"{path}.{suffix}")
            assert refusal.status_code == 413
            assert "a binary file of over 16 MiB" in refusal.text
