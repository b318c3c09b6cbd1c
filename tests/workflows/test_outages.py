"""What a runner logs when something else answers in the site's place."""

import asyncio
from base64 import b64encode

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from yarl import URL

from runner.site import Site, Unreachable


@pytest.mark.parametrize(("scheme", "status"), [("http", 200), ("https", 407)])
def test_the_log_names_the_cause_but_neither_the_credential_nor_the_proxys_password(
    scheme, status, caplog, monkeypatch
):
    async def page(request):
        return web.Response(status=status, text="Not now", content_type="text/html")

    async def call():
        async with RawTestServer(page) as proxy, aiohttp.ClientSession(trust_env=True) as session:
            monkeypatch.setenv(f"{scheme}_proxy", f"http://me:hunter2@127.0.0.1:{proxy.port}")
            monkeypatch.setenv("no_proxy", "")
            url = URL(f"{scheme}://127.0.0.1:{proxy.port}")
            await Site(session, url, "the-credential", attempts=3).call("GET", "wait")

    with pytest.raises(Unreachable) as raised:
        asyncio.run(call())

    [line] = (record.getMessage() for record in caplog.records if record.name == "runner.site")
    for secret in ("the-credential", "hunter2", b64encode(b"me:hunter2").decode()):
        assert secret not in f"{line} {raised.value}"
    assert f"goes on trying: {status}" in line
