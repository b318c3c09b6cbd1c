"""Waiting for what the workers do after a push."""

from forge.outbox.models import Delivery, Queue
from tests.support.programs import wait_until


def wait_for_workers():
    """Until no worker has a git to start. Calls to the outside, and failing lines, may go on."""
    pending = Delivery.objects.filter(
        state=Delivery.State.PENDING, line__failing_since=None, line__is_paused=False
    ).exclude(line__queue=Queue.OUTBOUND)
    wait_until(lambda: not pending.exists(), "the workers")
