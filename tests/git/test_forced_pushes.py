"""What counts as a forced push, whether or not the commits that it brings can tell."""

import pytest

from tests.support.checks import assert_sound


def child_of(work, *parents):
    options = [word for parent in parents for word in ("-p", parent)]
    return work.git("commit-tree", "HEAD^{tree}", *options, "-m", f"After {parents}")


def forced(repository):
    return {entry.name: entry.forced for entry in repository.ref_log.order_by("ref_version")}


def test_each_branch_of_a_push_is_judged_by_its_own_ancestors(work, repository):
    root = work.head
    old = work.push_commit()
    ahead = child_of(work, old)
    aside = child_of(work, root)
    moves = {
        "child": (child_of(work, old, root), False),
        "second-parent": (child_of(work, aside, old), False),
        "known": (ahead, False),
        "beyond-known": (child_of(work, ahead), False),
        "sibling": (aside, True),
        "nephew": (child_of(work, aside), True),
        "unrelated": (child_of(work), True),
        "back": (root, True),
    }
    work.git(
        "push", "origin", f"{ahead}:refs/heads/main", *(f"{old}:refs/heads/{n}" for n in moves)
    )

    work.git("push", "origin", *(f"+{new}:{name}" for name, (new, _) in moves.items()))

    expected = {f"refs/heads/{name}": is_forced for name, (_, is_forced) in moves.items()}
    assert forced(repository) == {"refs/heads/main": False, **expected}
    assert_sound(repository)


@pytest.mark.parametrize("start", ["HEAD", "HEAD~"])
def test_a_push_of_more_commits_than_are_listed_is_judged_the_same(work, repository, start):
    work.push_commit()
    work.add_empty_commits("long", 400, on=work.git("rev-parse", start))

    work.git("push", "origin", "+long:main")

    assert forced(repository) == {"refs/heads/main": start != "HEAD"}


def test_the_usual_push_starts_two_gits(work, serve, gated_git):
    serve(PATH=gated_git.path)
    work.commit()
    work.push_commit()
    assert gated_git.started == ["index-pack", "rev-list"]
