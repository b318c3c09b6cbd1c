"""Who is asking. Pages know a caller by the session's cookie; everything else only by a token."""

import base64
from dataclasses import dataclass

from django.conf import settings
from django.http import HttpRequest

from forge.accounts.models import Scope, Token, User
from forge.accounts.tokens import SECRET_PATTERN, use_token
from forge.errors import BadCredentials, Forbidden, Unauthenticated
from forge.interfaces import takes_a_session

SCOPES_THAT_GRANT = {
    Scope.READ: {Scope.READ, Scope.WRITE, Scope.ADMIN},
    Scope.STATUS: {Scope.STATUS, Scope.WRITE, Scope.ADMIN},
    Scope.WRITE: {Scope.WRITE, Scope.ADMIN},
    Scope.ADMIN: {Scope.ADMIN},
}


@dataclass(frozen=True)
class Caller:
    user: User | None = None
    token: Token | None = None

    @property
    def only_repository(self) -> int | None:
        return self.token.repository_id if self.token else None

    def has_scope(self, scope: Scope, repository_id: int | None = None) -> bool:
        """A token that is limited to one repository has no scope anywhere else."""
        if self.only_repository not in (None, repository_id):
            return False
        return self.token is None or not SCOPES_THAT_GRANT[scope].isdisjoint(self.token.scopes)

    def require(self, scope: Scope | None = None, repository_id: int | None = None) -> User:
        if self.user is None:
            raise Unauthenticated
        if scope and self.only_repository not in (None, repository_id):
            raise Forbidden("This token is limited to one repository.")
        if scope and not self.has_scope(scope, repository_id):
            raise Forbidden(f"This token lacks the {scope.value} scope.")
        return self.user

    def require_administrator(self) -> User:
        if not self.require().is_admin:
            raise Forbidden("Only an administrator of the site may do this.")
        return self.require(Scope.ADMIN)


def caller_of(request: HttpRequest) -> Caller:
    if "forge.caller" not in request.META:
        request.META["forge.caller"] = _identify(request)
    caller: Caller = request.META["forge.caller"]
    return caller


def _identify(request: HttpRequest) -> Caller:
    if takes_a_session(request.path):
        return Caller(request.user if isinstance(request.user, User) else None)
    offered = _offered_secrets(request.headers.get("Authorization", ""))
    if not offered:
        return Caller()
    token = use_token(offered[0])
    return Caller(token.user, token)


def _offered_secrets(header: str) -> list[str]:
    scheme, _, value = header.strip().partition(" ")
    if scheme.lower() != "basic":
        return [value.strip()] if scheme else []
    try:
        name, _, password = base64.b64decode(value).decode(errors="replace").partition(":")
    except ValueError:
        raise BadCredentials from None
    # Some tools put the token in the user name.
    parts = (password.strip(), name.strip())
    tokens = [part for part in parts if SECRET_PATTERN.fullmatch(part)]
    if password and not tokens:
        raise BadCredentials(
            "Git and the API take a token, not a password. "
            f"Make one at {settings.FORGE_URL}/settings/tokens"
        )
    return tokens
