"""Lists of issues or of pull requests: a repository's, and someone's own."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Page, Paginator
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from forge.db.fetching import in_order
from forge.errors import Invalid
from forge.http.authentication import caller_of
from forge.query.time_limit import limited
from forge.query.tree import And, Node, Term, quoted
from repos.issues.access import Rights, readable_issues
from repos.issues.filters import IssueQuery
from repos.issues.labels import find_label
from repos.issues.milestones import with_counts
from repos.issues.models import Issue, State
from repos.issues.pins import pinned_in
from repos.issues.queries import for_listing
from repos.issues.rendering import render_texts
from repos.issues.views.base import show, with_rights
from repos.repositories.models import Repository

PAGE_SIZE = 25
MAX_IN_MENU = 100
YOURS = {"Opened by you": "author", "Assigned to you": "assignee", "Mentioning you": "mentions"}
SORTS = {
    "Newest": "created-desc",
    "Oldest": "created-asc",
    "Last updated": "updated-desc",
    "Most comments": "comments-desc",
}


@require_safe
@with_rights
def issues(request: HttpRequest, rights: Rights) -> HttpResponse:
    context = {"pinned": pinned_in(rights.repository)}
    return show(request, rights, "list", context | listing_in(request, rights, of_pulls=False))


def listing_in(request: HttpRequest, rights: Rights, *, of_pulls: bool) -> dict[str, Any]:
    repository = rights.repository
    open_count = repository.open_pull_count if of_pulls else repository.open_issue_count
    context = _listing(
        request, repository, repository.issues.all(), "is:open", of_pulls, open_count
    )
    terms = context.get("terms", [])
    names = {
        "label": [label.name for label in repository.labels.all()[:MAX_IN_MENU]],
        "milestone": [
            m.title
            for m in repository.milestones.filter(closed_at=None).order_by("key")[:MAX_IN_MENU]
        ],
    }
    context["menus"] = {
        qualifier.title(): [(name, _with(terms, qualifier, name)) for name in choices]
        for qualifier, choices in names.items()
        if choices
    } | context.get("menus", {})
    if rights.caller.user:
        yours = [(name, _with(terms, qualifier, "@me")) for name, qualifier in YOURS.items()]
        context["menus"] = {"Yours": yours, **context["menus"]}
    return context


@require_safe
def mine(request: HttpRequest, of_pulls: bool = False) -> HttpResponse:
    (caller := caller_of(request)).require()
    context = _listing(request, None, readable_issues(caller), "is:open involves:@me", of_pulls)
    return render(request, "issues/mine.html", {**context, "show_repository": True})


@require_safe
@with_rights
def with_label(request: HttpRequest, rights: Rights, label: str) -> HttpResponse:
    term = f"label:{quoted(find_label(rights.repository, label).name)}"
    query = urlencode({"q": f"is:open {term}"})
    page = "pulls" if request.GET.get("of") == "pulls" else "issues"
    return redirect(f"{rights.repository.get_absolute_url()}/{page}?{query}")


@require_safe
@with_rights
def in_milestone(request: HttpRequest, rights: Rights, number: int) -> HttpResponse:
    repository = rights.repository
    milestone = get_object_or_404(with_counts(repository.milestones.all()), number=number)
    [description] = render_texts(rights.caller, repository, [milestone.description])
    usual = "is:open" if vars(milestone)["open_count"] else "is:closed"
    listing = _listing(request, repository, milestone.issues.all(), usual, of_pulls=None)
    context = {**listing, "milestone": milestone, "description": description}
    return show(request, rights, "milestone", context)


def _listing(
    request: HttpRequest,
    repository: Repository | None,
    rows: QuerySet[Issue],
    usual: str,
    of_pulls: bool | None,
    open_count: int | None = None,
) -> dict[str, Any]:
    """`open_count` is how many of the rows are open, if that is known without counting.

    With None for `of_pulls`, the list has both kinds.
    """
    caller, query = caller_of(request), request.GET.get("q", usual)
    if of_pulls is not None:
        rows = rows.filter(is_pull=of_pulls)
    common = {"query": query, "of_pulls": of_pulls, "noun": "pull request" if of_pulls else "issue"}
    try:
        asked = IssueQuery(caller, query, repository=repository)
        return {
            **common,
            "is_usual": query == usual,
            **_results(request, asked, rows, open_count, has_pulls=of_pulls is not False),
        }
    except Invalid as error:
        return {**common, "problem": error.message}


def _results(
    request: HttpRequest,
    asked: IssueQuery,
    rows: QuerySet[Issue],
    open_count: int | None,
    *,
    has_pulls: bool,
) -> dict[str, Any]:
    parts = asked.root.parts
    states = {part: state for part in parts if (state := _state_in(part))}
    rest, wanted = [part for part in parts if part not in states], set(states.values())
    is_narrowed = any(_qualifier_of(part) != "sort" for part in rest)
    found = rows.filter(asked.condition(And(tuple(rest)))).order_by(*asked.order())
    number = request.GET.get("page")
    with limited() if is_narrowed else nullcontext():
        if asked.words:
            counts, page = _searched(found, wanted, number, has_pulls=has_pulls)
        else:
            listed = for_listing(found.defer("body"), has_pulls=has_pulls)
            counts, page = _filtered(listed, wanted, number, None if is_narrowed else open_count)
    return {
        "terms": parts,
        "page": page,
        "tabs": [
            (state, counts.get(state, 0), _url([Term("is", (state,)), *rest]), state in wanted)
            for state in State.values
        ],
        "menus": {"Sort": [(name, _with(parts, "sort", way)) for name, way in SORTS.items()]},
    }


def _filtered(
    found: QuerySet[Issue], wanted: set[str], number: str | None, open_count: int | None
) -> tuple[Mapping[str, int], Page[Any]]:
    """Return how many there are in each state, and a page of those in the wanted one."""
    if open_count is None:
        counts = dict(found.order_by().values_list("state").annotate(Count("pk")))
    else:
        counts = {"open": open_count, "closed": found.filter(state=State.CLOSED).count()}
    paginator = Paginator(found.filter(*(Q(state=state) for state in wanted)), PAGE_SIZE)
    # The counts of the two tabs already say how many there are.
    vars(paginator)["count"] = sum(n for state, n in counts.items() if wanted <= {state})
    page = paginator.get_page(number)
    page.object_list = list(page)
    return counts, page


def _searched(
    found: QuerySet[Issue], wanted: set[str], number: str | None, *, has_pulls: bool
) -> tuple[Mapping[str, int], Page[Any]]:
    """As `_filtered`. Looking for words is most of the cost, so it is done once for both."""
    states = dict(found.values_list("pk", "state"))
    counts = Counter(states.values())
    shown = {state for state in counts if wanted <= {state}}
    ids = [pk for pk, state in states.items() if state in shown]
    page: Page[Any] = Paginator(ids, PAGE_SIZE).get_page(number)
    # By id alone: given the repository too, SQLite would go through all of its issues.
    issues = for_listing(Issue.objects.defer("body"), has_pulls=has_pulls)
    page.object_list = in_order(issues, page[:])
    return counts, page


def _qualifier_of(part: Node) -> str:
    return part.qualifier if isinstance(part, Term) else ""


def _state_in(part: Node) -> str | None:
    if isinstance(part, Term) and part.qualifier in ("is", "state"):
        return part.text.lower() if part.text.lower() in State.values else None
    return None


def _with(parts: Sequence[Node], qualifier: str, value: str) -> str:
    """A further label narrows the list. Any other filter replaces one of its kind."""
    new = Term(qualifier, (value,))
    kept = [
        p for p in parts if p != new and (_qualifier_of(p) != qualifier or qualifier == "label")
    ]
    return _url([*kept, new])


def _url(parts: Sequence[Node]) -> str:
    return "?" + urlencode({"q": str(And(tuple(parts)))})
