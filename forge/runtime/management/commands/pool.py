import time
from argparse import ArgumentParser
from typing import Any

import structlog
from django.conf import settings

from forge import __version__
from forge.accounts.first_administrator import setup_link
from forge.errors import SetupError
from forge.runtime.generations import generations
from forge.runtime.membership import member_of_node, prepare_to_fork
from forge.runtime.pools import POOLS
from forge.runtime.startup import SiteCommand

log = structlog.get_logger(__name__)

# For nginx to open the last file that it was told to send, before the caches are removed.
LINGER_SECONDS = 0.5


class Command(SiteCommand):
    help = "Run one pool behind nginx, on a socket in FORGE_NODE_DIR. SIGHUP loads new code."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", choices=POOLS)

    def execute(self, *args: Any, **options: Any) -> str | None:
        if settings.FORGE_NODE_DIR is None:
            raise SetupError(
                "a pool needs FORGE_NODE_DIR: a directory on a local disk, which this node's "
                "pools, workers and nginx share. Set it, or run `forge serve`."
            )
        return super().execute(*args, **options)

    def handle(self, *, name: str, **_: Any) -> None:
        pool = POOLS[name]
        link = setup_link() if name == "web" else None
        with member_of_node():
            prepare_to_fork()
            listener = generations.listener or pool.listen()

            def announce() -> None:
                generations.announce(listener)
                log.info("pool started", pool=name, version=__version__)
                if link:
                    self.stdout.write(f"Make the first administrator at {link}")
                    self.stdout.flush()

            try:
                pool.run_on(listener, when_ready=announce)
            finally:
                time.sleep(LINGER_SECONDS)
