"""The links to archives and raw files that the API hands out. Pages take no token, so these do.

A link names a token and one path, for a short while, so it ends with that token's access.
"""

import re
from urllib.parse import unquote_to_bytes

from django.conf import settings
from django.core import signing
from django.http import HttpRequest, HttpResponseBase
from django.utils.encoding import repercent_broken_unicode

from forge.accounts.callers import Caller
from forge.accounts.models import Token
from forge.accounts.token_limits import as_limited
from forge.errors import Forbidden
from forge.interfaces import Handler, Interface, interface_at
from forge.refusals import refuse_path

PARAMETER = "token"
LIFETIME_SECONDS = 300


def download_link(caller: Caller, path: str) -> str:
    as_read = repercent_broken_unicode(unquote_to_bytes(path)).decode()
    grant = _signer(as_read).sign(str(caller.token.pk) if caller.token else "")
    return f"{settings.FORGE_URL}{path}?{PARAMETER}={grant}"


class DownloadLinkMiddleware:
    """Names the caller before rates are counted, or a sign-in is asked for."""

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        is_download = re.fullmatch(settings.GIT_POOL_PATHS, request.path)
        if is_download and interface_at(request.path) is Interface.PAGE and is_link(request):
            try:
                signer = _signer(request.path)
                token_id = signer.unsign(request.GET[PARAMETER], max_age=LIFETIME_SECONDS)
            except signing.BadSignature:
                expired = Forbidden("This link has expired. Ask the API for another.")
                return refuse_path(request.path, expired)
            request.META["forge.caller"] = _bearer(token_id)
        return self.get_response(request)


def is_link(request: HttpRequest) -> bool:
    return PARAMETER in request.GET


def _bearer(token_id: str) -> Caller:
    tokens = Token.objects.select_related("user").filter(user__is_active=True)
    token = tokens.filter(pk=token_id).first() if token_id else None
    if token is None or token.is_expired:
        return Caller()
    return Caller(as_limited(token.user) if token.repository_id else token.user, token)


def _signer(path: str) -> signing.TimestampSigner:
    return signing.TimestampSigner(salt=f"forge.download {path}", sep=".")
