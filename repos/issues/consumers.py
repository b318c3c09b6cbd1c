from forge.outbox.events import event_of
from forge.outbox.models import Delivery, Queue
from forge.outbox.registry import consumer
from repos.issues.models import Issue
from repos.issues.pushes import act_on_messages
from repos.refs.events import RefsMoved
from repos.refs.models import Via
from repos.repositories.models import Repository


def _may_name_issues(event: RefsMoved) -> bool:
    return event.via != Via.FORK and bool(event.branch_moves) and Issue.objects.exists()


@consumer("issue-references", queue=Queue.CORE, on=[RefsMoved.kind], only_if=_may_name_issues)
def follow_references(delivery: Delivery) -> None:
    event = event_of(delivery, RefsMoved)
    existing = Repository.objects.select_related("owner").filter(deleted_at=None)
    if repository := existing.filter(pk=event.repository_id).first():
        act_on_messages(repository, event)
