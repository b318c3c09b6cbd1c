"""Reviews as entries of a pull request's conversation, for templates/pulls/review.html."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.utils import timezone
from django.utils.safestring import SafeString

from repos.issues.access import Rights
from repos.issues.rendering import render_texts
from repos.pulls.models import PullRequest, Review, ReviewState, Thread
from repos.pulls.reviews.queries import visible_reviews, visible_threads
from repos.pulls.reviews.standing import Verdict, verdicts_on
from repos.pulls.reviews.views.threads import ShownThread, as_shown


@dataclass(frozen=True)
class ShownReview:
    review: Review
    verdict: Verdict
    html: SafeString
    begun: list[Thread]
    is_of_earlier_version: bool
    can_edit: bool
    threads: list[ShownThread] = field(default_factory=list)  # See `show_threads`.

    @property
    def created_at(self) -> datetime:
        """The reader's pending review comes last."""
        return self.review.submitted_at or timezone.now()

    @property
    def anchors(self) -> list[str]:
        comments = (comment for thread in self.begun for comment in thread.shown_comments)
        return [f"pullrequestreview-{self.review.pk}", *(f"discussion_r{c.pk}" for c in comments)]

    @property
    def size(self) -> int:
        return max(1, len(self.begun))


def show_threads(rights: Rights, pull: PullRequest, reviews: Sequence[ShownReview]) -> None:
    """Fill in the threads of a page's reviews. This may start git."""
    shown = iter(as_shown(rights, pull, [thread for each in reviews for thread in each.begun]))
    for review in reviews:
        review.threads.extend(next(shown) for _ in review.begun)


def shown_reviews(rights: Rights, pull: PullRequest) -> list[ShownReview]:
    """A review that only answers in earlier threads shows there, and not by itself."""
    begun = defaultdict(list)
    for thread in visible_threads(pull, rights.caller.user):
        begun[thread.shown_comments[0].review_id].append(thread)
    reviews = [
        review
        for review in visible_reviews(pull, rights.caller.user).select_related("author")
        if review.body or review.pk in begun or review.state != ReviewState.COMMENTED
    ]
    texts = render_texts(rights.caller, rights.repository, [review.body for review in reviews])
    verdicts = {each.review: each for each in verdicts_on([pull])} if reviews else {}
    # The commit of an imported review may not have come with it.
    reviewed = {review.commit_id for review in reviews} - {pull.head_sha}
    earlier = set(pull.versions.filter(head_sha__in=reviewed).values_list("head_sha", flat=True))
    return [
        ShownReview(
            review,
            verdicts.get(review) or Verdict(review),
            html,
            begun[review.pk],
            is_of_earlier_version=review.commit_id in earlier,
            can_edit=rights.can_edit(pull.issue, review),
        )
        for review, html in zip(reviews, texts, strict=True)
    ]
