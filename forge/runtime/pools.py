"""The two gunicorn pools, each behind a Unix socket that only the gateway can reach."""

import logging
import socket
from dataclasses import dataclass
from typing import Any

from gunicorn import util
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger
from gunicorn.workers.gthread import ThreadWorker

from forge.runtime.supervisor import DRAIN_SECONDS
from forge.wsgi import application

# Longer than the gateway keeps an idle connection, so it never reuses one that is closing.
KEEP_ALIVE_SECONDS = 75
SOCKET_TIMEOUT_SECONDS = 600


class Worker(ThreadWorker):  # type: ignore[misc]
    """gunicorn's threaded worker, made safe from a peer that stalls."""

    def handle_request(self, req: Any, conn: Any) -> Any:
        conn.sock.settimeout(SOCKET_TIMEOUT_SECONDS)
        return super().handle_request(req, conn)

    def handle(self, conn: Any) -> Any:
        keep = super().handle(conn)
        if keep is False:
            # Linger here, in the request's thread: gunicorn would do it in its accept loop. With
            # no cap on what is drained, an early answer is not lost to a reset.
            util.close_graceful(conn.sock, max_drain=1 << 62)
        return keep


class SiteLogger(Logger):  # type: ignore[misc]
    """Sends gunicorn's warnings to the site's log."""

    def setup(self, cfg: Any) -> None:
        self.error_log.setLevel(logging.WARNING)
        self.error_log.propagate = True


@dataclass
class Pool:
    name: str
    processes: int
    threads: int

    @property
    def socket_path(self) -> str:
        """Relative to the node's directory, as a socket's path holds only about 100 bytes."""
        return f"{self.name}.sock"

    def run(self) -> None:
        _Gunicorn(
            {
                "bind": f"unix:{self.socket_path}",
                "backlog": socket.SOMAXCONN,
                "worker_class": Worker,
                "logger_class": SiteLogger,
                "workers": self.processes,
                "threads": self.threads,
                "worker_connections": self.threads + 4096,
                "keepalive": KEEP_ALIVE_SECONDS,
                "graceful_timeout": DRAIN_SECONDS,
                "limit_request_line": 8190,
                "control_socket_disable": True,
                # gunicorn believes these headers from a Unix socket. The gateway sets only one.
                "forwarder_headers": "",
                "secure_scheme_headers": {"X-FORWARDED-PROTO": "https"},
            }
        ).run()


class _Gunicorn(BaseApplication):  # type: ignore[misc]
    def __init__(self, options: dict[str, Any]) -> None:
        self.options = options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        return application
