from argparse import ArgumentParser
from typing import Any

from forge.outbox.models import Queue
from forge.outbox.worker import run_worker
from forge.runtime.startup import SiteCommand


class Command(SiteCommand):
    help = "Run one more worker for a queue. `forge serve` already runs one for each."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queue", choices=Queue.values)

    def handle(self, *, queue: str, **_: Any) -> None:
        run_worker(Queue(queue))
