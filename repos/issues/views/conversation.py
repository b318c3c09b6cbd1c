"""An issue's page, and adding to it. A pull request's is made of the same parts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, Protocol

from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.safestring import SafeString
from django.views.decorators.http import require_POST, require_safe

from forge.errors import Conflict, Forbidden
from forge.http.forms import errors_on
from repos.issues.access import Rights, issue_in
from repos.issues.actions import close_issue, reopen_issue
from repos.issues.changes import lock_issue_for
from repos.issues.comments import add_comment
from repos.issues.forms import CommentForm
from repos.issues.links import ENTRIES_FOR_EACH_PAGE, comment_anchor, link_to_post
from repos.issues.models import Comment, Issue, LockReason, Reason, TimelineEvent
from repos.issues.queries import TimelineEntry, entries_of, timeline_of
from repos.issues.rendering import render_texts
from repos.issues.task_lists import with_buttons
from repos.issues.views.base import show, with_rights, written
from repos.issues.views.sidebar import sidebar
from repos.issues.visits import visit


@dataclass(frozen=True)
class ShownPost:
    post: Issue | Comment
    html: SafeString
    anchor: str
    url: str  # What its edits are sent to.
    can_edit: bool

    @property
    def created_at(self) -> datetime:
        return self.post.created_at


class Dated(Protocol):
    @property
    def created_at(self) -> datetime: ...


class Anchored(Dated, Protocol):
    """An entry that another app adds, with the ids by which links name it or its parts."""

    @property
    def anchors(self) -> Sequence[str]: ...

    @property
    def size(self) -> int:
        """As how many entries it counts on its page."""


@require_safe
@with_rights
def issue_page(request: HttpRequest, rights: Rights, number: int) -> HttpResponse:
    issue = issue_in(rights.repository, number)
    if issue.is_pull:
        return redirect(with_query(request, issue))
    if rights.caller.user:
        visit(rights.caller.user, issue)
    return _show(request, rights, issue, CommentForm())


@require_POST
@with_rights
def comment(request: HttpRequest, rights: Rights, number: int) -> HttpResponse:
    issue = issue_in(rights.repository, number)
    if issue.is_pull:
        return redirect(f"{issue.get_absolute_url()}/comments", preserve_request=True)
    return take_comment(request, rights, issue, partial(_show, request, rights, issue))


def with_query(request: HttpRequest, issue: Issue) -> str:
    """Its own page, with the page or the comment that this request asks for."""
    return f"{issue.get_absolute_url()}?{request.GET.urlencode()}".removesuffix("?")


def take_comment(
    request: HttpRequest,
    rights: Rights,
    issue: Issue,
    show_again: Callable[[CommentForm, int], HttpResponse],
) -> HttpResponse:
    """A comment, a change of state, or both at once. `show_again` takes a form and a status."""
    caller, form = rights.caller, CommentForm(request.POST)
    reason = next((each for each in Reason if each == request.POST.get("state")), None)
    try:
        (rights.require_state_change if reason else rights.require_comment)(issue)
        if (form := written(request, rights, CommentForm)).is_valid():
            with errors_on(form), transaction.atomic():
                body, then = form.cleaned_data["body"], issue.get_absolute_url()
                if reason and reason is not Reason.REOPENED:
                    _require_not_closed_otherwise(rights, issue, reason)
                if body.strip() or not reason:
                    then = link_to_post(add_comment(caller, issue, body=body))
                if reason is Reason.REOPENED:
                    reopen_issue(caller, issue)
                elif reason:
                    close_issue(caller, issue, reason=reason)
                return redirect(then)
    except Forbidden as error:  # It may have been locked while they typed.
        form.add_error(None, error.message)
        return show_again(form, 403)
    issue.refresh_from_db(fields=["comment_count"])  # A refusal has undone the comment.
    return show_again(form, 200)


def _require_not_closed_otherwise(rights: Rights, issue: Issue, reason: Reason) -> None:
    """Only an open issue's page offers to close it, so this one's was out of date."""
    lock_issue_for(rights.caller, issue)
    if issue.is_closed and not issue.is_pull and issue.reason != reason:
        raise Conflict(
            f"Someone has closed this as {issue.get_reason_display()} meanwhile, "
            "so nothing is saved yet."
        )


def conversation(
    request: HttpRequest,
    rights: Rights,
    issue: Issue,
    form: CommentForm,
    more: Sequence[Anchored] = (),
) -> dict[str, Any]:
    """What issues/conversation.html shows. Each of `more` takes its place by its time."""
    pages = _pages([*timeline_of(rights.caller, issue), *more])
    page = Paginator(pages, 1).get_page(request.GET.get("page") or _page_asked_for(request, pages))
    [here] = page.object_list
    more = [each for each in here if not isinstance(each, TimelineEntry)]
    own = [each for each in here if isinstance(each, TimelineEntry)]
    entries = entries_of(rights.caller, issue, own)
    posts: list[Issue | Comment] = [issue, *(each for each in entries if isinstance(each, Comment))]
    texts = render_texts(rights.caller, rights.repository, [post.body for post in posts])
    shown = {
        post: _shown(rights, issue, post, html) for post, html in zip(posts, texts, strict=True)
    }
    rest: list[Dated] = [*(shown[e] if isinstance(e, Comment) else e for e in entries), *more]
    return {
        "issue": issue,
        "page": page,
        "entries": [shown[issue], *sorted(rest, key=lambda entry: entry.created_at)],
        "form": form,
        "can_comment": rights.can_comment(issue),
        "can_change_state": rights.can_change_state(issue),
        "can_edit": shown[issue].can_edit,
        "lock_reasons": LockReason.values,
        **sidebar(rights, issue.labels.all(), issue.assignees.order_by("login"), issue.milestone),
    }


def _pages(entries: Sequence[TimelineEntry | Anchored]) -> list[list[TimelineEntry | Anchored]]:
    pages: list[list[TimelineEntry | Anchored]] = [[]]
    room = ENTRIES_FOR_EACH_PAGE
    for entry in sorted(entries, key=lambda each: each.created_at):
        if room <= 0:
            pages.append([])
            room = ENTRIES_FOR_EACH_PAGE
        pages[-1].append(entry)
        room -= 1 if isinstance(entry, TimelineEntry) else entry.size
    return pages


def _page_asked_for(request: HttpRequest, pages: list[list[TimelineEntry | Anchored]]) -> int:
    """The number of the page with the entry that a link names, or else 1."""
    anchor = request.GET.get("at") or comment_anchor(request.GET.get("comment", ""))
    for number, entries in enumerate(pages, 1):
        if any(anchor in _anchors_of(entry) for entry in entries):
            return number
    return 1


def _anchors_of(entry: TimelineEntry | Anchored) -> Sequence[str]:
    if not isinstance(entry, TimelineEntry):
        return entry.anchors
    return [f"event-{entry.pk}" if entry.model is TimelineEvent else comment_anchor(entry.pk)]


def _show(
    request: HttpRequest, rights: Rights, issue: Issue, form: CommentForm, status: int = 200
) -> HttpResponse:
    return show(request, rights, "issue", conversation(request, rights, issue, form), status)


def _shown(rights: Rights, issue: Issue, post: Issue | Comment, html: SafeString) -> ShownPost:
    home = rights.repository.get_absolute_url()
    anchor, url = f"issue-{post.pk}", f"{home}/issues/{issue.number}"
    if isinstance(post, Comment):
        anchor = comment_anchor(post.pk)
        url = f"{home}/issues/comments/{post.pk}"
    can_edit = rights.can_edit(issue, post)
    if can_edit:
        html = with_buttons(post.body, html, f"tasks-{anchor}")
    return ShownPost(post, html, anchor, url, can_edit)
