"""This process's lanes, as `settings.LANES` declares them."""

from contextlib import AbstractContextManager

from django.conf import settings
from django.http import HttpRequest

from forge.accounts.callers import caller_of
from forge.admission.addresses import network_of
from forge.admission.lane import Claimant, Lane
from forge.database import release_connection

_lanes: dict[str, Lane] = {}


def lane(name: str) -> Lane:
    return _lanes.get(name) or _lanes.setdefault(name, Lane(name, **settings.LANES[name]))


def admit(name: str, claimant: Claimant) -> AbstractContextManager[None]:
    """Take a slot, holding no database connection while queued."""
    release_connection()
    return lane(name).slot(claimant)


def claimant_of(request: HttpRequest) -> Claimant:
    if user := caller_of(request).user:
        return Claimant(user.login, has_priority=user.has_priority)
    return Claimant(network_of(request), is_anonymous=True)
