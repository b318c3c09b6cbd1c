"""The gateway's client for a pool. aiohttp's defaults suit a browser, so most are turned off."""

import asyncio

import aiohttp
from aiohttp import ClientHandlerType, ClientRequest, ClientResponse

STARTING_POOL_WAIT_SECONDS = 5


class PoolDown(Exception):
    """The pool gave no answer. It may or may not have acted."""


def connect_to_pool(socket_path: str) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.UnixConnector(socket_path, limit=0),
        cookie_jar=aiohttp.DummyCookieJar(),  # A jar would send one user's cookies for the next.
        auto_decompress=False,
        timeout=aiohttp.ClientTimeout(total=None),
        skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
        max_field_size=1 << 16,
        middlewares=(_send_once,),
    )


async def _send_once(request: ClientRequest, send: ClientHandlerType) -> ClientResponse:
    """Wait for a pool that is starting, but never repeat a request that it may have received.

    aiohttp sends a GET, PUT or DELETE again if it sees the connection drop, so it must not see it.
    """
    loop = asyncio.get_running_loop()
    deadline = loop.time() + STARTING_POOL_WAIT_SECONDS
    while True:
        try:
            return await send(request)
        except aiohttp.ClientConnectorError as error:
            if loop.time() > deadline:
                raise PoolDown from error
            await asyncio.sleep(0.02)
        except aiohttp.ClientError as error:
            raise PoolDown from error
