from argparse import ArgumentParser
from contextlib import nullcontext
from typing import Any

from django.conf import settings

from forge.outbox.models import Queue
from forge.outbox.worker import run_worker
from forge.runtime.membership import member_of_node
from forge.runtime.startup import SiteCommand


class Command(SiteCommand):
    help = "Run a worker for a queue. `forge serve` already runs one for each."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queue", choices=Queue.values)

    def handle(self, *, queue: str, **_: Any) -> None:
        with member_of_node() if settings.FORGE_NODE_DIR else nullcontext():
            run_worker(Queue(queue))
