"""A clone trusts the bitmap, and each bitmap is built on the last. So a wrong one would stay."""

import shutil

from repos.git import packs
from repos.git.process import Git
from tests.support.clones import git, run_git

ARRIVING = """#!/bin/sh
[ "$1" = pack-objects ] && mv "$ARRIVING"/* "$GIT_DIR/objects/pack/"
exec {git} "$@"
"""


def test_a_pack_that_arrives_during_a_repack_spoils_no_clone(tmp_path):
    """It repeats a blob of a pack that is being rolled up, as a merge's pack may."""
    work, arriving, programs = (tmp_path / name for name in ("work", "arriving", "programs"))
    git("init", work)
    repository = Git(work / ".git", 1 << 30)

    def commit(name):
        (work / name).write_text(name)
        git("add", name, cwd=work)
        git("-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m", name, cwd=work)
        # With each tree before its blobs, git does not notice that it has missed one.
        listed = repository.run("rev-list", "--objects", "HEAD")
        repository.run("pack-objects", str(repository.path / "objects/pack/pack"), stdin=listed)
        repository.run("prune-packed")

    commit("first")
    packs.repack(repository)
    blob = repository.run("rev-parse", "HEAD:first")
    git("switch", "--orphan", "other", cwd=work)
    commit("second")
    arriving.mkdir(), programs.mkdir()
    name = repository.run("pack-objects", str(arriving / "pack"), stdin=blob).decode().strip()
    (arriving / f"pack-{name}.keep").touch()
    (programs / "git").write_text(ARRIVING.format(git=shutil.which("git")))
    (programs / "git").chmod(0o755)

    packs.repack(repository.with_environment(GIT_EXEC_PATH=str(programs), ARRIVING=str(arriving)))

    assert not list(arriving.iterdir())
    cloned = run_git("clone", "--no-local", work, tmp_path / "clone")
    assert cloned.returncode == 0, cloned.said
