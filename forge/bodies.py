"""Request bodies: chunked or compressed, bounded, and never silently short."""

import gzip
import zlib
from io import BytesIO
from types import SimpleNamespace
from typing import Any, cast

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from gunicorn.http.errors import ParseException

from forge.database import release_connection
from forge.errors import Refusal, TooLarge
from forge.interfaces import Handler, Interface, interface_at
from forge.refusals import refuse

CHUNK_BYTES = 1 << 16


class BrokenBody(Refusal):
    default_message = "The request's body ended early: the connection broke or stalled."


class Body:
    """Reads `wsgi.input`, since Django takes a chunked body for an empty one."""

    def __init__(self, request: HttpRequest) -> None:
        stream = request.META["wsgi.input"]
        # gunicorn's outer stream waits for a whole KiB, however little is asked of it.
        self._stream = getattr(stream, "reader", stream)
        chunked = "chunked" in request.headers.get("Transfer-Encoding", "").lower()
        self.remaining = None if chunked else int(request.META.get("CONTENT_LENGTH") or 0)
        self._inflated = None
        if "gzip" in request.headers.get("Content-Encoding", "").lower():
            as_sent = cast(Any, SimpleNamespace(read=self._read_as_sent))
            self._inflated = gzip.GzipFile(fileobj=as_sent, mode="rb")

    def read(self, size: int = CHUNK_BYTES) -> bytes:
        """Return `size` bytes, or fewer at the end of the body."""
        try:
            return self._inflated.read(size) if self._inflated else self._read_as_sent(size)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise Refusal("The request's body is not valid gzip.") from None

    def _read_as_sent(self, size: int) -> bytes:
        if self.remaining is not None:
            size = min(size, self.remaining)
        try:
            data: bytes = self._stream.read(size) if size else b""
        except (OSError, ParseException):
            raise BrokenBody from None
        if self.remaining is not None:
            self.remaining -= len(data)
            if len(data) < size:
                raise BrokenBody
        elif len(data) < size:
            self.remaining = 0
        return data

    def drain(self) -> None:
        while self._read_as_sent(CHUNK_BYTES):
            pass


def format_size(size: int) -> str:
    for unit, shift in (("GiB", 30), ("MiB", 20), ("KiB", 10)):
        if size >= 1 << shift:
            return f"{size / (1 << shift):.4g} {unit}"
    return f"{size} bytes"


class BodyMiddleware:
    """Reads a form or a JSON body whole before any view acts on it. Git's bodies stream."""

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if interface_at(request.path) is not Interface.GIT:
            try:
                content = _read_whole(Body(request))
            except Refusal as error:
                return refuse(request, error)
            request._stream = BytesIO(content)
            request.META["CONTENT_LENGTH"] = str(len(content))
        return self.get_response(request)


def _read_whole(body: Body) -> bytes:
    limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    if body.remaining != 0:
        release_connection()  # The client may be slow.
    if (body.remaining or 0) > limit or len(content := body.read(limit + 1)) > limit:
        raise TooLarge(f"The request's body is over the limit of {format_size(limit)}.")
    return content
