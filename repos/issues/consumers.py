from forge.outbox.events import event_of
from forge.outbox.models import Delivery, Queue
from forge.outbox.registry import consumer
from repos.issues.models import Issue
from repos.issues.pushes import act_on_messages
from repos.refs.events import RefsMoved
from repos.refs.models import Via
from repos.repositories.models import Repository


@consumer("issue-references", queue=Queue.CORE, on=[RefsMoved.kind])
def follow_references(delivery: Delivery) -> None:
    event = event_of(delivery, RefsMoved)
    if event.via == Via.FORK or not Issue.objects.exists():
        return
    existing = Repository.objects.select_related("owner").filter(deleted_at=None)
    if repository := existing.filter(pk=event.repository_id).first():
        act_on_messages(repository, event)
