import itertools
import os
import random
import signal
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import psutil
import pytest
from django.conf import settings
from django.db import connection
from django.utils import timezone

from api.webhooks.actions import create_hook
from forge.outbox.models import Delivery, Event, Line
from repos.lifecycle.changes import edit_repository
from tests.support.checks import table
from tests.support.programs import is_listening, wait_until
from tests.support.receiver import add_hook
from tests.support.server import FORGE, faulty


def afters(receiver, count):
    return [payload["after"] for payload in receiver.wait_for("push", count)]


def end_leases():
    """Spare the test the 15 seconds for which a dead worker's claims would stand."""
    Line.objects.exclude(lease=None).update(due_at=timezone.now())


def wait_for_quiet(repository, hook):
    for key in (f"webhooks repository:{repository.pk}", hook.line_id):
        wait_until(lambda key=key: not Line.objects.get(pk=key).pending.exists(), key)


def push_through_crashes(work, crashes):
    """Return whether each push was acknowledged, by its ref."""
    results, stop, chance = {}, threading.Event(), random.Random(4)

    def keep_pushing():
        for number in itertools.takewhile(lambda _: not stop.is_set(), range(5000)):
            ref = f"refs/heads/b{number}"
            results[ref] = work.run("push", "origin", f"{work.commit()}:{ref}").returncode == 0
            if not results[ref]:
                wait_until(
                    lambda: stop.is_set() or is_listening(settings.FORGE_BIND[1]), "the port"
                )

    with ThreadPoolExecutor(1) as pool:
        pushing = pool.submit(keep_pushing)
        try:
            for crash in crashes:
                wanted = sum(results.copy().values()) + chance.randint(2, 5)
                wait_until(lambda wanted=wanted: sum(results.copy().values()) >= wanted, "pushes")
                crash()
        finally:
            stop.set()
    pushing.result()
    return results


def assert_told_what_landed(results, repository, hook, receiver):
    wait_for_quiet(repository, hook)
    landed = list(repository.ref_log.order_by("ref_version").values_list("name", "new_sha"))[1:]
    once = {call.guid: call.payload for call in receiver.accepted("push")}
    assert [(payload["ref"], payload["after"]) for payload in once.values()] == landed
    assert {ref for ref, was_ok in results.items() if was_ok} <= dict(landed).keys()
    assert dict(landed).items() <= table(repository).items()


@pytest.mark.both_databases("it crashes")
def test_killed_ten_times_every_push_that_landed_is_told_and_no_other(
    hook, work, serve, repository, receiver
):
    results = push_through_crashes(work, [serve] * 10)  # Each start kills the one that runs.
    assert_told_what_landed(results, repository, hook, receiver)
    assert len(results) > repository.ref_log.count() - 1 >= 20


def test_a_receiver_that_fails_during_ten_pushes_gets_all_ten_in_order(hook, work, receiver):
    receiver.reply = 500
    pushed = [work.push_commit() for _ in range(10)]
    wait_until(lambda: len(receiver.calls) >= 3, "a retry")
    failed = receiver.calls[1:]

    receiver.reply = 200

    assert afters(receiver, 10) == pushed
    first = receiver.accepted("push")[0]
    assert {(call.guid, call.body) for call in failed} == {(first.guid, first.body)}


@pytest.mark.both_databases("it crashes")
def test_a_fan_out_that_runs_twice_queues_each_message_once(
    hook, work, serve, repository, receiver
):
    doomed = serve(command=faulty("fan-out not yet marked done"))
    work.commit()
    work.run("push", "origin", "main")
    assert doomed.process.wait(30) == -signal.SIGKILL
    assert hook.messages.filter(event="push").count() == 1
    end_leases()

    serve()
    wait_for_quiet(repository, hook)

    assert hook.messages.filter(event="push").count() == 1
    assert set(afters(receiver, 1)) == {work.head}


@pytest.mark.both_databases("crashes")
def test_the_sweep_finds_what_no_nudge_announced(hook, work, serve, receiver):
    serve(command=faulty("no nudges"))
    assert [work.push_commit()] == afters(receiver, 1)


def test_wiping_the_embedded_broker_loses_nothing(hook, work, serve, receiver):
    serve(FORGE_REDIS_URL="")
    pushed = []
    for _ in range(4):
        pushed.append(work.push_commit())
        for file in settings.FORGE_DATA_DIR.glob("transient.sqlite3*"):
            file.unlink(missing_ok=True)
    pushed.append(work.push_commit())
    assert afters(receiver, 5) == pushed


@pytest.mark.needs("redis-server")
@pytest.mark.parametrize("trouble", ["down", "hung"])
def test_a_push_succeeds_while_redis_is_in_trouble_and_is_told_afterwards(
    hook, work, serve, receiver, redis, trouble
):
    serve(FORGE_REDIS_URL=redis.url)
    pushed = [work.push_commit()]
    assert afters(receiver, 1) == pushed
    redis.process.send_signal(signal.SIGKILL if trouble == "down" else signal.SIGSTOP)

    pushed += [work.push_commit() for _ in range(3)]

    redis.stop()
    redis.start()  # It has kept nothing.
    assert afters(receiver, 4) == pushed


