from datetime import timedelta

from django.db.models import QuerySet

from forge.db.prepared import prepared
from forge.outbox.events import event_of
from forge.outbox.models import Delivery, Queue
from forge.outbox.registry import consumer, routine
from repos.issues.models import Issue
from repos.issues.pushes import act_on_messages
from repos.issues.unused_attachments import sweep_attachments
from repos.refs.events import RefsMoved
from repos.refs.models import Via
from repos.repositories.models import by_key

routine(every=timedelta(days=1))(sweep_attachments)


@prepared
def _any_issue() -> QuerySet[Issue, int]:
    return Issue.objects.values_list("pk", flat=True)[:1]


def _may_name_issues(event: RefsMoved) -> bool:
    # The numbers in an import's or a mirror's commits are those of its source's issues.
    is_news = event.via not in (Via.FORK, Via.QUEUE, Via.IMPORT, Via.MIRROR)
    return is_news and bool(event.branch_moves and _any_issue())


@consumer("issue-references", queue=Queue.CORE, on=[RefsMoved.kind], only_if=_may_name_issues)
def follow_references(delivery: Delivery) -> None:
    event = event_of(delivery, RefsMoved)
    if repository := by_key(event.repository_id):
        act_on_messages(repository, event)
