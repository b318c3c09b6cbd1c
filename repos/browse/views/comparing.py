"""The page that compares two commits, and offers a pull request of the difference."""

import re
from typing import Any
from urllib.parse import quote

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from forge.errors import Invalid, NotFound
from forge.http.authentication import caller_of
from forge.http.interfaces import is_htmx
from repos.browse.conflicts import conflict_between
from repos.browse.views.base import as_text, repository_page
from repos.browse.views.commits import without_suffix
from repos.content import history
from repos.content.diffs.options import Options
from repos.content.diffs.pages import diff_page
from repos.content.tags import tag_names
from repos.git import downloads
from repos.git.names import TAGS, is_object_id, short_name
from repos.pulls.actions import find_head
from repos.pulls.comparing import MAX_COMPARED_COMMITS, both, compare_across
from repos.pulls.views.opening import head_spelling, offer
from repos.refs.queries import branches
from repos.repositories.access import readable_by
from repos.repositories.frame import render_in
from repos.repositories.models import Repository

MAX_SUGGESTIONS = 200  # Of branches, and as many of tags.


@repository_page
def compare(request: HttpRequest, repository: Repository, ends: str = "") -> HttpResponse:
    if request.GET.get("head", "").strip():
        return redirect(_chosen_address(request, repository))
    base, dots, head = ends.rstrip("/").rpartition("..." if "..." in ends else "..")
    default, parent = repository.default_branch, _open_parent(request, repository)
    context: dict[str, Any] = {"base": base or default, "head": head, "upstream": parent}
    if head:
        if re.fullmatch("0{7,40}", base):  # As a new ref's webhook spells it.
            base = ""
        base, (source, head) = base or default, _find(request, repository, head)
        head, suffix = without_suffix(source, head)
        is_across = source.pk != repository.pk
        is_direct = dots == ".." and not is_across
        found, gained = compare_across(repository, base, source, head)
        start = found.base.id if is_direct else found.merge_base
        if suffix == "patch":
            with both(repository, source) as git:
                return as_text(downloads.as_patches(git, found.base.id, found.head.id))
        if suffix == "diff":
            return as_text(downloads.as_diff(source.git, start or found.fork_point, found.head.id))
        may_conflict = bool(found.ahead and found.behind and found.merge_base) and not is_direct
        if may_conflict and "conflicts" in request.GET:
            context["conflict"] = conflict_between(repository, found.base.id, source, found.head.id)
            if is_htmx(request):
                return render(request, "browse/conflict.html", context)
        if is_direct and found.behind:
            lost = history.listed(repository, found.lost, 0, MAX_COMPARED_COMMITS)
            context["lost"] = history.attributed(reversed(lost), repository)
        if parent and not is_across and not is_direct:
            context["upstream_url"] = _address(
                parent, parent.default_branch, head_spelling(repository, head)
            )
        if source.parent_id == repository.pk:
            context["fork_url"] = _address(source, source.default_branch, head)
        tip = head_spelling(source, found.head.id) if is_across else found.head.id
        context.update(
            offer(request, repository, base, source, head, found),
            comparison=found,
            labels={"base": _label(base), "head": _label(context["head"])},
            head_home=source,
            is_across=is_across,
            is_direct=is_direct,
            may_conflict=may_conflict,
            commits=history.attributed(reversed(gained), repository),
            diff=start and diff_page(source, start, found.head.id, Options.of(request.GET)),
            download=f"{repository.get_absolute_url()}/compare/{found.base.id}{dots or '...'}{tip}",
        )
    elif parent:
        context["base"] = parent.default_branch
    context["suggestions"] = _suggestions(repository)
    return render_in(request, repository, "browse/compare.html", context)


def _chosen_address(request: HttpRequest, repository: Repository) -> str:
    """Where the page's form leads."""
    base, head = (request.GET.get(end, "").strip() for end in ("base", "head"))
    if request.GET.get("in") == "parent" and (parent := _open_parent(request, repository)):
        repository, head = parent, head if ":" in head else head_spelling(repository, head)
    return _address(repository, base or repository.default_branch, head)


def _address(repository: Repository, base: str, head: str) -> str:
    return f"{repository.get_absolute_url()}/compare/{quote(base)}...{quote(head, safe='/:')}"


def _open_parent(request: HttpRequest, repository: Repository) -> Repository | None:
    """A fork's parent, if the caller can read it and it takes pull requests."""
    if repository.parent_id is None:
        return None
    return readable_by(caller_of(request)).filter(pk=repository.parent_id, archived_at=None).first()


def _suggestions(repository: Repository) -> dict[str, list[str]]:
    names = [branch.short_name for branch in branches(repository)[:MAX_SUGGESTIONS]]
    tags = tag_names(repository)[:MAX_SUGGESTIONS]
    return {"Branch": names, "Tag": [TAGS + tag if tag in names else tag for tag in tags]}


def _label(spelling: str) -> str:
    return spelling[:7] if is_object_id(spelling) else short_name(spelling)


def _find(request: HttpRequest, repository: Repository, head: str) -> tuple[Repository, str]:
    if ":" not in head:
        return repository, head
    try:
        return find_head(caller_of(request), repository, head)
    except Invalid as error:
        raise NotFound(error.message) from None
