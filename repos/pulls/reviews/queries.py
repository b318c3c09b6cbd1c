"""Finding reviews and their comments. What is pending is found only for its author."""

from collections.abc import Collection

from django.db.models import F, Q, QuerySet

from forge.accounts.models import User
from forge.errors import NotFound
from repos.issues.models import Issue
from repos.pulls.models import PullRequest, Review, ReviewComment, ReviewState, Thread
from repos.repositories.models import Repository


def visible_comments(user: User | None) -> QuerySet[ReviewComment]:
    shown = Q(review__submitted_at__isnull=False) | Q(author=user)
    comments = ReviewComment.objects.filter(shown).select_related("author", "review")
    return comments.order_by("created_at", "pk")


def comments_in(repository: Repository, user: User | None) -> QuerySet[ReviewComment]:
    return visible_comments(user).filter(thread__pull__issue__repository=repository)


def comments_on(pull: PullRequest, user: User | None) -> QuerySet[ReviewComment]:
    return visible_comments(user).filter(thread__pull=pull)


def comment_on(pull: PullRequest, comment_id: int, user: User | None) -> ReviewComment:
    comment = comments_on(pull, user).select_related("thread").filter(pk=comment_id).first()
    if comment is None:
        raise NotFound
    comment.thread.pull = pull
    return comment


def threads_of(pull: PullRequest, user: User | None) -> QuerySet[Thread]:
    return pull.threads.filter(pk__in=comments_on(pull, user).values("thread")).order_by("pk")


def visible_threads(pull: PullRequest, user: User | None) -> list[Thread]:
    """Each has its `shown_comments`, oldest first."""
    threads = pull.threads.select_related("resolved_by").in_bulk()
    for thread in threads.values():
        thread.shown_comments = []
    for comment in visible_comments(user).filter(thread__in=threads):
        comment.thread = threads[comment.thread_id]
        comment.thread.shown_comments.append(comment)
    return [threads[pk] for pk in sorted(threads) if threads[pk].shown_comments]


def thread_in(pull: PullRequest, thread_id: int, user: User | None) -> Thread:
    thread = pull.threads.filter(pk=thread_id).first()
    if thread is None:
        raise NotFound
    thread.shown_comments = comments_of(thread, user)
    if not thread.shown_comments:
        raise NotFound
    return thread


def comments_of(thread: Thread, user: User | None) -> list[ReviewComment]:
    comments = list(visible_comments(user).filter(thread=thread))
    for comment in comments:
        comment.thread = thread
    return comments


def first_comment_ids(threads: Collection[Thread], user: User | None) -> dict[int, int]:
    """Map each thread's id to that of the comment which its others answer."""
    theirs = visible_comments(user).filter(thread__in=threads)
    return dict(theirs.reverse().values_list("thread", "pk"))


def review_comment_in(repository: Repository, comment_id: int, user: User | None) -> ReviewComment:
    theirs = comments_in(repository, user)
    comment = theirs.select_related("thread__pull__issue").filter(pk=comment_id).first()
    if comment is None:
        raise NotFound
    comment.thread.pull.issue.repository = repository
    return comment


def shown_to(user: User | None) -> Q:
    """Which reviews someone sees."""
    return Q(submitted_at__isnull=False) | Q(author=user)


def visible_reviews(pull: PullRequest, user: User | None) -> QuerySet[Review]:
    """In the order of their submission, with the user's pending one last."""
    visible = pull.reviews.filter(shown_to(user))
    return visible.order_by(F("submitted_at").asc(nulls_last=True), "pk")


def most_entries_in(issue: Issue) -> int:
    """In its conversation a review counts once for each thread that it begins, or else once."""
    return Review.objects.filter(pull=issue.pk).values("comments").count() if issue.is_pull else 0


def review_in(pull: PullRequest, review_id: int, user: User | None) -> Review:
    if review := visible_reviews(pull, user).filter(pk=review_id).first():
        return review
    raise NotFound


def submitted_reviews(pull: PullRequest) -> QuerySet[Review]:
    submitted = pull.reviews.exclude(state=ReviewState.PENDING)
    return submitted.select_related("author").order_by("submitted_at", "pk")


def pending_review(pull: PullRequest, user: User | None) -> Review | None:
    return pull.reviews.filter(Q(author=user), state=ReviewState.PENDING).first()
