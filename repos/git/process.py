"""The one place that starts git: an argument list, a bare environment, a deadline, a memory cap."""

import os
import re
import resource
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Self, cast

import prometheus_client as prometheus
import psutil

from forge.errors import SetupError, Unavailable
from repos.git import alarms

STARTED = prometheus.Counter("forge_git_started_total", "Git processes started", ["command"])
RUNNING = prometheus.Gauge(
    "forge_git_running", "Git processes running", ["command"], multiprocess_mode="livesum"
)

MINIMUM_VERSION = (2, 39)
CHUNK_BYTES = 1 << 16
PIPE_BYTES = 4096  # What any pipe takes without a reader.
MAX_COMPLAINT_BYTES = 2000
BIG_FILE_BYTES = 128 << 20

CONFIG = {
    "core.fsync": "objects,derived-metadata,reference",
    "core.bigFileThreshold": str(BIG_FILE_BYTES),
    "gc.auto": "0",
    "pack.threads": "2",
    "pack.windowMemory": "128m",
    "pack.writeReverseIndex": "true",
    "safe.directory": "*",
    "uploadpack.allowFilter": "true",
    # Protocol v2 serves any object by id. Letting v0 do so too keeps a fetch working when a ref
    # moves between its advertisement and its request.
    "uploadpack.allowAnySHA1InWant": "true",
}
ENVIRONMENT = {
    "LC_ALL": "C",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_CONFIG_COUNT": str(len(CONFIG)),
    **{f"GIT_CONFIG_KEY_{index}": key for index, key in enumerate(CONFIG)},
    **{f"GIT_CONFIG_VALUE_{index}": value for index, value in enumerate(CONFIG.values())},
}


class GitError(Exception):
    """Git failed. The text is its own complaint, without the server's paths."""


class GitKilled(Exception):
    """Something on the server ended git, which says nothing about what git was given."""


class GitTimeout(Unavailable):
    def __init__(self) -> None:
        super().__init__("The repository's storage did not answer in time. Try again shortly.")


class RepositoryMissing(Unavailable):
    """Not an OSError, which a cache would take for a failure of its own disk."""

    def __init__(self) -> None:
        super().__init__(
            "This repository's files are missing from the server's disk. Ask an administrator to "
            "run `forge doctor`, and to copy them back from a backup.",
            retry_after=300,
        )


def require_objects_directory(path: Path) -> None:
    if not (path / "objects").is_dir():
        raise RepositoryMissing


@dataclass(frozen=True)
class Gate:
    """What a git process must hold while it runs, and its deadline if its caller gives none."""

    hold: Callable[[], AbstractContextManager[None]]
    deadline_seconds: float
    only_reads: bool = False  # Nothing is stored on a git's word, so one that is kept will do.


OPEN_GATE = Gate(nullcontext, 600)
_gate = ContextVar("gate", default=OPEN_GATE)


@contextmanager
def gated(gate: Gate) -> Iterator[None]:
    """Put every git that this thread starts within the block behind a gate."""
    before = _gate.set(gate)
    try:
        yield
    finally:
        _gate.reset(before)


def current_gate() -> Gate:
    return _gate.get()


def hurried(seconds: float) -> AbstractContextManager[None]:
    """Give each git within the block less time, for a page that can do without its answer."""
    gate = _gate.get()
    return gated(replace(gate, deadline_seconds=min(seconds, gate.deadline_seconds)))


