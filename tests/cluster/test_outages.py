"""Redis and PostgreSQL fail under both nodes, and come back.

How quick a refusal is can only be timed. Each bound leaves a slow machine much room.
"""

import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import psycopg
import pytest
from django.db import connection

from tests.cluster.conftest import CONNECTIONS
from tests.outbox.test_no_event_is_dropped import wait_for_quiet
from tests.support.background import wait_for_workers
from tests.support.programs import signal_tree, wait_until
from tests.support.pulls import merge, open_pull


@pytest.fixture
def postgresql(request):
    return request.config.postgresql


@pytest.fixture
def ask(server, owner, repository):
    """A page, the API and git, on each node."""
    cookie = {"Cookie": f"sessionid={owner.pages.cookies['sessionid']}"}
    paths = (
        f"/{repository}",
        "/api/v3/user",
        f"/{repository}.git/info/refs?service=git-upload-pack",
    )
    calls = [(node, path) for node in server.nodes for path in paths]

    def ask_all():
        with ThreadPoolExecutor(len(calls)) as pool:
            return list(pool.map(lambda call: ask_one(*call), calls))

    def ask_one(node, path):
        return node.http.get(path, headers=cookie, auth=("", owner.token))

    return ask_all


def seconds(answers):
    return [answer.elapsed.total_seconds() for answer in answers]


def test_with_redis_frozen_pages_and_git_do_not_wait_for_it(work, server, redis, ask):
    def is_counted():
        return {"X-RateLimit-Used" in answer.raise_for_status().headers for answer in ask()}

    assert is_counted() == {True}
    before = len(server.records("rate limits are off while their store fails"))
    redis.process.send_signal(signal.SIGSTOP)
    try:
        answers = [answer for _ in range(6) for answer in ask()]
        work.push_commit()
    finally:
        redis.process.send_signal(signal.SIGCONT)

    assert {answer.status_code for answer in answers} == {200}
    assert median(seconds(answers)) < 1  # Redis's timeout, which each process waits out once.
    assert 4 <= len(server.records("rate limits are off while their store fails")) - before <= 6
    wait_until(lambda: is_counted() == {True}, "counting to resume")


def test_with_postgresql_down_all_get_a_quick_503_and_everything_recovers_unaided(
    hook, work, server, owner, repository, receiver, postgresql, ask
):
    def assert_refused(within):
        answers = ask()
        assert {(a.status_code, a.headers["Retry-After"]) for a in answers} == {(503, "5")}
        assert all("The database is not answering" in answer.text for answer in answers)
        assert max(seconds(answers)) < within

    pull = open_pull(owner, repository, work, "topic")
    wait_for_workers()
    wait_for_quiet(repository, hook)
    pids = [part.process.pid for part in server.parts.values()]
    connection.close()

    postgresql.kill()
    try:
        assert_refused(within=5)
        assert not any(node.is_ready() for node in server.nodes)
        assert server.nodes[0].http.get("/healthz").status_code == 200
        work.commit()
        assert "The database is not answering" in work.refused("push", "origin", "topic")
    finally:
        postgresql.start()

    assert {answer.status_code for answer in ask()} == {200}
    work.git("push", "origin", "topic")
    assert merge(owner, pull).status_code == 200
    assert [payload["ref"][11:] for payload in receiver.wait_for("push", 3)] == [
        *("topic", "topic", "main")
    ]
    wait_for_workers()
    connection.close()

    signal_tree(postgresql.process.pid, signal.SIGSTOP)
    try:
        assert_refused(within=15)
    finally:
        signal_tree(postgresql.process.pid, signal.SIGCONT)
    wait_until(lambda: {answer.status_code for answer in ask()} == {200}, "the thaw")
    assert [part.process.pid for part in server.parts.values() if part.is_running] == pids


def test_a_busy_pool_keeps_callers_waiting_and_opens_no_more_connections(
    work, server, owner, repository
):
    node, url = server.nodes[0], server.parts["a.web"].environment["FORGE_DATABASE_URL"]
    paths = ["/api/v3/user", f"/{repository}.git/info/refs?service=git-receive-pack"] * 30
    most = Counter()

    def has_waited_two_seconds():
        nonlocal most
        rows = watcher.execute(
            "SELECT application_name, wait_event_type = 'Lock' AND now() - query_start > '2 s' "
            "FROM pg_stat_activity WHERE application_name LIKE '_.%'"
        ).fetchall()
        most |= Counter(name for name, _ in rows)
        return rows.count(("a.git", True)) == CONNECTIONS

    with (
        ThreadPoolExecutor(len(paths)) as pool,
        psycopg.connect(url, autocommit=True) as watcher,
        psycopg.connect(url) as holder,
    ):
        holder.execute("LOCK TABLE accounts_token")
        answers = [pool.submit(node.http.get, path, auth=("", owner.token)) for path in paths]
        wait_until(has_waited_two_seconds, "the pools to be full")
        assert not any(answer.done() for answer in answers)

    assert {answer.result().status_code for answer in answers} == {200}
    assert CONNECTIONS <= most.pop("a.web") <= 2 * CONNECTIONS  # It has two processes.
    assert most.pop("b.web", 0) <= 2 * CONNECTIONS
    assert max(most.values()) == most["a.git"] == CONNECTIONS
