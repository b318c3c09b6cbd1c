from collections.abc import Callable
from datetime import timedelta

from django.db.models import QuerySet

from forge.db.prepared import prepared_models
from forge.mail.sending import has_mail
from forge.outbox.events import event_of
from forge.outbox.models import Delivery, Event, Queue
from forge.outbox.registry import consumer, routine
from repos.issues.events import CommentChanged, IssueChanged, IssueEvent
from repos.issues.models import Issue
from repos.issues.transfers import on_transfer
from repos.issues.visits import on_visit
from repos.notifications import inbox, mailing, notices
from repos.notifications.news import News, is_for_anyone
from repos.notifications.remarks import REMARK_KINDS
from repos.notifications.transfers import follow_transfer
from repos.notifications.watching import watch_new
from repos.repositories.events import RepositoryCreated, aggregate_of
from repos.repositories.models import Repository

KINDS = [IssueChanged.kind, CommentChanged.kind, *REMARK_KINDS]

routine(every=timedelta(hours=1))(inbox.remove_old)
routine(every=timedelta(hours=1))(notices.warn_of_tokens)
on_visit(inbox.note_visit)
on_transfer(follow_transfer)


@consumer("watching", queue=Queue.CORE, on=[RepositoryCreated.kind])
def start_watching(delivery: Delivery) -> None:
    event = event_of(delivery, RepositoryCreated)
    if repository := Repository.objects.filter(pk=event.repository_id).first():
        watch_new(repository, event.actor_id, delivery.stored_event.created_at)


@consumer(
    "inbox",
    queue=Queue.CORE,
    on=KINDS,
    only_if=lambda event: event.action == "received" or is_for_anyone(event),
)
def fill_inboxes(delivery: Delivery) -> None:
    if (event := event_of(delivery, IssueEvent)).action == "received":
        # The delivery before this one may have been under way as the issue moved.
        for issue in Issue.objects.filter(pk=event.issue_id, repository__deleted_at=None):
            follow_transfer(issue)
    _tell(delivery, inbox.post_news)


@consumer(
    "notification-mail",
    queue=Queue.OUTBOUND,
    on=KINDS,
    only_if=lambda event: has_mail() and is_for_anyone(event),
)
def queue_mail(delivery: Delivery) -> None:
    _tell(delivery, mailing.mail_news)


def notify(event: Event) -> None:
    """Do now what the two consumers will do, outside any transaction. Nobody is told twice."""
    _tell(Delivery(event=event), inbox.post_news, mailing.mail_news)


def catch_up_watching(repository_id: int) -> None:
    """Add the first watchers now: an issue's event may be handled before RepositoryCreated."""
    line = f"{start_watching.name} {aggregate_of(repository_id)}"
    for overtaken in _pending_on(line):
        start_watching.handle(overtaken)


@prepared_models()
def _pending_on(line: str) -> QuerySet[Delivery]:
    return Delivery.objects.filter(line=line, state=Delivery.State.PENDING)


def _tell(delivery: Delivery, *ways: Callable[[News], None]) -> None:
    if (news := News.of(event_of(delivery, IssueEvent), delivery.stored_event)) is None:
        return
    catch_up_watching(news.event.repository_id)
    for way in ways:
        way(news)
