"""The built-in gateway. It routes each request to a pool and streams both ways."""

import asyncio
import re
import signal
import socket
import ssl
from collections.abc import AsyncIterator, Mapping
from urllib.parse import unquote

import aiohttp
from aiohttp import web
from django.conf import settings
from multidict import CIMultiDict
from yarl import URL

from forge.errors import Refusal, Unavailable
from forge.refusals import refuse_path
from forge.runtime.supervisor import DRAIN_SECONDS
from forge.runtime.upstream import PoolDown, connect_to_pool

HOP_BY_HOP = {"connection", "expect", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"}


class Gateway:
    def __init__(self, web_pool: aiohttp.ClientSession, git_pool: aiohttp.ClientSession) -> None:
        self.web_pool = web_pool
        self.git_pool = git_pool

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        # Decoded as Django will decode it, so that both agree on what the request is for.
        path = unquote(request.rel_url.raw_path)
        try:
            if not request.rel_url.raw_path.startswith("/"):
                raise Refusal("The request's path must start with a slash.")
            if path == "/readyz":
                await self._require_ready(self.git_pool)
            if re.fullmatch(settings.GIT_POOL_PATHS, path):
                return await self._forward(request, self.git_pool)
            return await self._forward(request, self.web_pool)
        except PoolDown:
            return _refuse(path, Unavailable("Forge is restarting. Try again shortly.", 1))
        except Refusal as error:
            return _refuse(path, error)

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
        async with pool.request(
            request.method,
            URL(f"http://forge{request.rel_url.raw_path_qs}", encoded=True),
            headers=headers,
            data=_body_of(request) if request.body_exists else None,
            allow_redirects=False,
        ) as answer:
            response = web.StreamResponse(status=answer.status, headers=_end_to_end(answer.headers))
            response.headers["Server"] = "Forge"
            try:
                await response.prepare(request)
                async for chunk in answer.content.iter_any():
                    await response.write(chunk)
            except (aiohttp.ClientError, ConnectionError):
                # Break the connection, so that half an answer cannot pass for a whole one.
                if request.transport:
                    request.transport.abort()
            return response


async def _body_of(request: web.BaseRequest) -> AsyncIterator[bytes]:
    if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
        request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    async for chunk in request.content.iter_any():
        yield chunk


def _end_to_end(headers: Mapping[str, str]) -> CIMultiDict[str]:
    return CIMultiDict(pair for pair in headers.items() if pair[0].lower() not in HOP_BY_HOP)


def _refuse(path: str, error: Refusal) -> web.Response:
    refusal = refuse_path(path, error)
    return web.Response(status=error.status, headers=dict(refusal.items()), body=refusal.content)


async def serve(
    listener: socket.socket, tls: ssl.SSLContext | None, *, web_socket: str, git_socket: str
) -> None:
    """Serve until SIGTERM, then finish the requests that have begun."""
    loop = asyncio.get_running_loop()
    stopping = asyncio.Event()
    loop.add_signal_handler(signal.SIGTERM, stopping.set)
    async with connect_to_pool(web_socket) as web_pool, connect_to_pool(git_socket) as git_pool:
        gateway, running = Gateway(web_pool, git_pool), set()

        async def handle(request: web.BaseRequest) -> web.StreamResponse:
            done = loop.create_future()
            running.add(done)
            try:
                response = await gateway.handle(request)
                if stopping.is_set():
                    response.force_close()
                return response
            finally:
                running.discard(done)
                done.set_result(None)

        server = web.Server(handle, access_log=None, auto_decompress=False)
        accepting = await loop.create_server(
            server, sock=listener, ssl=tls, backlog=socket.SOMAXCONN
        )
        await stopping.wait()
        accepting.close()
        # aiohttp's own shutdown stops reading request bodies, which would cut off an upload.
        while running:
            await asyncio.wait(running)
        server.pre_shutdown()
        await server.shutdown(DRAIN_SECONDS)
