"""A `git` for the server's PATH that notes each start, and that a test can hold up."""

import os
import shutil

# Workers run git after a push, at times of their own, so theirs is neither noted nor held. A worker
# leads its process group, where a pool's requests run in a child of the leader.
SCRIPT = """#!/bin/sh
read -r _ _ _ _ group _ < /proc/$$/stat
[ "$group" = "$PPID" ] && exec "{git}" "$@"
hold() {{ while [ -e "{home}/$1" ]; do sleep 0.1; done; }}
echo "$1" >> "{home}/started"
hold "hold-$1"
hold hold-all
"{git}" "$@" || exit
hold "linger-$1"
"""


class GatedGit:
    def __init__(self, home):
        home.mkdir()
        (home / "git").write_text(SCRIPT.format(home=home, git=shutil.which("git")))
        (home / "git").chmod(0o755)
        self.home = home
        self.path = f"{home}{os.pathsep}{os.environ['PATH']}"

    def hold(self, command="all"):
        """Keep git from starting, as dead storage would."""
        (self.home / f"hold-{command}").touch()

    def linger(self, command):
        """Let git say all that it has to, but not end."""
        (self.home / f"linger-{command}").touch()

    def release(self):
        for gate in [*self.home.glob("hold-*"), *self.home.glob("linger-*")]:
            gate.unlink()

    @property
    def started(self):
        commands = (self.home / "started").read_text().split()
        return [each for each in commands if each != "version"]
