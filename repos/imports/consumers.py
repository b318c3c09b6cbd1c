from collections.abc import Iterator
from datetime import timedelta
from urllib.parse import urlsplit

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from forge.accounts.deletion import REMOVALS
from forge.accounts.models import User
from forge.accounts.names import answers_to
from forge.db.connections import release_connection
from forge.db.prepared import any_among
from forge.outbox import lines
from forge.outbox.models import Delivery, Queue
from forge.outbox.registry import consumer, routine
from repos.imports.models import Import, State
from repos.imports.packs import transferring
from repos.imports.runner import take_turn
from repos.imports.steps import MAX_WAIT_SECONDS, Superseded
from repos.repositories.events import aggregate_of, repository_id_of


@consumer("importing", queue=Queue.BULK, is_transfer=True)
def work(delivery: Delivery) -> None:
    """A purge waits for this line, and so finds nobody writing to an abandoned import's files."""
    repository_id = repository_id_of(delivery)

    def require_wanted() -> None:
        is_wanted = Import.objects.filter(repository=repository_id, state=State.RUNNING).exists()
        release_connection()
        if not is_wanted:
            raise Superseded

    with transferring(require_wanted):
        has_more = take_turn(repository_id)
    if has_more:
        queue_turn(repository_id)


def forget_in_imports(user: User) -> None:
    """Otherwise an import would credit its texts to whoever takes the name."""
    for job in Import.objects.filter(options__has_key="users").only("options"):
        users = job.options["users"]
        kept = {name: login for name, login in users.items() if not answers_to(user, login)}
        if kept != users:
            Import.objects.filter(pk=job.pk).update(options={**job.options, "users": kept})
    Import.objects.filter(creator=user).update(encrypted_credentials=b"")


REMOVALS.append(forget_in_imports)


@transaction.atomic
def queue_turn(repository_id: int) -> None:
    (delivery,) = lines.enqueue(work, aggregate_of(repository_id), [None])
    # A host that hangs then takes half of the threads at most, however many imports it has.
    for url in Import.objects.filter(repository=repository_id).values_list("url", flat=True):
        lines.set_destination(delivery.line_id, urlsplit(url).netloc)


@routine(
    every=timedelta(seconds=1),
    only_if=any_among(lambda: Import.objects.filter(not_before__isnull=False)),
)
def wake_waiting_imports() -> Iterator[None]:
    now = timezone.now()
    # A wait that is longer than any shows that the clock has stepped back.
    too_far = now + timedelta(seconds=MAX_WAIT_SECONDS)
    due = Import.objects.filter(Q(not_before__lte=now) | Q(not_before__gt=too_far))
    for repository_id in list(due.values_list("repository", flat=True)):
        with transaction.atomic():
            if due.filter(repository=repository_id).update(not_before=None):
                queue_turn(repository_id)
        yield
