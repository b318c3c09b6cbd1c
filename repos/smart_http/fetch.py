"""Answers a fetch with what git's upload-pack says."""

import zlib
from collections.abc import Iterator

from django.http import HttpRequest

from forge.bodies import Body, format_size
from forge.database import release_connection
from forge.errors import Refusal, TooLarge
from repos.refs.files import sync_files
from repos.repositories.models import Repository

MAX_REQUEST_BYTES = 10 << 20
DEADLINE_SECONDS = 3600


def read_request(request: HttpRequest) -> bytes:
    content = Body(request).read(MAX_REQUEST_BYTES + 1)
    if "gzip" in request.headers.get("Content-Encoding", ""):
        try:
            content = zlib.decompressobj(31).decompress(content, MAX_REQUEST_BYTES + 1)
        except zlib.error:
            raise Refusal("the request is not valid gzip") from None
    if len(content) > MAX_REQUEST_BYTES:
        raise TooLarge(f"the request is over the limit of {format_size(MAX_REQUEST_BYTES)}")
    return content


def upload_pack(repository: Repository, version: int, request: bytes | None) -> Iterator[bytes]:
    """Yield the answer to a request, or the advertisement if there is none."""
    sync_files(repository)
    release_connection()
    git = repository.git.with_environment(GIT_PROTOCOL=f"version={version}")
    mode = ["--advertise-refs"] if request is None else []
    command = ("upload-pack", "--stateless-rpc", "--strict", *mode, str(git.path))
    with git.start(*command, deadline=DEADLINE_SECONDS) as child:
        child.feed(request or b"")
        yield from child.chunks()
