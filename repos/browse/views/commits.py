"""The pages of history: a list of commits, one commit, and more of a diff."""

import re
from contextlib import suppress
from dataclasses import replace

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from forge.errors import NotFound
from forge.http.authentication import caller_of
from forge.http.interfaces import is_htmx
from repos.browse.locations import Address, path_bytes
from repos.browse.renames import earlier_name, later_name
from repos.browse.views.base import as_text, repository_page
from repos.checks.queries import checks_on
from repos.comments.views.commit_page import Discussion
from repos.content import history
from repos.content.contributors import spellings_in
from repos.content.diffs.changes import Changes
from repos.content.diffs.options import Options
from repos.content.diffs.pages import DiffPage, Host, diff_page
from repos.content.revisions import commit_named
from repos.git import downloads
from repos.git.log import Selection
from repos.git.names import ZERO_ID, is_object_id
from repos.issues.access import Rights
from repos.repositories.frame import render_in
from repos.repositories.models import Repository

COMMITS_FOR_EACH_PAGE = 35


@repository_page
def commits(request: HttpRequest, repository: Repository, address: str = "") -> HttpResponse:
    parsed = Address.parse(repository, address or repository.default_branch)
    location, tip, _ = replace(parsed, path=[]).locate()
    try:
        location, exists = parsed.locate()[0], True
    except NotFound:  # A file that is gone has a history too.
        path = tuple(filter(None, history.path_within(path_bytes(parsed.path)).split(b"/")))
        location, exists = replace(location, path=path), False
    authors = spellings_in(repository, tip.id, request.GET.get("author", ""))
    number = (
        int(text) if re.fullmatch("[1-9][0-9]{0,6}", text := request.GET.get("page", "")) else 1
    )
    found = history.listed(
        repository,
        Selection(tip.id, path=location.joined, authors=authors),
        (number - 1) * COMMITS_FOR_EACH_PAGE,
        COMMITS_FOR_EACH_PAGE + 1,
    )
    if not (found or exists or authors):
        raise NotFound(f"There has never been a {'/'.join(parsed.path)} in {parsed.ref}.")
    context = {
        "location": location,
        "view": "commits",
        "is_default": parsed.branch == repository.default_branch,
        "commits": history.attributed(found[:COMMITS_FOR_EACH_PAGE], repository),
        "newer": number - 1,
        "older": number + 1 if len(found) > COMMITS_FOR_EACH_PAGE else None,
    }
    if location.path and found and not authors:
        if not context["older"]:
            context["earlier_name"] = earlier_name(location, found[-1])
        if number == 1 and not exists:
            context["later_name"] = later_name(location, found[0])
    return render_in(request, repository, "browse/commits.html", context)


@repository_page
def commit(request: HttpRequest, repository: Repository, name_of_commit: str) -> HttpResponse:
    spelling, suffix = without_suffix(repository, name_of_commit.rstrip("/"))
    shown = commit_named(repository, spelling)
    base = next(iter(shown.parents), None)
    if suffix == "diff":
        return as_text(downloads.as_diff(repository.git, base, shown.id))
    if suffix == "patch":
        return as_text(downloads.as_patch(repository.git, shown.id))
    discussion = Discussion(Rights(caller_of(request), repository), shown.id)
    page = _diff_with_path(request, repository, base, shown.id, discussion.host)
    if is_htmx(request):
        return render(request, "comments/files.html", discussion.context(page))
    [people] = history.attributed([shown], repository)
    context = {
        "commit": people.commit,
        "checks": checks_on(repository, shown.id),
        "people": people,
        **discussion.context(page),
        "download": f"{repository.get_absolute_url()}/commit/{shown.id}",
    }
    return render_in(request, repository, "browse/commit.html", context)


@repository_page
def diff(request: HttpRequest, repository: Repository, ends: str) -> HttpResponse:
    """More of a diff. Only ids name it, so it still fits its page after a branch has moved."""
    base, _, head = ends.partition("..")
    if not (is_object_id(base) and is_object_id(head)):
        raise NotFound("A diff is named by two full commit ids.")
    start = None if base == ZERO_ID else commit_named(repository, base).id
    page = diff_page(repository, start, commit_named(repository, head).id, Options.of(request.GET))
    if is_htmx(request):
        return render(request, "diffs/files.html", {"diff": page})
    return render_in(request, repository, "browse/diff.html", {"diff": page, "head": head})


def without_suffix(repository: Repository, text: str) -> tuple[str, str]:
    """Split off .diff or .patch, unless that is part of a ref's name."""
    stem, _, suffix = text.rpartition(".")
    if suffix not in ("diff", "patch"):
        return text, ""
    with suppress(NotFound):
        commit_named(repository, text)
        return text, ""
    return stem, suffix


def _diff_with_path(
    request: HttpRequest, repository: Repository, base: str | None, head: str, host: Host | None
) -> DiffPage:
    """If the file that ?path= names is not among the first ones, the page starts at it."""
    page = diff_page(repository, base, head, options := Options.of(request.GET), host)
    if page.files_left and "start" not in request.GET and (path := request.GET.get("path")):
        file = Changes(repository, base, head).named(path)
        if file and file.number >= len(page.files):
            options = replace(options, start=file.number)
            return diff_page(repository, base, head, options, host)
    return page
