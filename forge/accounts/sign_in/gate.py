"""What a site can ask of everyone: to sign in, and to use two-factor."""

import re

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from forge.accounts.callers import caller_of
from forge.accounts.sign_in.two_factor import has_two_factor
from forge.errors import Forbidden, Unauthenticated
from forge.interfaces import Handler, Interface, interface_at
from forge.refusals import refuse

ENROLMENT = "/settings/two-factor"
ALWAYS_OPEN = (
    r"/(login|account)(/[a-z/-]+)?"
    r"|/(logout|signup|setup|notifications/unsubscribe|robots\.txt|favicon\.ico)"
)


class GateMiddleware:
    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        return _turn_away(request) or self.get_response(request)


def _turn_away(request: HttpRequest) -> HttpResponse | None:
    if not (settings.FORGE_REQUIRE_SIGN_IN or settings.FORGE_REQUIRE_TWO_FACTOR):
        return None
    if interface_at(request.path) is Interface.MONITORING or re.fullmatch(
        ALWAYS_OPEN, request.path
    ):
        return None
    caller = caller_of(request)
    if caller.user is None:
        is_open = not settings.FORGE_REQUIRE_SIGN_IN or request.path == "/invitations"
        return None if is_open else refuse(request, Unauthenticated())
    if not settings.FORGE_REQUIRE_TWO_FACTOR or caller.user.is_bot or has_two_factor(caller.user):
        return None
    if caller.token:
        message = (
            f"This site requires two-factor. The tokens of {caller.user} work again once it is "
            f"set up at {settings.FORGE_URL}{ENROLMENT}"
        )
        return refuse(request, Forbidden(message))
    if request.path == ENROLMENT:
        return None
    return redirect_to_login(request.get_full_path(), ENROLMENT)
