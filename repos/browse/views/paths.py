"""The pages of folders and files."""

from contextlib import nullcontext
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from forge.runtime.memo import if_remembered
from repos.browse.about import about
from repos.browse.files import read_file
from repos.browse.folders import read_folder
from repos.browse.links import submodule_url, symlink_url
from repos.browse.locations import Address, Location
from repos.browse.views.base import repository_page
from repos.content import history
from repos.content.cache import by_id
from repos.content.linguist.attributes import language_stated
from repos.git.last_changes import ITSELF
from repos.git.log import Selection
from repos.git.names import TAGS
from repos.git.objects import Commit, Entry
from repos.refs.models import under
from repos.refs.queries import branches, current_ids, default_ref, default_tip
from repos.repositories.frame import render_in
from repos.repositories.models import Repository


@repository_page
def home(request: HttpRequest, repository: Repository) -> HttpResponse:
    branch = repository.default_branch
    for tip in current_ids(repository, [default_ref(repository)]).values():
        return _show(request, Address(repository, branch, tip, [], branch))
    return render_in(request, repository, "browse/empty.html", _ref_counts(repository))


@repository_page
def path_page(request: HttpRequest, repository: Repository, address: str) -> HttpResponse:
    parsed = Address.parse(repository, address)
    if "raw" in request.GET:
        return redirect(parsed.locate()[0].url("raw"))
    return _show(request, parsed)


@repository_page
def last_commits(request: HttpRequest, repository: Repository, address: str) -> HttpResponse:
    """The slow part of a folder's or a file's page, which follows the rest as a fragment."""
    location, commit, entry = Address.parse(repository, address).locate()
    location = location.at(request.GET.get("ref", location.ref))
    context = _with_commits(request, location, commit, entry)
    return render(request, "browse/listing.html", context | {"home": repository.get_absolute_url()})


def _show(request: HttpRequest, address: Address) -> HttpResponse:
    location, commit, entry = address.locate()
    context = _context(address, location, commit, "tree" if entry.is_folder else "blob")
    with nullcontext() if "commits" in request.GET else if_remembered():
        context.update(_with_commits(request, location, commit, entry))
    context["listing_url"] = location.at(commit.id).url("last-commits")
    if entry.is_submodule:
        context.update(submodule=entry, target_url=submodule_url(location, commit, entry))
    elif entry.is_folder:
        folder = read_folder(location, commit, entry.id, request.GET.get("page"))
        if "rows" not in context:
            context["rows"] = folder.rows({})
        context.update(page=folder.page, readme=folder.readme(), is_folder=True)
        if not location.path:
            context.update(_ref_counts(repository := address.repository))
            is_default = address.branch == repository.default_branch
            tip = commit.id if is_default else default_tip(repository)
            context["about"] = about(repository, tip, may_wait="about" in request.GET)
            if "latest" not in context:
                [context["latest"]] = history.attributed([commit], repository)
    else:
        language = language_stated(address.repository, commit.id, location.joined)
        file = read_file(location, entry, request.GET.get("encoding", ""), language)
        context["file"] = file
        if not entry.is_file and file.blob.text:
            context["target_url"] = symlink_url(location, commit, file.blob.text)
    return render_in(request, address.repository, "browse/path.html", context)


def _context(address: Address, location: Location, commit: Commit, view: str) -> dict[str, Any]:
    return {
        "location": location,
        "commit": commit,
        "branch": address.branch,
        "view": view,
        "permalink": location.at(commit.id).url(view),
    }


def _with_commits(
    request: HttpRequest, location: Location, commit: Commit, entry: Entry
) -> dict[str, Any]:
    repository, selection = location.repository, Selection(commit.id, path=location.joined)
    last: dict[bytes, Commit] = {}
    context: dict[str, Any] = {
        "location": location,
        "is_folder": entry.is_folder,
        "has_commits": True,
    }
    if entry.is_folder:
        folder = read_folder(location, commit, entry.id, request.GET.get("page"))
        last = folder.last_commits()
        context["rows"] = folder.rows(last)
    if not location.path:
        context["commit_count"] = history.counted(repository, selection)
        latest = [commit]
    elif ITSELF in last:
        latest = [last[ITSELF]]
    else:
        latest = history.listed(repository, selection, 0, 1)
    [context["latest"]] = history.attributed(latest or [commit], repository)
    return context


def _ref_counts(repository: Repository) -> dict[str, int]:
    return _counted(repository, repository.ref_version)


@by_id
def _counted(repository: Repository, ref_version: int) -> dict[str, int]:
    tags = repository.refs.filter(under(TAGS))
    return {"branch_count": branches(repository).count(), "tag_count": tags.count()}
