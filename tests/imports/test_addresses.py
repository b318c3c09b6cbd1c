import pytest

from forge.errors import Invalid
from repos.imports.addresses import clean_url, name_in

HOME = "https://example.com/team/project"


def test_a_url_is_understood_as_people_paste_it():
    for pasted, meant in {
        f"  {HOME}/ \n": HOME,
        f"git clone {HOME}.git": f"{HOME}.git",
        "example.com/team/project": HOME,
        "HTTPS://Example.com/team/project?tab=readme#top": HOME,
        f"{HOME}/tree/main/src": HOME,
        f"{HOME}/tree/v@2": HOME,
        f"{HOME}/pull/7/files": HOME,
        f"{HOME}/inner/-/blob/main/README.md": f"{HOME}/inner",
        f"{HOME}.git/info/refs?service=git-upload-pack": f"{HOME}.git",
        f"{HOME}/src.git": f"{HOME}/src.git",
        "https://example.com/team/My Work/_git/x": "https://example.com/team/My%20Work/_git/x",
    }.items():
        url, credentials = clean_url(pasted)
        assert (url, bool(credentials)) == (meant, False), pasted
    assert name_in(f"{HOME}.git") == "project"


def test_credentials_are_taken_out_of_a_url():
    for pasted, meant in {
        "me:p%40ss": ("me", "p@ss"),
        "me:a/b#c": ("me", "a/b#c"),
        "me@example.com:word": ("me@example.com", "word"),
        "t" * 40: ("t" * 40, "t" * 40),
        "only-a-name": ("only-a-name", ""),
    }.items():
        url, credentials = clean_url(HOME.replace("//", f"//{pasted}@"))
        assert (url, (credentials.username, credentials.secret)) == (HOME, meant)


def test_a_url_that_is_not_for_http_is_refused_with_the_one_to_use():
    for pasted, advice in {
        "git@example.com:team/project.git": f"Try {HOME}.git",
        "ssh://git:secret@example.com:2222/team/project": f"Try {HOME}",
        "git://example.com/team/project": f"Try {HOME}",
        "file:///srv/project.git": "starts with https://",
        "/srv/project.git": "starts with https://",
        "https:/example.com": "starts with https://",
        "https://example.com/a\0b": "starts with https://",
        f"{HOME}/{'é' * 500}": "at most 1000",
    }.items():
        with pytest.raises(Invalid) as refusal:
            clean_url(pasted)
        assert advice in refusal.value.message, pasted
