from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, Q, QuerySet

from forge.db.prepared import any_among, prepared
from forge.errors import Forbidden
from forge.outbox.events import DomainEvent, event_of
from forge.outbox.models import Delivery, Queue
from forge.outbox.registry import consumer, routine
from repos.checks.events import CHECK_KINDS
from repos.issues.changes import lock_repositories
from repos.issues.events import IssueChanged
from repos.pulls.code_owners import consumers as consumers  # It declares one.
from repos.pulls.concerns import CHANGING_PULLS, CHANGING_RULES, concerned_by
from repos.pulls.following import follow
from repos.pulls.merge_refs import update_merge_ref
from repos.pulls.merging import saga
from repos.pulls.merging.aftermath import close_linked_issues, delete_merged_head
from repos.pulls.merging.events import MergeEvent, MergeNotified, MergeRequested
from repos.pulls.merging.merged import follow_branches
from repos.pulls.merging.waiting import reconsider
from repos.pulls.models import AutoMerge, PullRequest
from repos.pulls.queries import pulls
from repos.pulls.queue import consumers as queue_consumers  # noqa: F401 - it declares more
from repos.pulls.versions import catch_up
from repos.refs.events import RefsMoved
from repos.refs.models import Via
from repos.refs.protection.queries import rules_for_branch
from repos.repositories.events import (
    RepositoryEvent,
    RepositoryTransferred,
)
from repos.repositories.models import Repository, by_key

_is_any_waiting = any_among(AutoMerge.objects.all)


@consumer("merging", queue=Queue.CORE, on=[MergeRequested.kind], is_awaited=True)
def merge(delivery: Delivery) -> None:
    saga.run(event_of(delivery, MergeEvent).merge_id, saga.URGENT_STEPS)


@consumer("merge-indexing", queue=Queue.BULK, on=[MergeNotified.kind])
def index_merge(delivery: Delivery) -> None:
    saga.run(event_of(delivery, MergeEvent).merge_id, saga.BULK_STEPS)


def _may_concern_pulls(event: RefsMoved) -> bool:
    """Opening a pull request takes the lock that a push holds here, so none is missed."""
    return bool(
        event.via != Via.QUEUE and event.branch_moves and _if_base_or_head(event.repository_id)
    )


@prepared
def _if_base_or_head(repository_id: int) -> QuerySet[Repository, int]:
    offered = PullRequest.objects.filter(head_repository=repository_id)
    concerned = Repository.objects.filter(Q(open_pull_count__gt=0) | Exists(offered))
    return concerned.filter(pk=repository_id).values_list("pk", flat=True)


@consumer("pull-branches", queue=Queue.CORE, on=[RefsMoved.kind], only_if=_may_concern_pulls)
def follow_push(delivery: Delivery) -> None:
    event = event_of(delivery, RefsMoved)
    if repository := by_key(event.repository_id):
        follow(repository, event)


def _needs_following(event: IssueChanged) -> bool:
    """A merge that starts to wait later has an event of its own."""
    if "pull" not in event.issue:
        return False
    is_retargeted = "base" in event.details.get("before", {})
    if event.action == "reopened" or is_retargeted or event.details.get("merged"):
        return True
    return bool(_if_waiting(event.issue_id))


@prepared
def _if_waiting(pull_id: int) -> QuerySet[AutoMerge, int]:
    return AutoMerge.objects.filter(pull=pull_id).values_list("pk", flat=True)


@consumer("pull-changes", queue=Queue.CORE, on=[IssueChanged.kind], only_if=_needs_following)
def follow_change(delivery: Delivery) -> None:
    event = event_of(delivery, IssueChanged)
    for pull in pulls().filter(pk=event.issue_id, issue__repository__deleted_at=None):
        if event.action == "reopened":
            catch_up(pull)
        if "base" in event.details.get("before", {}):
            with suppress(Forbidden):  # Its repository has been archived.
                follow_branches(pull)  # The push that merged the lower one may have had it too.
        if event.details.get("merged") and not pull.merges.exclude(commit_id="").exists():
            close_linked_issues(pull)  # It was merged by hand, and so has no saga.
            delete_merged_head(pull)
        reconsider(AutoMerge.objects.filter(pull=pull))


def _changes_its_merge(event: IssueChanged) -> bool:
    is_retargeted = "base" in event.details.get("before", {})
    is_moved = event.action in ("opened", "synchronize", "closed", "reopened")
    return "pull" in event.issue and (is_moved or is_retargeted)


@consumer("merge-refs", queue=Queue.CORE, on=[IssueChanged.kind], only_if=_changes_its_merge)
def follow_with_merge_ref(delivery: Delivery) -> None:
    update_merge_ref(event_of(delivery, IssueChanged).issue_id)


@consumer("pull-owners", queue=Queue.CORE, on=[RepositoryTransferred.kind])
def follow_transfer(delivery: Delivery) -> None:
    with transaction.atomic():
        for home in lock_repositories(event_of(delivery, RepositoryEvent).repository_id).values():
            PullRequest.objects.filter(head_repository=home).update(head_owner=home.owner_id)


@consumer(
    "waiting-merges",
    queue=Queue.CORE,
    on=[*CHECK_KINDS, *CHANGING_PULLS, *CHANGING_RULES],
    only_if=lambda event: (
        _is_any_waiting() and AutoMerge.objects.filter(concerned_by(event)).exists()
    ),
)
def let_merges_go(delivery: Delivery) -> None:
    reconsider(AutoMerge.objects.filter(concerned_by(event_of(delivery, DomainEvent))))


def _left_behind(event: RefsMoved) -> QuerySet[AutoMerge]:
    """The waiting merges into a branch that has moved, and with which they must be up to date."""
    waiting = AutoMerge.objects.filter(pull__issue__repository=event.repository_id)
    bases = event.branch_moves.keys() & set(waiting.values_list("base_branch", flat=True))
    repository = by_key(event.repository_id) if bases else None
    strict = [
        base
        for base in bases
        if repository and any(r.requires_up_to_date for r in rules_for_branch(repository, base))
    ]
    return waiting.filter(base_branch__in=strict)


@consumer(
    "waiting-updates",
    queue=Queue.CORE,
    on=[RefsMoved.kind],
    only_if=lambda event: (
        _is_any_waiting() and _may_concern_pulls(event) and _left_behind(event).exists()
    ),
)
def update_waiting_merges(delivery: Delivery) -> None:
    reconsider(_left_behind(event_of(delivery, RefsMoved)))


@routine(every=timedelta(minutes=1), only_if=_is_any_waiting)
def look_at_waiting_merges() -> Iterator[None]:
    """For what no consumer sees: a changed team, a suspension, a revoked token, a moved base."""
    for key in AutoMerge.objects.values_list("pk", flat=True):
        reconsider(AutoMerge.objects.filter(pk=key))
        yield
