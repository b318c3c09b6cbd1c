import threading
from contextlib import ExitStack

import pytest

from forge.admission.lane import Busy, Claimant, Lane
from tests.support.programs import wait_until

FARM, PERSON = Claimant("farm"), Claimant("person")
DEPLOYER = Claimant("deployer", has_priority=True)


class Caller(threading.Thread):
    """Asks for a slot, and holds it until told to leave."""

    def __init__(self, lane, claimant):
        super().__init__(daemon=True)
        self.lane, self.claimant = lane, claimant
        self.state, self.done = "waiting", threading.Event()
        queued = list(lane._waiting.get(claimant, ()))
        self.start()
        wait_until(lambda: self.state != "waiting" or lane._waiting.get(claimant, []) != queued)

    def run(self):
        try:
            with self.lane.slot(self.claimant):
                self.state = "running"
                self.done.wait()
        except Busy:
            self.state = "refused"

    def leave(self):
        self.done.set()
        self.join()

    def becomes(self, state):
        return wait_until(lambda: self.state == state, f"a caller to be {state}", seconds=10)


def lane(**options):
    return Lane("test", **{"patience_seconds": 60, **options})


def test_callers_run_then_queue_then_are_refused():
    small = lane(slots=1, queue=1)
    first, second, third = (Caller(small, FARM) for _ in range(3))
    assert [first.state, second.state, third.state] == ["running", "waiting", "refused"]
    first.leave()
    assert second.becomes("running")


def test_a_wait_ends_at_the_deadline_and_gives_up_its_place():
    small = lane(slots=1, queue=1, patience_seconds=0.05)
    with small.slot(FARM):
        assert Caller(small, PERSON).becomes("refused")
        small.require_room(PERSON)
    with small.slot(PERSON):
        pass


def test_a_slot_returns_when_its_holder_fails():
    small = lane(slots=1)
    with pytest.raises(ZeroDivisionError), small.slot(FARM):
        raise ZeroDivisionError
    assert Caller(small, PERSON).state == "running"


@pytest.mark.parametrize("slots", [1, 3])
def test_a_freed_slot_goes_to_whoever_holds_the_fewest(slots):
    shared = lane(slots=slots, queue=10)
    farm = [Caller(shared, FARM) for _ in range(slots + 3)]
    person = Caller(shared, PERSON)
    farm[0].leave()
    assert person.becomes("running")
    person.leave()
    assert farm[slots].becomes("running")


def test_one_caller_cannot_keep_the_whole_queue():
    shared = lane(slots=1, queue=3)
    farm = [Caller(shared, FARM) for _ in range(4)]
    person = Caller(shared, PERSON)
    assert farm[-1].becomes("refused")
    assert [each.state for each in (*farm[:3], person)] == ["running", *["waiting"] * 3]
    assert Caller(shared, PERSON).state == "refused"


def test_the_extra_slot_is_for_priority_alone():
    shared = lane(slots=2, priority_slots=1)
    order = (DEPLOYER, FARM, FARM, FARM, DEPLOYER)
    assert [Caller(shared, each).state for each in order] == ["running"] * 3 + ["refused"] * 2


def test_anonymous_callers_together_get_only_their_share():
    shared = lane(slots=3, anonymous_slots=2)
    order = (*(Claimant(address, is_anonymous=True) for address in "abc"), PERSON)
    states = [Caller(shared, each).state for each in order]
    assert states == ["running", "running", "refused", "running"]


def test_many_threads_never_hold_more_than_the_slots_and_leave_them_all_free():
    shared, inside, most = lane(slots=3, queue=8, patience_seconds=0.001), [], []

    def churn(claimant):
        for _ in range(100):
            try:
                with shared.slot(claimant):
                    inside.append(claimant)
                    most.append(len(inside))
                    threading.Event().wait(0.0001)
                    inside.pop()
            except Busy:
                continue

    threads = [threading.Thread(target=churn, args=[Claimant(str(n % 4))]) for n in range(16)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert max(most) == 3
    with ExitStack() as held:
        for _ in range(3):
            held.enter_context(shared.slot(FARM))


def test_no_one_caller_gets_more_than_its_share():
    shared = lane(slots=3, slots_for_one=2)
    states = [Caller(shared, each).state for each in (FARM, FARM, FARM, PERSON)]
    assert states == ["running", "running", "refused", "running"]
