from collections.abc import Iterator
from datetime import timedelta

from forge.outbox.registry import routine
from forge.runtime.memo import give_way
from forge.storage.ballast import take_ballast
from forge.storage.room import disk
from forge.storage.shortages import note_room
from forge.storage.usage import survey_if_due

EVERY = timedelta(seconds=5)

routine(every=EVERY)(survey_if_due)


@routine(every=EVERY)
def watch_the_disk() -> Iterator[None]:
    give_way()
    take_ballast()
    note_room(disk())
    yield
