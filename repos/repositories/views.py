from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from forge.accounts.callers import caller_of
from forge.accounts.models import Owner
from forge.accounts.names import find_owner
from forge.accounts.organizations import manages
from forge.forms import errors_on
from repos.repositories.access import owners_open_to, readable_by, shared_with
from repos.repositories.actions import create_repository
from repos.repositories.forms import RepositoryForm
from repos.repositories.models import Repository

PAGE_SIZE = 30


def dashboard(request: HttpRequest) -> HttpResponse:
    caller = caller_of(request)
    repositories = shared_with(caller.user) if caller.user else readable_by(caller)
    return render(request, "repositories/dashboard.html", {"page": _page(request, repositories)})


def owner_page(request: HttpRequest, owner: str) -> HttpResponse:
    caller, found = caller_of(request), find_owner(owner)
    is_organization = found.kind == Owner.Kind.ORGANIZATION
    context = {
        "owner": found,
        "page": _page(request, readable_by(caller).filter(owner=found)),
        "can_administer": is_organization and caller.user and manages(caller.user, found.pk),
    }
    return render(request, "repositories/owner.html", context)


def new(request: HttpRequest) -> HttpResponse:
    user = caller_of(request).require()
    form = RepositoryForm(
        request.POST or None, owners=owners_open_to(user), initial={"owner": user.pk}
    )
    if form.is_valid():
        with errors_on(form):
            return redirect(create_repository(**form.cleaned_data, actor=user))
    return render(request, "repositories/new.html", {"form": form})


def _page(request: HttpRequest, repositories: QuerySet[Repository]) -> Page[Repository]:
    newest_first = repositories.order_by(Coalesce("pushed_at", "created_at").desc(), "-id")
    return Paginator(newest_first, PAGE_SIZE).get_page(request.GET.get("page"))
