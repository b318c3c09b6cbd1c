"""What is killed, and when. The seed decides both, but not what each kill interrupts."""

import itertools
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from bench.soak.site import Site
from tests.support.cluster import WORKERS

UP_SECONDS = (0.5, 1.5)
DOWN_SECONDS = (0.0, 1.0)

# Its kind, what kills it with SIGKILL, and what starts it again.
Victim = tuple[str, Callable[[], None], Callable[[], None]]


def kill_in_turn(site: Site, seed: int, kills: int, midway: Callable[[], object]) -> Counter[str]:
    """Each victim is started again, and all the rest has to recover unaided, before the next."""
    chance, counts = random.Random(seed), Counter[str]()
    for kind, kill, start in itertools.islice(_victims(site, chance), kills):
        if counts.total() == kills // 2:
            midway()
        time.sleep(chance.uniform(*UP_SECONDS))
        killed_at = time.monotonic()
        kill()
        counts[kind] += 1
        time.sleep(chance.uniform(*DOWN_SECONDS))
        start()
        site.wait_until_ready()
        print(f"{counts.total():3} {kind}: ready after {time.monotonic() - killed_at:.1f} s")
    return counts


def _victims(site: Site, chance: random.Random) -> Iterator[Victim]:
    """Each round has one of every kind."""

    def of_a_node(kind: str, part: str = "") -> Victim:
        name = chance.choice(site.cluster.nodes).name + part
        return kind, partial(site.cluster.kill, name), partial(site.cluster.start, name)

    for queue in itertools.cycle(WORKERS):
        victims = [
            of_a_node("node"),
            of_a_node("web pool", ".web"),
            of_a_node("git pool", ".git"),
            of_a_node(f"{queue} worker", f".{queue}"),
            ("Redis", site.redis.stop, site.redis.start),
            ("PostgreSQL", site.postgresql.kill, site.postgresql.start),
        ]
        yield from chance.sample(victims, len(victims))
