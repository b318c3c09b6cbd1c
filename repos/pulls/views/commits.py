"""A pull request's commits: their list, their checks, and downloads of them."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from repos.content import history
from repos.git import downloads
from repos.issues.access import Rights
from repos.pulls.head_checks import head_checks
from repos.pulls.merging.queries import waiting_merge
from repos.pulls.models import PullRequest
from repos.pulls.readiness import comparison_of
from repos.pulls.views.base import show_pull, with_pull

COMMITS_FOR_EACH_PAGE = 100
TEXT = "text/plain; charset=utf-8"


@require_safe
@with_pull
def commits(request: HttpRequest, rights: Rights, pull: PullRequest) -> HttpResponse:
    found, repository = comparison_of(pull), pull.repository
    page = Paginator(range(found.ahead), COMMITS_FOR_EACH_PAGE).get_page(request.GET.get("page"))
    # Git counts from the newest, and the page from the oldest.
    listed = history.listed(repository, found.gained, found.ahead - page.end_index(), len(page))
    context = {"page": page, "commits": history.attributed(reversed(listed), pull.repository)}
    return show_pull(request, rights, pull, "pulls/commits.html", context)


@require_safe
@with_pull
def checks(request: HttpRequest, rights: Rights, pull: PullRequest) -> HttpResponse:
    return show_pull(
        request,
        rights,
        pull,
        "pulls/checks.html",
        {"checks": head_checks(pull, waiting_merge(pull))},
    )


@require_safe
@with_pull
def as_diff(request: HttpRequest, rights: Rights, pull: PullRequest) -> HttpResponse:
    start = comparison_of(pull).fork_point
    return HttpResponse(downloads.as_diff(pull.repository.git, start, pull.head_sha), TEXT)


@require_safe
@with_pull
def as_patches(request: HttpRequest, rights: Rights, pull: PullRequest) -> HttpResponse:
    found, git = comparison_of(pull), pull.repository.git
    patches = downloads.as_patches(git, found.base.id, pull.head_sha, without=found.inherited)
    return HttpResponse(patches, TEXT)
