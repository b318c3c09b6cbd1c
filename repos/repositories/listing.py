"""A page of repositories, filtered and sorted as its address asks."""

from typing import Any

from django.core.paginator import Page
from django.db.models import OrderBy, Q, QuerySet
from django.db.models.functions import Coalesce, Lower
from django.http import HttpRequest

from forge.db.fetching import in_order
from forge.http.paging import page_of
from repos.repositories.models import Repository

PAGE_SIZE = 30
MAX_QUERY_LENGTH = 200

LAST_PUSH = Coalesce("pushed_at", "created_at")
# Each has a label and an order. The first is the usual one.
Sorts = dict[str, tuple[str, OrderBy | str]]
SORTS: Sorts = {
    "pushed": ("Last pushed", LAST_PUSH.desc()),
    "created": ("Newest", "-created_at"),
    "name": ("Name", Lower("name").asc()),
    "stars": ("Most stars", "-star_count"),
}
SORTS_OF_STARS: Sorts = {"starred": ("Last starred", "-starred_at"), **SORTS}


def listing(
    request: HttpRequest,
    repositories: QuerySet[Repository],
    size: int = PAGE_SIZE,
    sorts: Sorts = SORTS,
) -> dict[str, object]:
    """The context of repositories/filter.html and repositories/list.html."""
    query = request.GET.get("q", "").replace("\0", " ").strip()[:MAX_QUERY_LENGTH]
    for word in query.replace("/", " ").split():
        repositories = repositories.filter(
            Q(name__icontains=word)
            | Q(owner__login__icontains=word)
            | Q(description__icontains=word)
        )
    sort = asked if (asked := request.GET.get("sort", "")) in sorts else next(iter(sorts))
    ordered = repositories.order_by(sorts[sort][1], "-id")
    page: Page[Any] = page_of(request, ordered.values_list("pk", flat=True), size)
    page.object_list = in_order(repositories, page[:])
    return {
        "page": page,
        "query": query,
        "sort": sort,
        "sorts": [(key, label) for key, (label, _) in sorts.items()],
    }
