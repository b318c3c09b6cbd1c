"""Shimming a local action's manifest for the step that sends it, which has no parser for YAML."""

import asyncio

from aiohttp import web

from runner.errors import JobFailed
from runner.shims import shimmed_manifest


async def shim_manifest(request: web.Request) -> web.Response:
    try:
        return web.Response(body=await asyncio.to_thread(shimmed_manifest, await request.read()))
    except web.HTTPRequestEntityTooLarge:
        return web.Response(status=413, text="Its manifest is over 1 MiB.")
    except JobFailed as error:
        return web.Response(status=422, text=str(error))
