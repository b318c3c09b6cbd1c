"""Who does what, where and how often. Each waits for an answer, so a slow site gets less."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from bench.soak.ci import QUEUED
from bench.soak.user import Unanswered, User

PLAIN = ("one", "two", "three")
REPOSITORIES = (*PLAIN, QUEUED)

Step = Callable[[User, str], object]
TALK = [User.open_issue, User.comment, User.comment, User.set_status, User.attach]
# Each user's steps, places, and mean pause in seconds. It leaves two cores time for the restarts.
HABITS: list[tuple[list[Step], Sequence[str], float]] = [
    ([User.race], PLAIN, 1.5),
    ([User.push_to_main, User.commit_by_graphql], PLAIN, 1),
    ([User.clone], PLAIN, 5),
    *[([User.merge], PLAIN, 3)] * 2,
    *[(TALK, PLAIN, 0.7)] * 2,
    ([User.enqueue], [QUEUED], 0.5),
    ([User.push_to_be_built], [QUEUED], 8),
    ([User.close_abandoned_pulls], REPOSITORIES, 10),
]


@contextmanager
def loading(new_user: Callable[[str], User]) -> Iterator[threading.Event]:
    """The event is set if a user has broken down. Its error is raised at the end."""
    done = threading.Event()

    def keep_busy(user: User, steps: list[Step], places: Sequence[str], pause: float) -> None:
        try:
            while not done.wait(user.random.uniform(0, 2 * pause)):
                with suppress(Unanswered):
                    user.random.choice(steps)(user, user.random.choice(places))
        finally:
            done.set()

    with ThreadPoolExecutor(len(HABITS)) as pool:
        users = [pool.submit(keep_busy, new_user(str(n)), *each) for n, each in enumerate(HABITS)]
        try:
            yield done
        finally:
            done.set()
    for user in users:
        user.result()
