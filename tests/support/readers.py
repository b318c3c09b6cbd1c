"""The `git cat-file` that the tests' own process keeps between requests."""

from repos.git import idle_readers


def close_idle_readers():
    for kept in list(idle_readers._idle):
        idle_readers._retire(kept)
