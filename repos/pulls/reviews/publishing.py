"""The moment at which others come to see a review and its comments."""

from django.utils import timezone

from forge.accounts.models import User
from repos.content.text import of_name
from repos.issues.events import Snapshot, snapshot
from repos.issues.mentions import note_references
from repos.pulls.models import PullRequest, Review, ReviewComment, ReviewState
from repos.pulls.reviews.events import ReviewChanged, ReviewCommentChanged, tell, thread_snapshot
from repos.pulls.reviews.queries import visible_comments


def publish_review(pull: PullRequest, review: Review, state: str) -> None:
    """The caller holds the lock."""
    now, author = timezone.now(), review.author
    review.state, review.base_branch = ReviewState(state), pull.base_branch
    review.submitted_at = review.updated_at = now
    review.save()
    review.comments.update(created_at=now, updated_at=now)
    comments = list(review.comments.select_related("thread").order_by("pk"))
    texts = [post.body for post in (review, *comments) if post.body]
    mentioned = {user for text in texts for user in note_references(pull.issue, text, actor=author)}
    stood, said = snapshot(review), [_in_short(comment) for comment in comments]
    tell(ReviewChanged, pull, "submitted", author, sorted(mentioned), review=stood, comments=said)
    for comment in comments:
        tell_of_comment(pull, comment, "created", author)


def tell_of_comment(
    pull: PullRequest,
    comment: ReviewComment,
    action: str,
    actor: User,
    mentioned: list[int] | None = None,
    before: str | None = None,
) -> None:
    in_thread = visible_comments(None).filter(thread=comment.thread_id)
    tell(
        ReviewCommentChanged,
        pull,
        action,
        actor,
        mentioned,
        comment=snapshot(comment),
        thread=thread_snapshot(comment.thread),
        first_comment_id=in_thread.values_list("pk", flat=True)[0],
        before=before,
    )


def _in_short(comment: ReviewComment) -> Snapshot:
    path, line = of_name(bytes(comment.thread.path)), comment.thread.line
    place = f"{path}, line {line}" if line else path
    return {"id": comment.pk, "place": place, "body": comment.body}
