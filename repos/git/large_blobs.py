"""Git holds a whole blob in memory to compare it, or even to learn that it is binary."""

from collections.abc import Collection

from repos.git.process import BIG_FILE_BYTES, Git

LARGE_BYTES = 16 << 20
SNIFFED_BYTES = 8000  # Git calls a file binary if these hold a NUL.


def sparing(git: Git) -> Git:
    """A git that takes each large blob for binary without reading it, and streams one."""
    return git.with_environment(GIT_CONFIG_PARAMETERS=f"'core.bigFileThreshold={LARGE_BYTES}'")


def large_among(git: Git, blob_ids: Collection[str]) -> dict[str, int]:
    """Map the ids of the large ones to their sizes."""
    if not blob_ids:
        return {}
    asked = "".join(f"{each}\n" for each in blob_ids).encode()
    sizes = git.run("cat-file", "--batch-check=%(objectsize)", "--buffer", stdin=asked).splitlines()
    return {
        blob_id: int(size)
        for blob_id, size in zip(blob_ids, sizes, strict=True)
        if size.isdigit() and int(size) > LARGE_BYTES
    }


def is_binary(git: Git, blob_id: str, size: int) -> bool:
    """As git would judge it. Only the beginning is read."""
    if size > BIG_FILE_BYTES:
        return True
    with sparing(git).start("cat-file", "blob", blob_id) as child:
        if len(beginning := child.stdout.read(SNIFFED_BYTES)) < min(size, SNIFFED_BYTES):
            child.finish()
    return b"\0" in beginning
