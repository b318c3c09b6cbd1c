"""A file as it is. The git pool serves this."""

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.utils.cache import get_conditional_response

from repos.browse.locations import Address
from repos.browse.views.base import repository_page
from repos.content.downloads import download
from repos.content.images import INERT, image_type
from repos.git.objects import reading
from repos.repositories.models import Repository


@repository_page
def raw(request: HttpRequest, repository: Repository, address: str) -> HttpResponseBase:
    parsed = Address.parse(repository, address)
    with reading(repository.git) as reader:
        location, _, entry = parsed.open(reader)
        if entry.is_folder or entry.is_submodule:
            return redirect(location.url("tree"))
        size = reader.size(entry.id)
    if unchanged := get_conditional_response(request, etag=f'"{entry.id}"'):
        return unchanged
    headers = {
        "Content-Type": image_type(location.name) or "text/plain; charset=utf-8",
        "Cache-Control": "private, no-cache",
        "ETag": f'"{entry.id}"',
        **INERT,
    }
    return download(request, repository, entry.id, size, headers)
