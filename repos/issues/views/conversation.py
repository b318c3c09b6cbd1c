"""An issue's page, and adding to it."""

from dataclasses import dataclass

from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.safestring import SafeString
from django.views.decorators.http import require_POST, require_safe

from forge.errors import Forbidden
from forge.forms import errors_on
from repos.issues.access import Rights, issue_in
from repos.issues.actions import close_issue, reopen_issue
from repos.issues.comments import add_comment
from repos.issues.forms import CommentForm
from repos.issues.models import Comment, Issue, LockReason, Reason
from repos.issues.queries import entries_of, timeline_of
from repos.issues.rendering import render_texts
from repos.issues.task_lists import with_buttons
from repos.issues.views.base import show, with_rights, written
from repos.issues.views.sidebar import sidebar
from repos.issues.visits import visit

ENTRIES_FOR_EACH_PAGE = 200


@dataclass(frozen=True)
class ShownPost:
    post: Issue | Comment
    html: SafeString
    anchor: str
    url: str  # What its edits are sent to.
    can_edit: bool


@require_safe
@with_rights
def issue_page(request: HttpRequest, rights: Rights, number: int) -> HttpResponse:
    issue = issue_in(rights.repository, number)
    if rights.caller.user:
        visit(rights.caller.user, issue)
    return _show(request, rights, issue, CommentForm())


@require_POST
@with_rights
def comment(request: HttpRequest, rights: Rights, number: int) -> HttpResponse:
    """A comment, a change of state, or both at once."""
    issue, actor = issue_in(rights.repository, number), rights.caller.require()
    reason = next((each for each in Reason if each == request.POST.get("state")), None)
    try:
        (rights.require_state_change if reason else rights.require_comment)(issue)
    except Forbidden as error:  # It may have been locked while they typed.
        (form := CommentForm(request.POST)).add_error(None, error.message)
        return _show(request, rights, issue, form, status=403)
    if (form := written(request, rights, CommentForm)).is_valid():
        with errors_on(form), transaction.atomic():
            body, then = form.cleaned_data["body"], issue.get_absolute_url()
            if body.strip() or not reason:
                then = add_comment(issue, actor=actor, body=body).get_absolute_url()
            if reason is Reason.REOPENED:
                reopen_issue(issue, actor=actor)
            elif reason:
                close_issue(issue, actor=actor, reason=reason)
            return redirect(then)
    return _show(request, rights, issue, form)


def _show(
    request: HttpRequest, rights: Rights, issue: Issue, form: CommentForm, status: int = 200
) -> HttpResponse:
    timeline, wanted = timeline_of(rights.caller, issue), request.GET.get("comment")
    places = (at for at, (kind, pk) in enumerate(timeline) if kind is Comment and str(pk) == wanted)
    number = request.GET.get("page") or next(places, 0) // ENTRIES_FOR_EACH_PAGE + 1
    page = Paginator(timeline, ENTRIES_FOR_EACH_PAGE).get_page(number)
    entries = entries_of(rights.caller, issue, list(page))
    posts: list[Issue | Comment] = [issue, *(each for each in entries if isinstance(each, Comment))]
    texts = render_texts(rights.caller, rights.repository, [post.body for post in posts])
    shown = {
        post: _shown(rights, issue, post, html) for post, html in zip(posts, texts, strict=True)
    }
    context = {
        "issue": issue,
        "page": page,
        "entries": [shown[issue], *(shown[e] if isinstance(e, Comment) else e for e in entries)],
        "form": form,
        "can_comment": rights.can_comment(issue),
        "can_change_state": rights.can_change_state(issue),
        "can_edit": shown[issue].can_edit,
        "lock_reasons": LockReason.values,
        **sidebar(rights, issue.labels.all(), issue.assignees.order_by("login"), issue.milestone),
    }
    return show(request, rights, "issue", context, status)


def _shown(rights: Rights, issue: Issue, post: Issue | Comment, html: SafeString) -> ShownPost:
    anchor, url = f"issue-{post.pk}", issue.get_absolute_url()
    if isinstance(post, Comment):
        anchor = f"issuecomment-{post.pk}"
        url = f"{rights.repository.get_absolute_url()}/issues/comments/{post.pk}"
    can_edit = rights.can_edit(issue, post)
    return ShownPost(
        post, with_buttons(html, f"tasks-{anchor}") if can_edit else html, anchor, url, can_edit
    )
