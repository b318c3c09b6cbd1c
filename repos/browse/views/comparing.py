"""The page that compares two commits."""

import re
from typing import Any
from urllib.parse import quote

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from repos.browse.views.base import as_text, repository_page
from repos.browse.views.commits import without_suffix
from repos.content import history
from repos.content.diffs.options import Options
from repos.content.diffs.pages import diff_page
from repos.git import diffs
from repos.refs.queries import branches
from repos.repositories.frame import render_in
from repos.repositories.models import Repository

MAX_COMPARED_COMMITS = 250
MAX_SUGGESTED_BRANCHES = 200


@repository_page
def compare(request: HttpRequest, repository: Repository, ends: str = "") -> HttpResponse:
    home, default = repository.get_absolute_url(), repository.default_branch
    if head := request.GET.get("head", "").strip():
        base = request.GET.get("base", "").strip() or default
        return redirect(f"{home}/compare/{quote(base)}...{quote(head)}")
    base, dots, head = ends.rstrip("/").rpartition("..." if "..." in ends else "..")
    context: dict[str, Any] = {"base": base or default, "head": head}
    context["branches"] = branches(repository)[:MAX_SUGGESTED_BRANCHES]
    if head:
        head, suffix = without_suffix(repository, head)
        if re.fullmatch("0{7,40}", base):  # As a new ref's webhook spells it.
            base = ""
        found = history.compare(repository, base or default, head)
        start = found.base.id if dots == ".." else found.merge_base
        if suffix == "patch":
            return as_text(diffs.as_patches(repository.git, found.base.id, found.head.id))
        if suffix == "diff":
            return as_text(diffs.as_diff(repository.git, start or found.fork_point, found.head.id))
        gained = history.listed(repository, found.gained, 0, MAX_COMPARED_COMMITS)
        context.update(
            comparison=found,
            commits=history.attributed(reversed(gained)),
            diff=start and diff_page(repository, start, found.head.id, Options.of(request.GET)),
            download=f"{home}/compare/{found.base.id}{dots or '...'}{found.head.id}",
        )
    return render_in(request, repository, "browse/compare.html", context)
