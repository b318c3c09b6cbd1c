"""What keeps a job from the runner's machine: a container, bubblewrap, or nothing."""

import asyncio
import hashlib
import json
import os
import shlex
import shutil
from asyncio.subprocess import Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from socket import socketpair
from typing import Any, ClassVar

import aiohttp

from forge.errors import SetupError
from runner import network, shims
from runner.errors import JobFailed
from runner.processes import kill, start, succeeded
from runner.reach import Network
from runner.state import Slot

MODES = ("docker", "bubblewrap", "none")
PLATFORM = "forge"
SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
# Not all of /etc, where a site keeps its settings and its keys.
SYSTEM_FILES = (
    *("alternatives", "ca-certificates*", "debian_version", "fonts", "group", "host.conf", "hosts"),
    *("java*", "ld.so.*", "localtime", "lsb-release", "mime.types", "nsswitch.conf", "os-release"),
    *("passwd", "pki/ca-trust", "pki/tls/certs", "protocols", "python3*", "resolv.conf"),
    *("services", "ssl/certs", "ssl/openssl.cnf", "terminfo"),
)
PROXIES = ("http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
# Any other could reach the machine, as --privileged and --volume do.
CONTAINER_OPTIONS = (
    *("--cpus", "--entrypoint", "--health-cmd", "--health-interval", "--health-retries"),
    *("--health-start-period", "--health-timeout", "--hostname", "--memory", "--shm-size"),
    *("--tmpfs", "--user", "-u"),
)


@dataclass(frozen=True)
class Isolation:
    """This one has none: a job can do all that the runner's user can."""

    mode: ClassVar[str] = "none"
    has_shims: ClassVar[bool] = True

    act: Path

    def seen_as(self, folder: Path) -> Path:
        """Where act finds the job's folder."""
        return folder

    def command(self, folder: Path) -> list[str]:
        """What starts act."""
        return [str(self.act)]

    @asynccontextmanager
    async def started(
        self, command: list[str], urls: list[str], **options: Any
    ) -> AsyncIterator[Process]:
        """Start it so that it reaches these, and kill it in the end."""
        process = await start(command, stdin=asyncio.subprocess.DEVNULL, **options)
        try:
            yield process
        finally:
            await kill(process)

    def options(self) -> list[str]:
        return ["--platform", f"{PLATFORM}=-self-hosted"]

    def environment(self, folder: Path) -> dict[str, str]:
        """Of act. Without a container, its steps inherit it."""
        home = self.seen_as(folder)
        return proxies() | {
            "PATH": f"{home / shims.FOLDER}:{self.search_path()}",
            "HOME": str(home / "home"),
            "LANG": "C.UTF-8",
            "ACT_DISABLE_VERSION_CHECK": "1",
            "DOCKER_HOST": f"unix://{home}/no-docker.sock",
        }

    def step_environment(self) -> dict[str, str]:
        return {}

    def search_path(self) -> str:
        return os.environ.get("PATH", os.defpath)

    def vet_job(self, job: dict[str, Any]) -> None:
        for key in ("container", "services"):
            if key in job:
                self.require_docker(f"`{key}`")

    def require_docker(self, what: str) -> None:
        raise JobFailed(f"{what} needs a runner with `--isolation docker`, and this is not one.")

    async def clean_up(self, slot: Slot) -> None:
        """Remove what a job has left, beyond its processes."""
        slot.emptied("job")
        slot.emptied("spool")


@dataclass(frozen=True)
class Bubblewrap(Isolation):
    """A job sees the system's programs, and its own folder, processes and network."""

    mode: ClassVar[str] = "bubblewrap"
    INSIDE: ClassVar[Path] = Path("/forge")

    bwrap: Path
    slirp: Path
    mounts: list[Path]
    private: list[Path]
    allowed: list[Network]

    def seen_as(self, folder: Path) -> Path:
        return self.INSIDE

    def command(self, folder: Path) -> list[str]:
        (folder / "tmp").mkdir(exist_ok=True)
        own = self.sandbox("--bind", folder, self.INSIDE, "--bind", folder / "tmp", "/tmp")
        return [*own, str(self.act)]

    @asynccontextmanager
    async def started(
        self, command: list[str], urls: list[str], **options: Any
    ) -> AsyncIterator[Process]:
        urls = [*urls, *(url for name, url in proxies().items() if name.lower() != "no_proxy")]
        gate, inside = socketpair()
        with gate:
            with inside:
                process = await start(command, stdin=inside, **options)
            try:
                async with network.connected(self.slirp, gate, process.pid, urls, self.allowed):
                    yield process
            finally:
                await kill(process)

    def sandbox(self, *own: str | Path) -> list[str]:
        command: list[str | Path] = [self.bwrap, "--unshare-all", "--die-with-parent"]
        command += ["--new-session", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev", *own]
        files = [found for name in SYSTEM_FILES for found in Path("/etc").glob(name)]
        for path in (*self._folders, *files, self.act):
            command += ["--ro-bind-try", path, path]
        for path in filter(Path.is_dir, filter(self._is_seen, self.private)):
            command += ["--tmpfs", path]
        return [*map(str, command), "--chdir", "/proc", "--", *network.GATE]

    def search_path(self) -> str:
        seen = filter(self._is_seen, map(Path, super().search_path().split(os.pathsep)))
        tools = (mount / "bin" for mount in self.mounts)
        return os.pathsep.join(map(str, dict.fromkeys([*tools, *seen, Path("/usr/bin")])))

    @property
    def _folders(self) -> list[Path]:
        return [*map(Path, SYSTEM_FOLDERS), *self.mounts]

    def _is_seen(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._folders))


@dataclass(frozen=True)
class Docker(Isolation):
    """act runs on the machine, and each step in a container that cannot reach the engine."""

    mode: ClassVar[str] = "docker"
    has_shims: ClassVar[bool] = False

    socket: str
    image: str

    def options(self) -> list[str]:
        return [
            "--platform",
            f"{PLATFORM}={self.image}",
            "--container-daemon-socket",
            "-",
            "--rm",
            "--container-cap-drop",
            "NET_RAW",
        ]

    def environment(self, folder: Path) -> dict[str, str]:
        own = {"PATH": self.search_path(), "DOCKER_HOST": f"unix://{self.socket}"}
        return super().environment(folder) | own

    def step_environment(self) -> dict[str, str]:
        """act's own cache of tools is one volume for all jobs, which any of them could poison."""
        return proxies() | dict.fromkeys(
            ("RUNNER_TOOL_CACHE", "AGENT_TOOLSDIRECTORY"), "/tmp/tool-cache"
        )

    def vet_job(self, job: dict[str, Any]) -> None:
        for container in filter(None, [job.get("container"), *job.get("services", {}).values()]):
            for volume in container.get("volumes", []):
                if not isinstance(volume, str) or ":" in volume or "${{" in volume:
                    raise JobFailed(f"The volume {volume} would reach beyond the job.")
            _vet_options(str(container.get("options", "")))

    def require_docker(self, what: str) -> None:
        pass

    async def clean_up(self, slot: Slot) -> None:
        """act removes its containers, unless it has been killed."""
        named = {"all": "true", "filters": json.dumps({"name": [mark_of(slot)]})}
        with suppress(aiohttp.ClientError, TimeoutError):
            async with _engine(self.socket) as engine:
                async with engine.get("/containers/json", params=named) as answer:
                    left = await answer.json()
                for each in left:
                    (await engine.delete(f"/containers/{each['Id']}?force=true&v=true")).close()
                async with engine.get("/volumes", params={"filters": named["filters"]}) as answer:
                    volumes = (await answer.json())["Volumes"] or []
                for each in volumes:
                    (await engine.delete(f"/volumes/{each['Name']}")).close()
        await super().clean_up(slot)


def mark_of(slot: Slot) -> str:
    """It is in the name of each container and volume of this runner's jobs."""
    return f"forge-{hashlib.sha256(bytes(slot.folder) + slot.credential.encode()).hexdigest()[:12]}"


def proxies() -> dict[str, str]:
    return {name: os.environ[name] for name in PROXIES if name in os.environ}


async def choose_isolation(
    mode: str, image: str, mounts: list[Path], private: list[Path], allowed: list[Network]
) -> Isolation:
    act, *_ = (_required(name) for name in ("act", "bash", "git", "sed", "setsid", "tar"))
    if mode == "none":
        return Isolation(act)
    if mode == "docker":  # Never unasked: its jobs have no shims, and no limits on their network.
        host = os.environ.get("DOCKER_HOST", "unix:///var/run/docker.sock")
        if not await _answers(socket := host.removeprefix("unix://")):
            raise SetupError(
                f"no Docker engine answers at {socket}. Start one, or set DOCKER_HOST."
            )
        return Docker(act, socket, image)
    otherwise = "Or, only for jobs that you trust, give --isolation docker or --isolation none."
    if (bwrap := shutil.which("bwrap")) is None:
        raise SetupError(f"the runner needs bubblewrap. Install it. {otherwise}")
    chosen = Bubblewrap(
        act, Path(bwrap).resolve(), _required("slirp4netns"), mounts, private, allowed
    )
    try:
        async with chosen.started([*chosen.sandbox(), "/usr/bin/true"], [], env={}) as process:
            await succeeded(process)
    except (JobFailed, OSError) as error:
        raise SetupError(f"bubblewrap does not work here ({error}). {otherwise}") from None
    return chosen


def _required(program: str) -> Path:
    if (found := shutil.which(program)) is None:
        raise SetupError(f"the runner needs {program}, which is not on PATH. Install it.")
    return Path(found).resolve()


def _vet_options(options: str) -> None:
    try:
        words = iter(shlex.split(options))
    except ValueError as error:
        raise JobFailed(f"A container's `options` cannot be read: {error}.") from None
    for word in words:
        name, is_joined, _ = word.partition("=")
        if name not in CONTAINER_OPTIONS or "${{" in options:
            raise JobFailed(f"A container takes only {', '.join(CONTAINER_OPTIONS)}; not {name}.")
        if not is_joined:
            next(words, None)


def _engine(socket: str) -> aiohttp.ClientSession:
    connector, timeout = aiohttp.UnixConnector(socket), aiohttp.ClientTimeout(30)
    return aiohttp.ClientSession("http://docker", connector=connector, timeout=timeout)


async def _answers(socket: str) -> bool:
    with suppress(aiohttp.ClientError, TimeoutError):
        async with _engine(socket) as engine, engine.get("/_ping") as answer:
            return answer.ok
    return False
