"""What the endpoints for issues share."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from http import HTTPStatus
from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.utils.encoding import escape_uri_path
from rest_framework.response import Response

from api.core.endpoint import Endpoint
from api.core.paging import window_of
from api.core.representations import JSON
from api.issues.representations import IssueWithRepository, comment_bodies, issue_bodies
from api.repositories.lists import chosen
from api.repositories.representations import RepositoryBody, repository_url
from forge.db.fetching import in_order
from repos.issues.access import Rights, Vacated, issue_in
from repos.issues.former_numbers import path_at, whereabouts
from repos.issues.models import Comment, Issue
from repos.issues.rendering import as_plain_text, render_texts
from repos.repositories.access import repository_for
from repos.repositories.models import Repository
from repos.repositories.queries import with_fork_counts

M = TypeVar("M", bound=Model)


class IssuesEndpoint(Endpoint):
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        """Lead to a transferred issue. After a 301, clients would turn a write into a GET."""
        try:
            return super().dispatch(request, *args, **kwargs)
        except Vacated as error:
            issue = whereabouts(self.caller, error.former)
        below = path_at(issue, request.path.partition("/repos/")[2].split("/", 2)[2])
        url = f"{repository_url(issue.repository)}/{escape_uri_path(below)}"
        url = f"{url}?{request.GET.urlencode()}".removesuffix("?")
        status = HTTPStatus.TEMPORARY_REDIRECT
        if request.method in ("GET", "HEAD"):
            status = HTTPStatus.MOVED_PERMANENTLY
        body = {"message": status.phrase, "url": url}
        return JsonResponse(body, status=status, headers={"Location": url})

    def rights_in(self, owner: str, name: str) -> Rights:
        return Rights(self.caller, repository_for(self.caller, owner, name))

    def issue_at(self, owner: str, name: str, number: int) -> tuple[Rights, Issue]:
        rights = self.rights_in(owner, name)
        return rights, issue_in(rights.repository, number)

    def sorted(self, rows: QuerySet[M], column: str, usual: str) -> QuerySet[M]:
        sign = chosen(self.request, "direction", {"asc": "", "desc": "-"}, usual)
        return rows.order_by(sign + column, sign + "pk")

    def page(self, rows: QuerySet[M], represent: Callable[[list[M]], list[JSON]]) -> Response:
        """The ids come first, so the rows before the page are skipped in an index alone."""
        window = window_of(self.request, rows.count())
        ids = list(rows.values_list("pk", flat=True)[window.rows])
        found = in_order(rows.model._default_manager.all(), ids)
        return Response(represent(found), headers=window.headers)

    def issues(self, issues: Sequence[Issue]) -> list[JSON]:
        bodies = issue_bodies(self.caller, issues)
        by_repository = defaultdict(list)
        for issue, body in zip(issues, bodies, strict=True):
            by_repository[issue.repository].append(body)
        for repository, theirs in by_repository.items():
            self._render(repository, theirs)
        return bodies

    def issues_with_repository(self, issues: Sequence[Issue]) -> list[JSON]:
        theirs = Repository.objects.filter(pk__in={issue.repository_id for issue in issues})
        shown = {
            repository.pk: RepositoryBody(repository, vars(repository)["fork_count"])
            for repository in with_fork_counts(self.caller, theirs)
        }
        return [
            IssueWithRepository(body, shown[issue.repository_id])
            for issue, body in zip(issues, self.issues(issues), strict=True)
        ]

    def comments(self, repository: Repository, comments: Sequence[Comment]) -> list[JSON]:
        bodies = comment_bodies(repository, comments)
        self._render(repository, bodies)
        return bodies

    def _render(self, repository: Repository, bodies: list[JSON]) -> None:
        """Add `body_html` and `body_text`, if the caller's media type asks for them."""
        forms = [form for form in ("html", "text") if self.wants(f"({form}|full)")]
        if not forms:
            return
        texts = render_texts(self.caller, repository, [body["body"] or "" for body in bodies])
        for body, text in zip(bodies, texts, strict=True):
            if "html" in forms:
                body["body_html"] = text
            if "text" in forms:
                body["body_text"] = as_plain_text(text)


def created(body: JSON) -> Response:
    return Response(body, status=201, headers={"Location": body["url"]})
