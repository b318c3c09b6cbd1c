"""The built-in gateway: route, count, stream."""

import re
from collections.abc import AsyncIterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote

import aiohttp
from aiohttp import web
from django.conf import settings
from multidict import CIMultiDict
from yarl import URL

from forge.admission.lane import Claimant
from forge.admission.lanes import lane
from forge.errors import Refusal, Unavailable
from forge.http.interfaces import Interface, interface_at, is_upload
from forge.http.refusals import refuse_path
from forge.runtime import sendfile
from forge.runtime.stalls import StallWatch
from forge.runtime.upstream import PoolDown

HOP_BY_HOP = {"connection", "expect", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"}
# gunicorn may answer "keep-alive" and then close, if 64 KiB of the body were left unread. Whoever's
# request took that connection next would fail, so one that carries a long body is used only once.
SHORT_BODY_BYTES = 32 << 10


class Route(NamedTuple):
    pool: str
    needs_web_slot: bool


def route_of(path: str, *, has_body: bool) -> Route:
    """deploy/nginx/forge/routes.conf says the same, and a test holds the two together."""
    # Only git's own routes and uploads read a body within a lane. Any other body needs a web slot.
    is_bounded = interface_at(path) is Interface.GIT or is_upload(path) or not has_body
    if is_bounded and re.fullmatch(settings.GIT_POOL_PATHS, path):
        return Route("git", needs_web_slot=False)
    # Monitoring must work when the site is full.
    is_exempt = is_bounded and interface_at(path) is Interface.MONITORING
    return Route("web", needs_web_slot=not is_exempt)


class Gateway:
    def __init__(
        self, web_pool: aiohttp.ClientSession, git_pool: aiohttp.ClientSession, stalls: StallWatch
    ) -> None:
        self.web_pool = web_pool
        self.git_pool = git_pool
        self.stalls = stalls

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        # Decoded as Django will decode it, so that both agree on what the request is for.
        path = unquote(request.rel_url.raw_path)
        try:
            return await self._route(request, path)
        except PoolDown:
            return _refuse(path, Unavailable("Forge is restarting. Try again shortly.", 1))
        except Refusal as error:
            return _refuse(path, error)

    async def _route(self, request: web.BaseRequest, path: str) -> web.StreamResponse:
        if not request.rel_url.raw_path.startswith("/"):
            raise Refusal("The request's path must start with a slash.")
        route = route_of(path, has_body=request.body_exists)
        if route.pool == "git":
            return await self._forward(request, self.git_pool)
        if path == "/readyz":
            await self._require_ready(self.git_pool)
        if not route.needs_web_slot:
            return await self._forward(request, self.web_pool)
        with lane("web").slot(Claimant(request.remote or "")):
            return await self._forward(request, self.web_pool)

    async def _require_ready(self, pool: aiohttp.ClientSession) -> None:
        async with pool.get("http://forge/readyz") as answer:
            if answer.status != 200:
                raise Unavailable(await answer.text())

    async def _forward(
        self, request: web.BaseRequest, pool: aiohttp.ClientSession
    ) -> web.StreamResponse:
        headers = _end_to_end(request.headers)
        hops = [*headers.getall("X-Forwarded-For", []), request.remote or ""]
        headers["X-Forwarded-For"] = ", ".join(hops)
        headers["X-Forwarded-Proto"] = request.scheme
        if request.body_exists and not 0 < (request.content_length or 0) <= SHORT_BODY_BYTES:
            headers["Connection"] = "close"
        async with pool.request(
            request.method,
            URL(f"http://forge{request.rel_url.raw_path_qs}", encoded=True),
            headers=headers,
            data=self._body_of(request) if request.body_exists else None,
            allow_redirects=False,
        ) as answer:
            response = web.StreamResponse(status=answer.status, headers=_end_to_end(answer.headers))
            response.headers["Server"] = "Forge"
            try:
                await _relay(request, answer, response)
            except (aiohttp.ClientError, OSError):
                # Break the connection, so that half an answer cannot pass for a whole one.
                if request.transport:
                    request.transport.abort()
            return response

    async def _body_of(self, request: web.BaseRequest) -> AsyncIterator[bytes]:
        if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
            request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        yield b""  # Sends the headers now, so that the pool can refuse on those alone.
        while not request.content.at_eof():
            with self.stalls.reading(request.protocol):
                chunk = await request.content.readany()
            yield chunk


async def _relay(
    request: web.BaseRequest, answer: aiohttp.ClientResponse, response: web.StreamResponse
) -> None:
    if sendfile.HEADER in response.headers:
        await answer.read()  # It is empty. This frees the pool's connection for another request.
        await sendfile.send_file(request, response)
    else:
        await response.prepare(request)
        async for chunk in answer.content.iter_any():
            await response.write(chunk)


def _end_to_end(headers: Mapping[str, str]) -> CIMultiDict[str]:
    return CIMultiDict(pair for pair in headers.items() if pair[0].lower() not in HOP_BY_HOP)


def _refuse(path: str, error: Refusal) -> web.Response:
    refusal = refuse_path(path, error)
    return web.Response(status=error.status, headers=dict(refusal.items()), body=refusal.content)