class Child:
    """A running git."""

    def __init__(self, process: "subprocess.Popen[bytes]", stderr: IO[bytes], path: Path) -> None:
        self._process = process
        self._stderr = stderr
        self._path = path
        self._timed_out = False
        self._stdin = cast(IO[bytes], process.stdin)
        self.stdout = cast(IO[bytes], process.stdout)

    def write(self, data: bytes) -> bool:
        """Return False once git has stopped reading; `finish` then says why."""
        try:
            self._stdin.write(data)
            self._stdin.flush()
        except BrokenPipeError:
            return False
        return True

    def end_input(self) -> None:
        with suppress(BrokenPipeError):
            self._stdin.close()

    def feed(self, data: bytes) -> None:
        """Give git all its input, without blocking a caller who must also read its output."""

        def write_and_close() -> None:
            with suppress(ValueError):  # Closed meanwhile, by a caller who gave up.
                self.write(data)
                self.end_input()

        if len(data) <= PIPE_BYTES:
            write_and_close()
        else:
            threading.Thread(target=write_and_close, daemon=True).start()

    def chunks(self) -> Iterator[bytes]:
        """Yield the output as it comes, then raise if git failed."""
        while chunk := os.read(self.stdout.fileno(), CHUNK_BYTES):
            yield chunk
        self.finish()

    def fields(self) -> Iterator[bytes]:
        """Yield the output of a command that was given -z, one field at a time."""
        rest = b""
        for chunk in self.chunks():
            *whole, rest = (rest + chunk).split(b"\0")
            yield from whole

    def has_ended(self, within: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(within)
        return self._process.returncode is not None

    def said(self) -> bytes:
        """The end of its standard error so far. Git shares the file's offset, so that stays."""
        descriptor = self._stderr.fileno()
        start = max(0, os.fstat(descriptor).st_size - MAX_COMPLAINT_BYTES)
        return os.pread(descriptor, MAX_COMPLAINT_BYTES, start)

    def lines(self) -> Iterator[str]:
        """All of its standard error, once it has ended."""
        self._stderr.seek(0)
        return (line.decode(errors="replace") for line in self._stderr)

    def finish(self) -> None:
        status = self._process.wait()
        if status and self._timed_out:
            raise GitTimeout
        if status < 0:
            raise GitKilled(f"git was ended by signal {-status}")
        if status:
            require_objects_directory(self._path)
            complaint = self.said().decode(errors="replace").strip()
            raise GitError(complaint.replace(str(self._path), ".") or f"git ended with {status}")

    @property
    def is_running(self) -> bool:
        return not self._timed_out and self._process.poll() is None

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        """Kill it if the block takes longer."""
        cancel = alarms.after(seconds, self._time_out)
        try:
            yield
        finally:
            cancel()

    def _time_out(self) -> None:
        self._timed_out = True
        self.kill()

    def kill(self) -> None:
        if self._process.poll() is not None:
            return
        helpers = []
        with suppress(psutil.Error):
            helpers = psutil.Process(self._process.pid).children(recursive=True)
        self._process.kill()
        for helper in helpers:
            with suppress(psutil.Error):
                helper.kill()


@dataclass(frozen=True)
class Git:
    """A bare repository, and how git is started in it."""

    path: Path
    memory_bytes: int
    environment: Mapping[str, str] = field(default_factory=dict)
    # Git inherits the locks that it runs under, so an orphan holds them until it ends.
    locks: tuple[int, ...] = ()

    def with_environment(self, **variables: str) -> Self:
        return replace(self, environment={**self.environment, **variables})

    @contextmanager
    def given_file(self, content: bytes) -> Iterator[tuple[Self, str]]:
        """Yield a git that can read the content, and at which path. The disk may be full."""
        with os.fdopen(os.memfd_create("git-input"), "wb") as file:
            file.write(content)
            file.flush()
            yield replace(self, locks=(*self.locks, file.fileno())), f"/dev/fd/{file.fileno()}"

    def run(self, *args: str, stdin: bytes = b"", deadline: float | None = None) -> bytes:
        # Otherwise git writes to a pipe a line at a time.
        with self.with_environment(GIT_FLUSH="0").start(*args, deadline=deadline) as child:
            child.feed(stdin)
            return b"".join(child.chunks())

    @contextmanager
    def start(
        self, *args: str, deadline: float | None = None, has_output: bool = True
    ) -> Iterator[Child]:
        """Start git. If it still runs at the deadline or the end of the block, it is killed."""
        gate = _gate.get()
        with (
            gate.hold(),
            self.unwatched(*args, has_output=has_output) as child,
            child.within(deadline or gate.deadline_seconds),
        ):
            yield child

    @contextmanager
    def unwatched(self, *args: str, has_output: bool = True) -> Iterator[Child]:
        """As `start`, but the caller passes the gate and sets the deadline."""
        with (
            RUNNING.labels(args[0]).track_inprogress(),
            # Not a pipe, which git could fill and hang on, nor a file, as the disk may be full.
            os.fdopen(os.memfd_create("git-stderr"), "r+b") as stderr,
        ):
            STARTED.labels(args[0]).inc()
            process = subprocess.Popen(
                ["git", *args],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE if has_output else subprocess.DEVNULL,
                stderr=stderr,
                cwd="/",
                env={**_bare_environment(), "GIT_DIR": str(self.path), **self.environment},
                pass_fds=self.locks,
            )
            child = Child(process, stderr, self.path)
            try:
                # Data, not address space: git maps its packs.
                with suppress(ProcessLookupError):
                    resource.prlimit(process.pid, resource.RLIMIT_DATA, (self.memory_bytes,) * 2)
                yield child
            finally:
                child.kill()
                child.end_input()
                if has_output:
                    child.stdout.close()
                process.wait()


def require_git() -> None:
    wanted = ".".join(map(str, MINIMUM_VERSION))
    try:
        said = subprocess.check_output(["git", "version"], env=_bare_environment(), timeout=30)
    except FileNotFoundError:
        raise SetupError(f"git is not on the PATH. Install git {wanted} or newer.") from None
    except (OSError, subprocess.SubprocessError) as error:
        raise SetupError(f"git does not run: {error}") from None
    version = tuple(map(int, re.findall(rb"\d+", said)[:2]))
    if version < MINIMUM_VERSION:
        found = ".".join(map(str, version))
        raise SetupError(f"git {found} is too old. Install git {wanted} or newer.")


def _bare_environment() -> dict[str, str]:
    return {"PATH": os.environ.get("PATH", os.defpath), **ENVIRONMENT}