@pytest.fixture
def relays(servers):
    servers.stop()
    started = [subprocess.Popen([*FORGE, "worker", "outbound"], env=os.environ) for _ in range(3)]
    yield started
    for relay in started:
        relay.terminate()
    assert [relay.wait(30) for relay in started] == [0] * 3


@pytest.mark.both_databases("relays race for lines")
def test_three_relays_handle_a_thousand_events_each_once_and_in_order(relays, owner, receiver):
    repositories = [owner.create(f"r{number}") for number in range(20)]
    for repository in repositories:
        wanted = {"url": receiver.url, "events": ["repository"]}
        create_hook(owner.caller, repository, wanted)
    callers = set()

    def note_caller(call, handler):
        if len(callers) < 3 and len(receiver.calls) % 10 == 0:
            port = handler.client_address[1]
            for relay in relays:
                if any(
                    each.laddr.port == port
                    for each in psutil.Process(relay.pid).net_connections("tcp")
                ):
                    callers.add(relay.pid)
        return 200

    def edit_fifty_times(repository):
        for number in range(50):
            edit_repository(owner.caller, repository, description=str(number), is_private=True)
        connection.close()

    receiver.reply = note_caller
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(edit_fifty_times, repositories))
    payloads = receiver.wait_for("repository", 1000, seconds=240)

    assert len(callers) == 3
    assert set(Counter(call.guid for call in receiver.calls).values()) == {1}
    for repository in repositories:
        its = [payload for payload in payloads if payload["repository"]["id"] == repository.pk]
        assert [p["changes"]["description"]["from"] for p in its] == [None, *map(str, range(49))]


@pytest.mark.both_databases("a lease is renewed")
def test_a_receiver_that_hangs_delays_no_other_hook_and_no_push(
    hook, work, serve, owner, repository, receiver, new_receiver
):
    serve(FORGE_OUTBOUND_SECONDS=120)
    hanging = new_receiver()
    hanging.hang()
    stuck = add_hook(owner, f"repos/{repository}", hanging.url)
    wait_until(lambda: hanging.calls, "the call that hangs")
    lease = Line.objects.get(pk=stuck.line_id)

    pushed = [work.push_commit() for _ in range(5)]

    assert afters(receiver, 5) == pushed
    wait_until(Line.objects.filter(lease=lease.lease, due_at__gt=lease.due_at).exists, "a renewal")
    assert [call.status for call in hanging.calls] == [None]
    hanging.released.set()
    assert afters(hanging, 5) == pushed


def test_one_receiver_with_many_hooks_gets_half_the_lane_and_all_get_no_more_than_it(
    work, serve, owner, repository, new_receiver
):
    serve(FORGE_OUTBOUND_SLOTS=4, FORGE_OUTBOUND_SECONDS=120)
    receivers = [new_receiver() for _ in range(3)]
    for receiver in receivers:
        receiver.hang()
        for _ in range(5):
            add_hook(owner, f"repos/{repository}", receiver.url)
        wait_until(lambda r=receiver: len(r.calls) >= 1 + (r is receivers[0]), "its calls")
    work.push_commit()
    bulk = Line.objects.get(pk=f"indexing repository:{repository.pk}")
    wait_until(lambda: not bulk.pending.exists(), "another queue to go on")

    assert [len(receiver.calls) for receiver in receivers] == [2, 1, 1]
    for receiver in receivers:
        receiver.released.set()
    for receiver in receivers:
        receiver.wait_for("push", 5)


def test_a_push_of_many_tags_drops_no_event(work, owner, repository, receiver):
    add_hook(owner, f"repos/{repository}", receiver.url, events=["create", "push"])
    names = sorted(f"refs/tags/v{number}" for number in range(250))
    work.make_refs(names)
    work.git("push", "origin", "--tags")
    assert sorted(payload["ref"] for payload in receiver.wait_for("push", 250, 240)) == names
    assert len({call.guid for call in receiver.calls}) == 501


@pytest.mark.both_databases("retention locks rows")
def test_old_finished_rows_go_and_a_paused_backlog_expires(hook, work, serve, repository, receiver):
    for _ in range(3):
        work.push_commit()
    wait_for_quiet(repository, hook)
    Line.objects.filter(pk=hook.line_id).update(is_paused=True)
    work.push_commit(), work.push_commit()
    wait_until(lambda: hook.line.pending.count() == 2, "the backlog")
    long_ago = timezone.now() - timedelta(days=31)
    old, young, stale, fresh = (list(hook.messages.order_by("pk"))[n] for n in (1, 2, 4, 5))
    Delivery.objects.filter(pk=old.delivery_id).update(finished_at=long_ago)
    Delivery.objects.filter(pk=stale.delivery_id).update(queued_at=long_ago)
    events = Event.objects.filter(aggregate=f"repository:{repository.pk}")
    events.update(created_at=long_ago)
    Delivery.objects.filter(event=events.earliest("pk")).update(finished_at=long_ago)
    Event.objects.bulk_create(
        Event(kind="old", aggregate=f"repository:{repository.pk}", payload={}, created_at=long_ago)
        for _ in range(500)
    )

    serve()

    wait_until(lambda: events.count() == 6, "only the events that have deliveries to stay")
    states = dict(hook.messages.values_list("pk", "delivery__state"))
    assert [states.get(m.pk) for m in (old, young, stale, fresh)] == [
        None,
        "done",
        "expired",
        "pending",
    ]
