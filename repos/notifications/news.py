"""Works out whom an issue's event subscribes, and whom it notifies."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from django.db import transaction
from django.db.models import QuerySet

from forge.db.prepared import first, prepared, prepared_models
from forge.db.row_locks import hold_key
from forge.outbox.models import Event
from repos.issues.events import CommentChanged, IssueChanged, IssueEvent
from repos.issues.links import comment_anchor, link_to
from repos.issues.models import Issue
from repos.notifications.models import Level, Reason, Subscription, Watch
from repos.notifications.remarks import Remark
from repos.repositories.access import people_who_read

PEOPLE_FOR_EACH_TRANSACTION = 100

# The actions that every subscriber hears of, and how each subscribes whoever acted.
FOR_EVERYONE = {
    "opened": Reason.AUTHOR,
    "created": Reason.COMMENT,
    "closed": Reason.STATE_CHANGE,
    "reopened": Reason.STATE_CHANGE,
    "ready_for_review": Reason.STATE_CHANGE,
}

Recipients = dict[int, Reason]


@dataclass(frozen=True)
class News:
    event: IssueEvent
    stored: Event
    issue: Issue

    @classmethod
    def of(cls, event: IssueEvent, stored: Event) -> Self | None:
        """None if the event is for nobody, as a new label is, or if its issue has been deleted."""
        if not is_for_anyone(event):
            return None
        issue = first(_issue(event.issue_id))
        return cls(event, stored, issue) if issue else None

    @property
    def moment(self) -> datetime:
        return self.stored.created_at

    @property
    def comment_id(self) -> int | None:
        return self.event.comment["id"] if isinstance(self.event, CommentChanged) else None

    @property
    def anchor(self) -> str:
        return self.event.anchor if isinstance(self.event, Remark) else ""

    @property
    def path(self) -> str:
        anchor = comment_anchor(self.comment_id) if self.comment_id else self.anchor.lstrip("#")
        return link_to(self.issue, anchor) if anchor else self.issue.get_absolute_url()

    def recipients(self) -> Iterator[Recipients]:
        """Yield them in batches. The inbox and the mail each call this, and either may be first."""
        self._subscribe_participants()
        reasons = self._interested()
        ids = sorted(reasons)
        for start in range(0, len(ids), PEOPLE_FOR_EACH_TRANSACTION):
            batch = ids[start : start + PEOPLE_FOR_EACH_TRANSACTION]
            if readers := people_who_read(self.issue.repository, batch):
                yield {pk: reasons[pk] for pk in readers}

    def _interested(self) -> Recipients:
        """The consumer may lag, so leave out those who subscribed after the event."""
        # It may have been transferred since. This is news to those who watched where it happened.
        place, reasons = self.event.repository_id, dict[int, Reason]()
        if _actors_reason(self.event):
            reasons = dict.fromkeys(_watching(place, self.moment), Reason.SUBSCRIBED)
            reasons |= {pk: Reason(why) for pk, why in _subscribed(self.issue.pk, self.moment)}
            for pk in _muting(self.issue.pk):
                reasons.pop(pk, None)
        reasons |= _addressed(self.event)
        untold = {self.event.actor_id, *_ignoring(place)}
        return {pk: why for pk, why in reasons.items() if pk not in untold}

    def _subscribe_participants(self) -> None:
        reasons, actor_id = _addressed(self.event), self.event.actor_id
        if not reasons and _if_following(self.issue.pk, actor_id):
            return
        if own := _actors_reason(self.event):
            reasons[actor_id] = own
        new = [
            Subscription(issue=self.issue, user_id=pk, reason=reasons[pk], since=self.moment)
            for pk in people_who_read(self.issue.repository, list(reasons))
        ]
        earlier = Subscription.objects.filter(issue=self.issue.pk, since__lt=self.moment)
        with transaction.atomic():
            hold_key(self.issue)
            Subscription.objects.bulk_create(new, ignore_conflicts=True)
            for reason in (Reason.MENTION, Reason.ASSIGN, Reason.REVIEW_REQUESTED):
                if users := [each.user_id for each in new if each.reason == reason]:
                    earlier.filter(user__in=users).update(reason=reason)
            if own == Reason.COMMENT:
                muted = earlier.filter(user=actor_id, is_muted=True)
                muted.update(is_muted=False, reason=own, since=self.moment)


@prepared
def _if_following(issue_id: int, user_id: int) -> QuerySet[Subscription, int]:
    following = Subscription.objects.filter(issue=issue_id, user=user_id, is_muted=False)
    return following.values_list("pk", flat=True)


@prepared
def _subscribed(issue_id: int, by: datetime) -> QuerySet[Subscription, tuple[int, str]]:
    return Subscription.objects.filter(issue=issue_id, since__lte=by).values_list("user", "reason")


@prepared
def _muting(issue_id: int) -> QuerySet[Subscription, int]:
    return Subscription.objects.filter(issue=issue_id, is_muted=True).values_list("user", flat=True)


@prepared
def _watching(repository_id: int, by: datetime) -> QuerySet[Watch, int]:
    watches = Watch.objects.filter(repository=repository_id, level=Level.ALL, since__lte=by)
    return watches.values_list("user", flat=True)


@prepared
def _ignoring(repository_id: int) -> QuerySet[Watch, int]:
    watches = Watch.objects.filter(repository=repository_id, level=Level.IGNORE)
    return watches.values_list("user", flat=True)


@prepared_models("repository", "repository__owner")
def _issue(issue_id: int) -> QuerySet[Issue]:
    return Issue.objects.filter(pk=issue_id)


def is_for_anyone(event: IssueEvent) -> bool:
    return bool(_actors_reason(event) or _addressed(event))


def _actors_reason(event: IssueEvent) -> Reason | None:
    """None unless every subscriber hears of this."""
    if isinstance(event, Remark):
        return Reason.COMMENT if event.action == "submitted" else None
    return FOR_EVERYONE.get(event.action)


def _addressed(event: IssueEvent) -> Recipients:
    """Those who are told even if they have muted the issue."""
    if isinstance(event, IssueChanged) and event.details.get("is_part_of_opening"):
        return {}  # The opening tells them, so that a watcher is not told twice.
    if isinstance(event, IssueChanged) and event.action == "opened":
        assigned = dict.fromkeys(event.issue["assignee_ids"], Reason.ASSIGN)
        return dict.fromkeys(event.mentioned, Reason.MENTION) | assigned
    if isinstance(event, IssueChanged) and event.action == "assigned":
        return {event.details["assignee_id"]: Reason.ASSIGN}
    if isinstance(event, IssueChanged) and event.action == "review_requested":
        details = event.details
        asked = details["member_ids"] if "team" in details else [details["reviewer_id"]]
        return dict.fromkeys(asked, Reason.REVIEW_REQUESTED)
    return dict.fromkeys(event.mentioned, Reason.MENTION)
