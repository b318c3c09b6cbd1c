"""Forge's choices for django-allauth."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.http import HttpRequest
from django.utils.http import url_has_allowed_host_and_scheme

from forge.admission.rates import charge_sign_in


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def is_safe_url(self, url: str) -> bool:
        """Allow only this site. allauth would follow ALLOWED_HOSTS, which allows every host."""
        return url_has_allowed_host_and_scheme(url, {self.request.get_host()})

    def authenticate(self, request: HttpRequest, **credentials: str) -> Any:
        name = credentials.get("email") or credentials.get("username", "")
        charge_sign_in(request, name, failed=False)
        user = super().authenticate(request, **credentials)
        # Also for a right password: of many guesses at once, those past the limit reveal nothing.
        charge_sign_in(request, name, failed=user is None)
        return user

    def add_message(self, *args: Any, **kwargs: Any) -> None:
        """The page's header already shows who is signed in."""
