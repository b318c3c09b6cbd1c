"""What the outbox leaves out, and what it lets go first."""

from datetime import timedelta

import pytest
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from forge.outbox import lines, relay
from forge.outbox.models import Delivery, Line, Queue
from forge.outbox.registry import CONSUMERS
from forge.outbox.shares import claimable
from repos.issues.actions import edit_issue, open_issue
from tests.support.people import unique


def consumers_of(issue):
    made = Delivery.objects.filter(event__aggregate=f"issue:{issue.pk}")
    return list(made.values_list("line__consumer", flat=True))


def test_without_mail_or_hooks_an_issue_is_only_for_the_inbox(in_process, owner, repository):
    issue = open_issue(owner.caller, repository, title="A fault")
    edit_issue(owner.caller, issue, title="A known fault")
    assert consumers_of(issue) == ["inbox"]


@pytest.mark.both_databases("the answer comes from an upsert")
def test_only_a_line_that_was_idle_is_nudged(database, monkeypatch):
    monkeypatch.setattr(lines, "nudge_on_commit", (nudged := []).append)
    with transaction.atomic():
        key = lines.open_line(CONSUMERS["inbox"], subject := unique("subject"))
        lines.open_line(CONSUMERS["inbox"], subject)
        assert nudged == [Queue.CORE]
        Line.objects.filter(pk=key).update(due_at=None)
        lines.open_line(CONSUMERS["inbox"], subject)
        assert nudged == [Queue.CORE] * 2
        transaction.set_rollback(True)


def test_a_merge_gets_a_thread_while_a_backlog_has_all_the_others(database):
    busy = [relay.Claim(Line(consumer="inbox"), Delivery())] * settings.WORKER_THREADS["core"]
    with transaction.atomic():
        keys = [
            lines.open_line(CONSUMERS[name], unique("subject")) for name in ("inbox", "merging")
        ]
        Line.objects.filter(pk__in=keys).update(due_at=timezone.now() - timedelta(days=999))
        found = [line.key for line in claimable(Queue.CORE, busy)]
        transaction.set_rollback(True)
    assert [key for key in found if key in keys] == keys[1:]
