"""Calls to the site. Each is sent again until the site answers, since it may be restarting."""

import asyncio
import itertools
import logging
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeVar

import aiohttp
from yarl import URL

from runner.errors import Refused

log = logging.getLogger(__name__)

T = TypeVar("T")

# A lease is 40 seconds, so a call that hangs is given up in time for another.
SILENCE_SECONDS = 15
LONG_SILENCE_SECONDS = 120
LONGEST_PAUSE_SECONDS = 3
TRY_AGAIN = (408, 429, 500, 502, 503, 504)


class Unreachable(Exception):
    pass


@dataclass(frozen=True)
class Site:
    session: aiohttp.ClientSession
    url: URL
    secret: str
    prefix: str = ""
    attempts: int | None = None  # None never gives up.

    def under(self, lease: object) -> Self:
        return replace(self, prefix=f"leases/{lease}")

    async def call(self, method: str, path: str = "", body: Any = None, **options: Any) -> Any:
        return await self.read(method, path, aiohttp.ClientResponse.json, body, **options)

    async def read(
        self,
        method: str,
        path: str,
        take: Callable[[aiohttp.ClientResponse], Awaitable[T]],
        body: Any = None,
        *,
        query: Any = None,
        is_slow: bool = False,
    ) -> T:
        """`body` is JSON, or the path of a file. `take` reads an answer of 200."""
        url = self.url / "api/runner" / "/".join(filter(None, [self.prefix, path]))
        silence = LONG_SILENCE_SECONDS if is_slow else SILENCE_SECONDS
        timeout = aiohttp.ClientTimeout(connect=SILENCE_SECONDS, sock_read=silence)
        for attempt in itertools.count(1):
            try:
                with ExitStack() as held:
                    is_file = isinstance(body, Path)
                    async with self.session.request(
                        method,
                        url,
                        params=query,
                        data=held.enter_context(body.open("rb")) if is_file else None,
                        json=None if is_file else body,
                        headers={"Authorization": f"Bearer {self.secret}"},
                        timeout=timeout,
                        allow_redirects=False,
                    ) as answer:
                        if answer.status != 200:
                            raise await _refusal(answer)
                        return await take(answer)
            except (aiohttp.ClientError, TimeoutError, Unreachable) as error:
                why = str(error) or "it does not answer"  # Its repr has the request's credentials.
                if attempt == self.attempts:
                    raise Unreachable(why) from None
                if attempt == 2:
                    log.warning("cannot reach %s, and goes on trying: %s", self.url, why)
            await asyncio.sleep(min(attempt / 4, LONGEST_PAUSE_SECONDS))
        raise AssertionError


async def _refusal(answer: aiohttp.ClientResponse) -> Exception:
    """While the site is down, a proxy in front of it may answer anything."""
    with suppress(aiohttp.ClientError, ValueError, LookupError, TypeError, AttributeError):
        if str((said := await answer.json())["status"]) == str(answer.status):
            message = said.get("errors", [said])[0]["message"]
            is_passing = answer.status in TRY_AGAIN
            return Unreachable(message) if is_passing else Refused(answer.status, message)
    return Unreachable(f"it answers {answer.status}, and not as a Forge would.")
