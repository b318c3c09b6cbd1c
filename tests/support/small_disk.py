"""A real file system that is small enough to fill."""

import errno
import shutil
import subprocess
from contextlib import contextmanager

import pytest


class SmallDisk:
    def __init__(self, path):
        self.path = path
        self.filler = path / "filler"

    @property
    def free(self):
        return shutil.disk_usage(self.path).free

    def fill(self, leaving=0):
        """Take all the space, as another program might."""
        with self.filler.open("ab", buffering=0) as file:
            while self.free > leaving:
                try:
                    file.write(bytes(max(1, min(1 << 20, self.free - leaving))))
                except OSError as error:
                    if error.errno != errno.ENOSPC:
                        raise

    def empty(self):
        self.filler.unlink()


@contextmanager
def small_disk(path, mebibytes):
    path.mkdir()
    command = ["mount", "-t", "tmpfs", "-o", f"size={mebibytes}m", "forge-test", path]
    if not shutil.which("mount") or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("only root can mount a small file system to fill")
    try:
        yield SmallDisk(path)
    finally:
        subprocess.run(["umount", "--lazy", path], check=True)
