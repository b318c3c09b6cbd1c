"""Forks the services from one loaded process, keeps them running and stops them in order.

Each service leads a process group, which also holds its workers and whatever they start. The group
is killed when its leader dies and when the supervisor does, so nothing is ever left behind.
"""

import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn

import structlog
from django.conf import settings

from forge.runtime.kernel import signal_when_orphaned

log = structlog.get_logger(__name__)

MIN_SECONDS_BETWEEN_STARTS = 1
STOP_SIGNALS = {signal.SIGTERM, signal.SIGINT}
if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # It is ignored under nohup.
    STOP_SIGNALS.add(signal.SIGHUP)
WATCHED_SIGNALS = {*STOP_SIGNALS, signal.SIGCHLD}


@dataclass(eq=False)
class Service:
    name: str
    run: Callable[[], object]
    pid: int | None = None
    next_start: float = 0


class Supervisor:
    def __init__(self, services: Sequence[Service]) -> None:
        self.services = services
        # Blocked signals wait to be collected, so none can slip between a check and a wait.
        signal.pthread_sigmask(signal.SIG_BLOCK, WATCHED_SIGNALS)

    def start_due(self) -> None:
        for service in self.services:
            if service.pid is None and time.monotonic() >= service.next_start:
                service.next_start = time.monotonic() + MIN_SECONDS_BETWEEN_STARTS
                service.pid = _fork(service)

    def watch(self) -> None:
        """Restart whatever dies, until told to stop."""
        while not _told_to_stop(within=MIN_SECONDS_BETWEEN_STARTS):
            for service in self._reap():
                log.error("a service died and will be restarted", service=service.name)
            self.start_due()

    def stop(self, *stages: Sequence[Service]) -> None:
        """Let each stage finish its work before the next is told. A second signal cuts it short."""
        deadline = time.monotonic() + settings.FORGE_DRAIN_SECONDS
        for stage in stages:
            for pid in _running(stage):
                os.kill(pid, signal.SIGTERM)
            while _running(stage) and (left := deadline - time.monotonic()) > 0:
                if _told_to_stop(within=left):
                    deadline = 0
                self._reap()
        for pid in _running(self.services):
            _kill_group(pid)
            os.waitpid(pid, 0)

    def _reap(self) -> list[Service]:
        dead = []
        for service in self.services:
            if service.pid and os.waitpid(service.pid, os.WNOHANG)[0]:
                _kill_group(service.pid)
                service.pid = None
                dead.append(service)
        return dead


def _running(services: Sequence[Service]) -> list[int]:
    return [service.pid for service in services if service.pid]


def _told_to_stop(within: float) -> bool:
    received = signal.sigtimedwait(WATCHED_SIGNALS, within)
    return received is not None and received.si_signo in STOP_SIGNALS


def _kill_group(leader: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


def _fork(service: Service) -> int:
    sys.stdout.flush()
    supervisor = os.getpid()
    pid = os.fork()
    if pid == 0:
        _run_child(service, supervisor)
    with suppress(OSError):
        os.setpgid(pid, pid)  # The child does so too; whichever runs first.
    return pid


def _run_child(service: Service, supervisor: int) -> NoReturn:
    status = 0
    try:
        os.setpgid(0, 0)
        signal.signal(signal.SIGRTMIN, lambda *_: _kill_group(0))
        signal_when_orphaned(signal.SIGRTMIN)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, WATCHED_SIGNALS)
        if os.getppid() == supervisor:
            log.info("service started", service=service.name, pid=os.getpid())
            service.run()
    except SystemExit as stop:
        # gunicorn's workers leave this way too, and their master reads the status.
        status = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except BaseException:
        log.exception("a service failed", service=service.name)
        status = 1
    finally:
        os._exit(status)
