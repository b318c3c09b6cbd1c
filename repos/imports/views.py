from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from forge.http.authentication import caller_of
from forge.http.forms import Form, errors_on
from forge.http.paging import page_of
from repos.browse.views import paths
from repos.imports.actions import abandon_import, catch_up, map_authors, retry_import, start_import
from repos.imports.forms import AuthorsForm, CatchUpForm, CredentialsForm, ImportForm, RetryForm
from repos.imports.github.user_files import read_users
from repos.imports.github.users import check_users
from repos.imports.models import Import
from repos.imports.queries import (
    import_for,
    left_behind_by,
    secrets_of,
    stages_of,
    tallies_of,
    unfinished_imports,
)
from repos.repositories.access import StillImporting, owners_open_to


def new(request: HttpRequest) -> HttpResponse:
    caller = caller_of(request)
    user = caller.require()
    initial = {"owner": request.GET.get("owner", user.pk)}
    form = ImportForm(request.POST or None, owners=owners_open_to(user), initial=initial)
    if form.is_valid():
        values = dict(form.cleaned_data)
        mapping = values.pop("users").encode()
        with errors_on(form):
            users = check_users(caller, read_users(mapping)) if mapping else {}
            job = start_import(caller, **values, options={"users": users})
            return redirect(job.repository)
    if form.is_bound:
        form.forget_credentials()
    context = {"form": form, "page": page_of(request, unfinished_imports(user))}
    return render(request, "imports/new.html", context)


def home(request: HttpRequest, owner: str, name: str) -> HttpResponseBase:
    """Until its import has finished, a repository's address shows how that is going."""
    try:
        return paths.home(request, owner, name)
    except StillImporting:
        return progress(request, owner, name)


@require_safe
def progress(request: HttpRequest, owner: str, name: str) -> HttpResponse:
    return _show(request, import_for(caller_of(request), owner, name))


@require_POST
def retry(request: HttpRequest, owner: str, name: str) -> HttpResponse:
    job = import_for(caller_of(request), owner, name)
    form = RetryForm(request.POST, job)
    return _start(request, job, form, retry_import) or _show(request, job, form=form)


@require_POST
def run_again(request: HttpRequest, owner: str, name: str) -> HttpResponse:
    job, form = import_for(caller_of(request), owner, name), CatchUpForm(request.POST)
    return _start(request, job, form, catch_up) or _show(request, job, catch_up_form=form)


@require_POST
def authors(request: HttpRequest, owner: str, name: str) -> HttpResponse:
    caller = caller_of(request)
    job, form = import_for(caller, owner, name), AuthorsForm(request.POST)
    if form.is_valid():
        with errors_on(form):
            map_authors(caller, job, read_users(form.cleaned_data["users"].encode()))
            messages.success(request, "What those names wrote now belongs to their accounts.")
            return redirect(job)
    return _show(request, job, authors_form=form)


@require_POST
def abandon(request: HttpRequest, owner: str, name: str) -> HttpResponse:
    caller = caller_of(request)
    job = import_for(caller, owner, name)
    abandon_import(caller, job)
    if job.is_catching_up:
        return redirect(job)
    messages.success(request, f"The import of {job.repository} is abandoned, and its name is free.")
    return redirect("new_import")


def _start(
    request: HttpRequest, job: Import, form: CredentialsForm, action: Callable[..., Import]
) -> HttpResponse | None:
    """None if the form was refused."""
    if form.is_valid():
        with errors_on(form):
            action(caller_of(request), job, **form.cleaned_data)
            return redirect(job)
    form.forget_credentials()
    return None


def _show(request: HttpRequest, job: Import, **refused: Form) -> HttpResponse:
    context = {
        "job": job,
        "stages": stages_of(job),
        "tallies": tallies_of(job).exclude(theirs=0, ours=0),
        "secrets": secrets_of(job),
        "page": page_of(request, left_behind_by(job)),
        "mapped": sorted(job.options.get("users", {}).items()),
        "form": RetryForm(None, job),
        "catch_up_form": CatchUpForm(),
        "authors_form": AuthorsForm(),
    }
    return render(request, "imports/progress.html", context | refused)
