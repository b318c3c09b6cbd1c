"""A diff or some commits as a file that git can apply."""

from collections.abc import Sequence
from itertools import islice

from forge.errors import TooLarge
from repos.git import large_blobs
from repos.git.diffs import EMPTY_TREE, read_listing
from repos.git.process import Git

MAX_DOWNLOAD_BYTES = 16 << 20
MAX_FILES = MAX_DOWNLOAD_BYTES // 40  # The headers of more would not fit.
PATCH = ("--patch", "--binary", "--find-renames")
# To find a rename that is not exact, git would read the blobs.
LISTING = ("--raw", "-z", "--no-abbrev", "--find-renames=100%")
ADVICE = "Clone the repository to see it."


def as_diff(git: Git, base: str | None, head: str) -> bytes:
    ends = (base or EMPTY_TREE, head)
    _require_no_large_binary(git, "diff-tree", "-r", *LISTING, *ends)
    return _download(git, "diff-tree", "-r", *PATCH, *ends)


def as_patch(git: Git, commit: str) -> bytes:
    """Unlike format-patch, this also writes a merge, as its change from the first parent."""
    which = ("-1", "--diff-merges=first-parent", commit, "--")
    _require_no_large_binary(git, "log", "--format=", *LISTING, *which)
    return _download(git, "log", "--no-mailmap", "--format=email", "--stat", *PATCH, *which)


def as_patches(git: Git, base: str, head: str, *, without: Sequence[str] = ()) -> bytes:
    commits = (f"{base}..{head}", *(f"^{each}" for each in without))
    _require_no_large_binary(git, "log", "--format=", "--no-merges", *LISTING, *commits, "--")
    return _download(git, "format-patch", "--stdout", "--no-signature", *commits)


def _require_no_large_binary(git: Git, *listing: str) -> None:
    """Git would hold it several times over before writing a byte of it."""
    blob_ids: set[str] = set()
    with git.start(*listing) as child:
        for listed in islice(read_listing(child.fields()), MAX_FILES):
            if (change := listed.change()).old.id != change.new.id:
                blob_ids.update(change.blob_ids)
    large = large_blobs.large_among(git, blob_ids)
    if any(large_blobs.is_binary(git, *each) for each in large.items()):
        limit = large_blobs.LARGE_BYTES >> 20
        raise TooLarge(f"This diff has a binary file of over {limit} MiB. {ADVICE}")


def _download(git: Git, *command: str) -> bytes:
    with git.start(*command) as child:
        if len(content := child.stdout.read(MAX_DOWNLOAD_BYTES + 1)) > MAX_DOWNLOAD_BYTES:
            raise TooLarge(f"This diff is over {MAX_DOWNLOAD_BYTES >> 20} MiB. {ADVICE}")
        child.finish()
    return content
