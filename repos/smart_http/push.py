"""A push, from its first byte to its answer."""

import contextvars
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack

from django.conf import settings
from django.db import close_old_connections
from django.http import HttpResponse, HttpResponseBase

from forge.accounts.models import User
from forge.bodies import Body, BrokenBody
from forge.database import release_connection
from forge.errors import Refusal
from repos.git.quarantine import open_quarantine
from repos.refs.rules import judge
from repos.refs.updates import Verdicts
from repos.repositories.models import Repository
from repos.smart_http.incoming import land, receive_pack
from repos.smart_http.push_report import CONTENT_TYPE, Report
from repos.smart_http.push_request import PushRequest

# A push lands in one of these threads, so that the request's own is free to send keep-alives.
_landing = ThreadPoolExecutor(100, "landing")


def answer_push(
    body: Body, actor: User, target: Callable[[Report], Repository]
) -> HttpResponseBase:
    """`target` gives the repository, which it may have to create."""
    push = PushRequest()
    release_connection()
    try:
        push.read_from(body.read, max_refs=settings.FORGE_MAX_PUSH_REFS)
    except BrokenBody:
        raise
    except Refusal as error:
        body.drain()
        return Report(push).of_unreadable(error)
    if not push.updates:  # Git's probe before a large body.
        return HttpResponse(b"", CONTENT_TYPE)

    report = Report(push)
    repository = target(report)
    verdicts, changes = judge(repository, push.updates, atomic=push.atomic)
    release_connection()
    if not changes:
        body.drain()
        return report.of(verdicts)

    try:
        with ExitStack() as held:
            quarantine = held.enter_context(open_quarantine(repository.git))
            if not all(change.deletes for change in changes):
                receive_pack(quarantine, body)
            outcome = _in_background(
                held.pop_all(), lambda: land(repository, push, verdicts, changes, quarantine, actor)
            )
    except BrokenBody:
        raise
    except (Refusal, OSError) as error:
        body.drain()
        return report.of_failure(error)
    body.drain()
    return report.when_done(outcome)


def _in_background(held: ExitStack, work: Callable[[], Verdicts]) -> Future[Verdicts]:
    def run() -> Verdicts:
        with held:
            held.callback(close_old_connections)
            return work()

    return _landing.submit(contextvars.copy_context().run, run)
