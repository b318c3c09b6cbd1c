"""Each `action` is the one of GitHub's webhook. Nothing that is pending makes an event."""

from dataclasses import dataclass
from typing import Any

from forge.accounts.models import User
from forge.outbox.events import publish
from repos.issues.changes import touch
from repos.issues.events import IssueEvent, Snapshot, restored, snapshot
from repos.pulls.models import PullRequest, Thread


@dataclass(frozen=True)
class ReviewChanged(IssueEvent):
    """What a review's comments mention counts as mentioned by its submission."""

    kind = "review.changed"

    review: Snapshot
    before: str | None = None


@dataclass(frozen=True)
class ReviewCommentChanged(IssueEvent):
    kind = "review.comment_changed"

    comment: Snapshot
    thread: Snapshot
    first_comment_id: int
    before: str | None = None


@dataclass(frozen=True)
class ThreadChanged(IssueEvent):
    kind = "review.thread_changed"

    thread: Snapshot
    comments: list[Snapshot]


def tell(
    event: type[IssueEvent],
    pull: PullRequest,
    action: str,
    actor: User,
    mentioned: list[int] | None = None,
    **details: Any,
) -> None:
    """The caller holds the lock."""
    touch(issue := pull.issue)
    stood = snapshot(issue)
    publish(
        event(issue.repository_id, actor.pk, issue.pk, action, stood, mentioned or [], **details)
    )


def thread_snapshot(thread: Thread) -> Snapshot:
    """A path is bytes, which JSON cannot hold."""
    return {**snapshot(thread), "path": bytes(thread.path).hex()}


def restored_thread(stood: Snapshot) -> Thread:
    return restored(Thread, {**stood, "path": bytes.fromhex(stood["path"])})
