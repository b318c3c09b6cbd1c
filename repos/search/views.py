import re
from collections.abc import Callable
from typing import TypeVar

from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from forge.admission.claimants import claimant_of
from forge.admission.lanes import admit
from forge.db.fetching import in_order
from forge.errors import Invalid
from forge.http.authentication import caller_of
from repos.content.highlighting import Budget
from repos.content.history import attributed
from repos.issues.models import Issue
from repos.issues.queries import for_listing
from repos.repositories.access import readable_by
from repos.repositories.qualifiers import SCOPES
from repos.search.code.excerpts import found_files
from repos.search.code.finding import PLACES, find_code
from repos.search.code.tables import tables_of
from repos.search.commits import find_commits, found_commits
from repos.search.hits import Hits, hits_of
from repos.search.issues import find_issues
from repos.search.repositories import find_repositories

PAGE_SIZE = 20
NAMING = re.compile(rf"(?i)(?<![^\s(])(?:{'|'.join(SCOPES)}):\S")
TABS = [
    ("code", "code"),
    ("issues", "circle-dot"),
    ("commits", "git-commit-horizontal"),
    ("repositories", "book-marked"),
]

K = TypeVar("K")
Context = dict[str, object]


@require_safe
def search(request: HttpRequest) -> HttpResponse:
    query = request.GET.get("q", "").strip()
    kind = request.GET.get("type", "").lower()
    if kind == "pullrequests":  # As in GitHub's addresses.
        kind, query = "issues", query and f"is:pr {query}"
    kind = kind if kind in KINDS else "code"
    if query and (sort := request.GET.get("sort")):  # As gh's --web sends it.
        query += f" sort:{sort}-{request.GET.get('order') or 'desc'}"
    within = request.GET.get("repo", "").strip()
    is_asked = bool(query)
    if within and not NAMING.search(query):
        query = f"repo:{within} {query}"
    context: Context = {"query": query.replace("\0", ""), "kind": kind, "tabs": TABS}
    try:
        context |= KINDS[kind](request, query) if is_asked else {}
    except Invalid as error:
        context["problem"] = error.message
    return render(request, "search/search.html", context)


def _code(request: HttpRequest, query: str) -> Context:
    with admit("browse", claimant_of(request)):
        found = find_code(caller_of(request), query, PLACES)
    page, budget = _page(request, found.hits), Budget()
    files = [(file, tables_of(file, budget)) for file in found_files(page, found.words)]
    return {"found": found, "hits": found.hits, "page": page, "rows": files}


def _issues(request: HttpRequest, query: str) -> Context:
    issues = find_issues(caller_of(request), query)
    with admit("browse", claimant_of(request)):
        hits = hits_of(issues)
    page = _page(request, hits)
    return {"hits": hits, "page": page, "rows": in_order(for_listing(Issue.objects.all()), page)}


def _commits(request: HttpRequest, query: str) -> Context:
    hits = find_commits(caller_of(request), query)
    found = found_commits(page := _page(request, hits))
    rows = zip((home for home, _ in found), attributed(each for _, each in found), strict=True)
    return {"hits": hits, "page": page, "rows": list(rows)}


def _repositories(request: HttpRequest, query: str) -> Context:
    with admit("browse", claimant_of(request)):
        hits = hits_of(find_repositories(caller_of(request), query))
    page = _page(request, hits)
    return {"hits": hits, "page": page, "rows": in_order(readable_by(caller_of(request)), page)}


def _page(request: HttpRequest, hits: Hits[K]) -> Page[K]:
    return Paginator(hits.ids, PAGE_SIZE).get_page(request.GET.get("page"))


KINDS: dict[str, Callable[[HttpRequest, str], Context]] = {
    "code": _code,
    "issues": _issues,
    "commits": _commits,
    "repositories": _repositories,
}
