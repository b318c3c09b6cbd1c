"""A file as it is. The git pool serves this."""

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.utils.cache import get_conditional_response

from forge.errors import NotFound
from repos.browse.locations import Address
from repos.browse.views.base import repository_page
from repos.content.downloads import download
from repos.content.images import INERT, image_type
from repos.git.objects import reading
from repos.git.pointers import pointer_at
from repos.lfs.queries import object_for
from repos.repositories.models import Repository
from repos.repositories.uploads import send_upload


@repository_page
def raw(request: HttpRequest, repository: Repository, address: str) -> HttpResponseBase:
    parsed = Address.parse(repository, address)
    with reading(repository.git) as reader:
        location, _, entry = parsed.open(reader)
        if entry.is_folder or entry.is_submodule:
            return redirect(location.url("tree"))
        size, pointer = reader.size(entry.id), pointer_at(reader, entry)
    etag = pointer.oid if pointer else entry.id
    if unchanged := get_conditional_response(request, etag=f'"{etag}"'):
        return unchanged
    headers = {
        "Content-Type": image_type(location.name) or "text/plain; charset=utf-8",
        "Cache-Control": "private, no-cache",
        **INERT,
    }
    if pointer is None:
        return download(request, repository, entry.id, size, {**headers, "ETag": f'"{etag}"'})
    if (stored := object_for(repository, pointer)) is None:
        raise NotFound(f"{location.name} is stored with Git LFS, but was never uploaded here.")
    return send_upload(request, stored.path, headers, etag=etag)
