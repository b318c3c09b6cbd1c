"""Writers of one SQLite file take turns."""

import fcntl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from django.db import IntegrityError, OperationalError
from django.db.utils import ConnectionHandler

from forge.config.databases import embedded
from forge.db.sqlite import turns
from tests.support.programs import wait_until

WRITER = """
import sys
from forge.db.sqlite import turns
turns.PATIENCE_SECONDS = 600
(turn := turns.Turn(sys.argv[1])).wait()
with open(sys.argv[1] + ".log", "a") as log:
    log.write(sys.argv[2])
sys.stdin.read()
"""


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(turns, "PATIENCE_SECONDS", 600)
    (path := tmp_path / "database-turns").touch()
    return path


@pytest.fixture
def connect(path, database):
    settings = embedded(path.with_name("database"))
    settings["OPTIONS"]["timeout"] = 0.01

    def connect():
        return closing(ConnectionHandler({"default": settings})["default"])

    with connect() as database:
        run(database, "CREATE TABLE numbers (number UNIQUE)")
    return connect


def run(database, sql):
    with database.cursor() as cursor:
        return cursor.execute(sql).fetchall()


def waiters(path):
    """While other locks come and go, a reading of this file may repeat a line or miss one."""
    lines = Path("/proc/locks").read_text().splitlines()
    ours = (line for line in lines if "-> OFDLCK" in line and f":{path.stat().st_ino} " in line)
    return len({line.split()[-1] for line in ours})


def is_taken(path):
    with path.open("a") as file:
        asked = turns.FLOCK.pack(fcntl.F_WRLCK, 0, 0, 0, 0)
        return turns.FLOCK.unpack(fcntl.fcntl(file, fcntl.F_OFD_GETLK, asked))[0] != fcntl.F_UNLCK


def test_threads_write_in_the_order_in_which_they_came(path, connect):
    def write(number):
        with connect() as database:
            run(database, f"INSERT INTO numbers VALUES ({number})")

    with ThreadPoolExecutor(8) as pool, connect() as first:
        run(first, "BEGIN IMMEDIATE")
        writes = []
        for number in range(8):
            last = turns._last_to_end[str(path)]
            writes.append(pool.submit(write, number))
            wait_until(lambda last=last: turns._last_to_end[str(path)] is not last)
        first.commit()
        run(first, "INSERT INTO numbers VALUES (8)")
        assert [each.exception() for each in writes] == [None] * 8
        assert run(first, "SELECT number FROM numbers ORDER BY rowid") == [(n,) for n in range(9)]


def test_processes_go_in_order_and_one_that_is_killed_frees_its_turn(path):
    log = Path(f"{path}.log")
    with ExitStack() as held:
        writers = {}
        for ahead, name in enumerate("abcd"):
            command = [sys.executable, "-c", WRITER, path, name]
            writers[name] = held.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE))
            held.callback(writers[name].kill)
            wait_until(lambda ahead=ahead: log.exists() and waiters(path) == ahead)
        writers["b"].kill()  # It dies while it waits.
        writers["b"].wait()
        for holder, expected in {"a": "a", "c": "ac", "d": "acd"}.items():
            wait_until(lambda expected=expected: len(log.read_text()) >= len(expected))
            assert log.read_text() == expected
            writers[holder].kill()


def test_a_waiter_gives_up_on_a_transaction_that_never_ends(connect, monkeypatch):
    monkeypatch.setattr(turns, "PATIENCE_SECONDS", 0.05)
    with connect() as first, connect() as second:
        run(first, "BEGIN IMMEDIATE")
        with pytest.raises(OperationalError, match="database is locked"):
            run(second, "INSERT INTO numbers VALUES (1)")


def test_a_frozen_process_that_has_not_begun_to_write_stops_nobody(path, connect, monkeypatch):
    monkeypatch.setattr(turns, "PATIENCE_SECONDS", 0.5)
    command = [sys.executable, "-c", WRITER, path, "a"]
    with subprocess.Popen(command, stdin=subprocess.PIPE), connect() as database:
        wait_until(Path(f"{path}.log").exists)
        run(database, "INSERT INTO numbers VALUES (1)")
        assert run(database, "SELECT number FROM numbers") == [(1,)]


@pytest.mark.parametrize("end", ["commit", "rollback", "close"])
def test_a_turn_ends_with_its_transaction_or_its_failed_write(path, connect, end):
    with connect() as database:
        run(database, "INSERT INTO numbers VALUES (1)")
        with pytest.raises(IntegrityError):
            run(database, "INSERT INTO numbers VALUES (1)")
        assert not is_taken(path)
        run(database, "BEGIN IMMEDIATE")
        run(database, "INSERT INTO numbers VALUES (2)")
        assert is_taken(path)
        getattr(database, end)()
        assert not is_taken(path)
