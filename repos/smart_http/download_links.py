"""The links to archives and raw files that the API hands out. Pages take no token, so these do.

A link names a token and one path, for a short while, so it ends with that token's access. Those
for git-lfs carry the same in a header, as its token is for the remote's host and not FORGE_URL's.
The SSH server shows the git pool such a header too, and gives git-lfs one.
"""

import re
from urllib.parse import unquote_to_bytes

from django.conf import settings
from django.core import signing
from django.http import HttpRequest, HttpResponseBase
from django.utils.encoding import repercent_broken_unicode

from forge.accounts.callers import Caller
from forge.accounts.models import Token
from forge.errors import Forbidden
from forge.http.authentication import authenticate_with
from forge.http.interfaces import Handler, Interface, interface_at
from forge.http.refusals import refuse_path

PARAMETER = "token"
LIFETIME_SECONDS = 300
LFS_SCHEME = "RemoteAuth "
LFS_LIFETIME_SECONDS = 3600  # The last of a batch waits for the others' transfers.
KEY_SCHEME = "KeyAuth "
OF_REPOSITORY = re.compile(r"/[^/]+/[^/]+/(info/lfs/)?")


def download_link(caller: Caller, path: str) -> str:
    as_read = repercent_broken_unicode(unquote_to_bytes(path)).decode()
    return f"{settings.FORGE_URL}{path}?{PARAMETER}={_grant(caller, as_read)}"


def lfs_authorization(caller: Caller, path: str) -> str:
    return LFS_SCHEME + _grant(caller, path)


def key_authorization(token_id: int, path: str) -> str:
    """For all of git's routes under a repository's path, or for all of git-lfs's under its own."""
    return KEY_SCHEME + _signer(path).sign(str(token_id))


class DownloadLinkMiddleware:
    """Names the caller before rates are counted, or a sign-in is asked for."""

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if offered := _offered(request):
            grant, path, lifetime = offered
            try:
                token_id = _signer(path).unsign(grant, max_age=lifetime)
            except signing.BadSignature:
                expired = Forbidden("This link has expired. Ask the API for another.")
                return refuse_path(request.path, expired)
            authenticate_with(request, _live_token(token_id))
        return self.get_response(request)


def is_link(request: HttpRequest) -> bool:
    return PARAMETER in request.GET


def is_by_key(request: HttpRequest) -> bool:
    return request.headers.get("Authorization", "").startswith(KEY_SCHEME)


def _grant(caller: Caller, path: str) -> str:
    return _signer(path).sign(str(caller.token.pk) if caller.token else "")


def _offered(request: HttpRequest) -> tuple[str, str, int] | None:
    """The request's grant, what it must be for, and how long one of its kind lasts."""
    if not re.fullmatch(settings.GIT_POOL_PATHS, request.path):
        return None
    interface, header = interface_at(request.path), request.headers.get("Authorization", "")
    if interface is Interface.PAGE and is_link(request):
        return request.GET[PARAMETER], request.path, LIFETIME_SECONDS
    if interface is Interface.GIT and header.startswith(LFS_SCHEME):
        return header.removeprefix(LFS_SCHEME), request.path, LFS_LIFETIME_SECONDS
    start = OF_REPOSITORY.match(request.path) if header.startswith(KEY_SCHEME) else None
    if interface is Interface.GIT and start:
        return header.removeprefix(KEY_SCHEME), start[0], LFS_LIFETIME_SECONDS
    return None


def _live_token(token_id: str) -> Token | None:
    tokens = Token.objects.select_related("user").filter(user__is_active=True)
    token = tokens.filter(pk=token_id).first() if token_id else None
    return None if token is None or token.is_expired else token


def _signer(path: str) -> signing.TimestampSigner:
    return signing.TimestampSigner(salt=f"forge.download {path}", sep=".")
