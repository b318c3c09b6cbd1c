from contextlib import ExitStack, closing

from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from forge.accounts.callers import caller_of
from forge.admission.lanes import admit, claimant_of
from forge.background import Stream
from forge.errors import NotFound
from repos.browse import files
from repos.browse.locations import Address
from repos.git.names import TAGS
from repos.git.objects import reading, stream_blob
from repos.refs.models import under
from repos.refs.queries import branches, current_ids, default_ref
from repos.repositories.access import repository_for, role_of
from repos.repositories.models import Repository, Role

REFS_IN_MENU = 50
DOWNLOAD_DEADLINE_SECONDS = 6 * 3600


@require_safe
def home(request: HttpRequest, owner: str, name: str) -> HttpResponse:
    repository = repository_for(caller_of(request), owner, name)
    if tip := current_ids(repository, [default_ref(repository)]).get(default_ref(repository)):
        return _show(request, Address(repository, repository.default_branch, tip, []))
    return render(request, "browse/empty.html", _frame(request, repository))


@require_safe
def path_page(request: HttpRequest, owner: str, name: str, address: str) -> HttpResponse:
    return _show(request, Address.parse(repository_for(caller_of(request), owner, name), address))


@require_safe
def raw(request: HttpRequest, owner: str, name: str, address: str) -> HttpResponseBase:
    repository = repository_for(caller_of(request), owner, name)
    parsed = Address.parse(repository, address)
    with reading(repository.git) as reader:
        location, _, entry = parsed.open(reader)
        if entry.is_folder or entry.is_submodule:
            return redirect(location.tree_url)
        size = files.size_of(reader, entry)
    held = ExitStack()
    held.enter_context(admit("transfer", claimant_of(request)))
    chunks = stream_blob(repository.git, entry.id, deadline=DOWNLOAD_DEADLINE_SECONDS)
    return StreamingHttpResponse(
        Stream(held, held.enter_context(closing(chunks))),
        content_type=files.image_type(location) or "text/plain; charset=utf-8",
        headers={
            "Content-Length": str(size),
            "Cache-Control": "private, no-cache",
            # An SVG image is a document too, and must not run as one of this site's pages.
            "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox",
        },
    )


def _show(request: HttpRequest, address: Address) -> HttpResponse:
    context = _frame(request, address.repository)
    with reading(address.repository.git) as reader:
        location, commit, entry = address.open(reader)
        context.update(location=location, commit=commit)
        if entry.is_submodule:
            raise NotFound(
                f"{location.name} is a submodule, whose files are in another repository."
            )
        if entry.is_folder:
            context["folder"] = files.read_folder(reader, location, entry.id)
        else:
            context["file"] = files.read_file(reader, location, entry)
    return render(request, "browse/path.html", context)


def _frame(request: HttpRequest, repository: Repository) -> dict[str, object]:
    role = role_of(caller_of(request), repository)
    tags = repository.refs.filter(under(TAGS)).order_by("-name")
    return {
        "repository": repository,
        "can_push": role >= Role.WRITE,
        "can_administer": role >= Role.ADMIN,
        "branches": list(branches(repository)[:REFS_IN_MENU]),
        "tags": list(tags[:REFS_IN_MENU]),
    }
