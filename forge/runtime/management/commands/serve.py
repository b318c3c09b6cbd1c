import asyncio
import gc
import os
import resource
import socket
from collections.abc import Callable
from functools import partial
from typing import Any

from django.conf import settings
from django.db import connection
from django.urls import get_resolver

from forge.accounts.first_administrator import setup_link
from forge.outbox.models import Queue
from forge.outbox.worker import run_worker
from forge.runtime import connections
from forge.runtime.listener import load_certificate, open_listener
from forge.runtime.metrics import forget_metrics, share_metrics
from forge.runtime.node import node_directory
from forge.runtime.pools import Pool
from forge.runtime.startup import SiteCommand
from forge.runtime.supervisor import Service, Supervisor

MAX_OPEN_FILES = 65536


class Command(SiteCommand):
    help = "Migrate the database and run the site."
    upgrades_database = True

    def execute(self, *args: Any, **options: Any) -> str | None:
        # A second start on a busy port must fail before it migrates under the first.
        self.tls, self.listener = load_certificate(), open_listener()
        return super().execute(*args, **options)

    def handle(self, **_: Any) -> None:
        link = setup_link()
        web = Pool("web", processes=settings.FORGE_WEB_PROCESSES, threads=settings.WEB_POOL_THREADS)
        git = Pool("git", processes=1, threads=settings.GIT_POOL_THREADS)
        front = Service("gateway", lambda: self._run_gateway(web, git))
        behind = [_behind(self.listener, pool.name, pool.run) for pool in (web, git)]
        behind += [_behind(self.listener, queue, partial(run_worker, queue)) for queue in Queue]

        _prepare_to_fork()
        supervisor = Supervisor([*behind, front])
        supervisor.start_due()
        self.stdout.write(f"Forge is serving {settings.FORGE_URL}")
        if link:
            self.stdout.write(f"Make the first administrator at {link}")
        self.stdout.flush()

        supervisor.watch()
        self.listener.close()
        supervisor.stop([front], behind)
        forget_metrics(node_directory())

    def _run_gateway(self, web: Pool, git: Pool) -> None:
        sockets = {"web_socket": web.socket_path, "git_socket": git.socket_path}
        asyncio.run(connections.serve(self.listener, self.tls, **sockets))


def _behind(listener: socket.socket, name: str, run: Callable[[], object]) -> Service:
    def run_without_the_port() -> None:
        listener.close()
        run()

    return Service(name, run_without_the_port)


def _prepare_to_fork() -> None:
    """Load everything once, so that the children share it and start at once."""
    share_metrics(node_directory())
    get_resolver().reverse_dict  # noqa: B018 - imports every view
    os.chdir(node_directory())
    _, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard_limit, MAX_OPEN_FILES), hard_limit))
    connection.close()
    if close_pool := getattr(connection, "close_pool", None):
        close_pool()
    gc.freeze()  # Or the collector would touch, and so copy, every shared page.
