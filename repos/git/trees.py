"""Questions about a whole tree."""

from itertools import islice

from repos.git.process import Git, GitError


def paths(git: Git, tree_id: str, *, limit: int) -> list[bytes]:
    """Return the paths of the first files. A few small trees can name billions."""
    with git.start("ls-tree", "-r", "-z", "--name-only", tree_id) as child:
        return list(islice(child.fields(), limit))


def submodule_urls(git: Git, commit: str) -> dict[bytes, str]:
    """Map paths to URLs as .gitmodules does. One that is missing or malformed names none."""
    try:
        listing = git.run("config", f"--blob={commit}:.gitmodules", "--no-includes", "-z", "--list")
    except GitError:
        return {}
    values = dict(entry.partition(b"\n")[::2] for entry in listing.split(b"\0"))
    return {
        path.rstrip(b"/"): url.decode(errors="replace")
        for key, path in values.items()
        if key.endswith(b".path") and (url := values.get(key.removesuffix(b"path") + b"url"))
    }
