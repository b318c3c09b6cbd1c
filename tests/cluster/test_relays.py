"""The outbox with a relay on each node, and one more."""

import pytest

from tests.outbox.test_no_event_is_dropped import (  # noqa: F401
    test_a_push_of_many_tags_drops_no_event,
    test_three_relays_handle_a_thousand_events_each_once_and_in_order,
)
from tests.support.cluster import Service


@pytest.fixture
def relays(server):
    workers = [node.services["outbound"] for node in server.nodes]
    third = Service("third", workers[0].arguments, workers[0].environment, workers[0].log)
    third.start()
    yield [worker.process for worker in (*workers, third)]
    third.kill()
