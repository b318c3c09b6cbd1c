"""Forge's choices for django-allauth."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.http import HttpRequest
from django.utils.http import url_has_allowed_host_and_scheme


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def is_safe_url(self, url: str) -> bool:
        """Allow only this site. allauth would follow ALLOWED_HOSTS, which allows every host."""
        return url_has_allowed_host_and_scheme(url, {self.request.get_host()})

    def add_message(self, *args: Any, **kwargs: Any) -> None:
        """The page's header already shows who is signed in."""
