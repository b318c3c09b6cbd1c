"""What is killed, and when. The seed decides both, but not what each kill interrupts."""

import itertools
import random
import time
from collections.abc import Callable, Iterator
from functools import partial

from bench.soak.ledger import Ledger
from bench.soak.site import Site
from tests.support.cluster import WORKERS
from tests.support.programs import wait_until

UP_SECONDS = (0.2, 1.0)
# From one kill to the next, so that a slow machine takes longer and shows no less.
LEAST_WRITES = 8
STANDSTILL_SECONDS = 180
DOWN_SECONDS = (0.0, 1.0)

# Its kind, what kills it with SIGKILL, and what starts it again.
Victim = tuple[str, Callable[[], None], Callable[[], None]]


def kill_in_turn(
    site: Site, ledger: Ledger, seed: int, is_spared: Callable[[str], bool]
) -> Iterator[tuple[str, float]]:
    """Each victim is started again, and all the rest has to recover unaided, before the next.

    Yield its kind, and how many seconds passed until all was ready.
    """
    chance = random.Random(seed)
    for kind, kill, start in _victims(site, chance):
        up, down = chance.uniform(*UP_SECONDS), chance.uniform(*DOWN_SECONDS)
        if is_spared(kind):
            continue
        time.sleep(up)
        killed_at, enough = time.monotonic(), len(ledger.writes) + LEAST_WRITES
        kill()
        time.sleep(down)
        start()
        site.wait_until_ready()
        yield kind, time.monotonic() - killed_at
        wait_until(lambda n=enough: len(ledger.writes) >= n, "more writes", STANDSTILL_SECONDS)


def _victims(site: Site, chance: random.Random) -> Iterator[Victim]:
    """Each round has one of every kind."""

    def of_a_node(kind: str, part: str = "") -> Victim:
        name = chance.choice(site.cluster.nodes).name + part
        return kind, partial(site.cluster.kill, name), partial(site.cluster.start, name)

    for queue in itertools.cycle(WORKERS):
        runner = chance.choice(site.runners)
        victims = [
            of_a_node("node"),
            of_a_node("web pool", ".web"),
            of_a_node("git pool", ".git"),
            of_a_node("SSH server", ".ssh"),
            ("runner", runner.kill, runner.start),
            of_a_node(f"{queue} worker", f".{queue}"),
            ("Redis", site.redis.stop, site.redis.start),
            ("PostgreSQL", site.postgresql.kill, site.postgresql.start),
        ]
        yield from chance.sample(victims, len(victims))
