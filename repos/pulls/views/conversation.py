"""A pull request's first page: an issue's conversation, with reviews and the merge box."""

from contextlib import nullcontext
from functools import partial

from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from forge.errors import Unavailable
from repos.git.process import hurried
from repos.issues.access import Rights, issue_in
from repos.issues.forms import CommentForm
from repos.issues.models import TimelineEvent
from repos.issues.views.base import with_rights
from repos.issues.views.conversation import conversation, take_comment, with_query
from repos.issues.visits import visit
from repos.pulls.forms import BaseForm
from repos.pulls.merge_refs import merge_ref_of
from repos.pulls.merging.aftermath import linked_issues
from repos.pulls.merging.box import merge_box
from repos.pulls.merging.forms import MergeForm
from repos.pulls.models import PullRequest
from repos.pulls.queries import pulls
from repos.pulls.reviews.views.reviewers import reviewers
from repos.pulls.reviews.views.timeline import ShownReview, show_threads, shown_reviews
from repos.pulls.views.base import show_pull, with_pull
from repos.refs.queries import branches

PATIENCE_SECONDS = 2
MAX_SUGGESTED_BRANCHES = 200


@require_safe
@with_rights
def pull_page(request: HttpRequest, rights: Rights, number: int) -> HttpResponse:
    pull = pulls().filter(issue__repository=rights.repository, issue__number=number).first()
    if pull is None:
        return redirect(with_query(request, issue_in(rights.repository, number)))
    if rights.caller.user:
        visit(rights.caller.user, pull.issue)
    return show_conversation(request, rights, pull)


@require_POST
@with_pull
def comment(request: HttpRequest, rights: Rights, pull: PullRequest) -> HttpResponse:
    show_again = partial(show_conversation, request, rights, pull)
    return take_comment(request, rights, pull.issue, show_again)


def show_conversation(
    request: HttpRequest,
    rights: Rights,
    pull: PullRequest,
    form: CommentForm | None = None,
    status: int = 200,
    merge_form: MergeForm | None = None,
    **refused: object,
) -> HttpResponse:
    """`refused` holds any other form that comes back."""
    seen = pull.issue.timeline_events.aggregate(last=Max("pk"))["last"] or 0
    with nullcontext() if "wait" in request.GET else hurried(PATIENCE_SECONDS):
        reviews, lacks_threads = shown_reviews(rights, pull), False
        context = conversation(request, rights, pull.issue, form or CommentForm(), reviews)
        try:
            show_threads(
                rights, pull, [e for e in context["entries"] if isinstance(e, ShownReview)]
            )
        except Unavailable:
            lacks_threads = True
        context.update(merge_box(rights, pull, merge_form))
        if "readiness" in context and request.method != "POST":  # A refused form writes nothing.
            merge_ref_of(pull, context["readiness"])
    if not context["page"].has_next():  # The box's refresh adds the events that come later.
        shown = (entry.pk for entry in context["entries"] if isinstance(entry, TimelineEvent))
        context["last_event"] = max([seen, *shown])
    context.update(
        reviewers(rights, pull),
        base_form=BaseForm.of(pull),
        lacks_threads=lacks_threads,
        linked=linked_issues(rights.caller, pull),
        branches=branches(pull.repository)[:MAX_SUGGESTED_BRANCHES],
    )
    return show_pull(request, rights, pull, "pulls/pull.html", context | refused, status)
