"""GitHub's services of artifacts and caches, which a job's actions find on loopback.

A file arrives in pieces and waits on the runner's disk. The site gets it whole.
"""

import base64
import hmac
import json
import secrets
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from runner.errors import Refused
from runner.services.artifacts import Artifacts
from runner.services.caches import Caches
from runner.services.manifests import shim_manifest
from runner.services.transfers import Transfers
from runner.site import Site


@asynccontextmanager
async def job_services(
    site: Site, spool: Path, assignment: dict[str, Any]
) -> AsyncIterator[dict[str, str]]:
    """Yield the variables by which actions find them."""
    token, listener = _runtime_token(assignment["id"]), socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    transfers = Transfers(site, spool, url, assignment["max_upload_bytes"])

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        """Other jobs on this machine can reach the port. A link carries a secret of its own."""
        offered = request.match_info.get("secret") or request.headers.get("Authorization", "")
        wanted = transfers.secret if "secret" in request.match_info else f"Bearer {token}"
        try:
            if not hmac.compare_digest(offered.encode(errors="replace"), wanted.encode()):
                raise Refused(401, "This is another job's service.")
            return await handler(request)
        except Refused as error:
            status, message = min(error.status, 499), str(error)  # Clients retry any 5xx.
        except (KeyError, ValueError, TypeError) as error:
            status, message = 400, f"The request cannot be read: {error!r}"
        return web.json_response({"msg": message, "message": message}, status=status)

    application = web.Application(middlewares=[guard])
    application.add_routes([*Artifacts(transfers).routes(), *Caches(transfers).routes()])
    application.router.add_post("/manifest", shim_manifest)
    server = web.AppRunner(application, access_log=None, shutdown_timeout=0.1)
    await server.setup()
    try:
        await web.SockSite(server, listener).start()
        urls = dict.fromkeys(
            ("ACTIONS_RUNTIME_URL", "ACTIONS_RESULTS_URL", "ACTIONS_CACHE_URL"), f"{url}/"
        )
        yield urls | {"ACTIONS_RUNTIME_TOKEN": token}
    finally:
        await server.cleanup()


def _runtime_token(job_id: int) -> str:
    """Clients read their ids from it, as from a JWT. Its last part is the secret."""
    parts = ({"alg": "none"}, {"scp": f"Actions.Results:run:{job_id}"})
    encoded = (base64.urlsafe_b64encode(json.dumps(each).encode()).decode() for each in parts)
    return ".".join([*(each.rstrip("=") for each in encoded), secrets.token_hex(20)])
