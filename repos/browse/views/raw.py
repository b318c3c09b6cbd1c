"""A file as it is. The git pool serves this."""

from contextlib import ExitStack, closing

from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import redirect
from django.utils.cache import get_conditional_response

from forge.admission.lanes import admit, claimant_of
from forge.background import Stream
from repos.browse.locations import Address
from repos.browse.views.base import repository_page
from repos.content.images import image_type
from repos.git.objects import reading, stream_blob
from repos.repositories.models import Repository

DOWNLOAD_DEADLINE_SECONDS = 6 * 3600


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
    held = ExitStack()
    held.enter_context(admit("transfer", claimant_of(request)))
    chunks = stream_blob(repository.git, entry.id, deadline=DOWNLOAD_DEADLINE_SECONDS)
    return StreamingHttpResponse(
        Stream(held, held.enter_context(closing(chunks))),
        content_type=image_type(location.name) or "text/plain; charset=utf-8",
        headers={
            "Content-Length": str(size),
            "Cache-Control": "private, no-cache",
            "ETag": f'"{entry.id}"',
            # An SVG image is a document too, and must not run as one of this site's pages.
            "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox",
        },
    )
