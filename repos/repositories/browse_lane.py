"""Every git process that a page or an API call starts passes through the browse lane."""

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase

from forge.admission.claimants import claimant_of
from forge.admission.lanes import admit
from forge.http.interfaces import Handler, Interface, interface_at
from repos.git.process import Gate, gated


class BrowseLaneMiddleware:
    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if interface_at(request.path) is Interface.GIT:
            return self.get_response(request)
        gate = Gate(
            lambda: admit("browse", claimant_of(request)),
            settings.FORGE_BROWSE_SECONDS,
            only_reads=request.method in ("GET", "HEAD"),
        )
        with gated(gate):
            return self.get_response(request)
