"""What a user or an organisation says of itself, and finding a user by what others know."""

import re

from allauth.account.models import EmailAddress
from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.db.models import CharField, Model, Q

from forge.accounts.models import Owner, User
from forge.errors import Invalid, NotFound

PROFILE_FIELDS = ("name", "bio", "location", "website")
UNSTORABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


def edit_profile(owner: Owner, **values: str) -> None:
    """Change those of the `PROFILE_FIELDS` that are given."""
    if "website" in values:
        values["website"] = _clean_website(values["website"])
    cleaned = {field: clean_line(Owner, field, value) for field, value in values.items()}
    for field, value in cleaned.items():
        setattr(owner, field, value)
    owner.save(update_fields=[*cleaned, "updated_at"])


def clean_line(model: type[Model], field: str, text: str) -> str:
    """Return the text as one line that fits this field."""
    text = " ".join(text.split())
    column = model._meta.get_field(field)
    if UNSTORABLE.search(text):
        raise Invalid(field, "This holds a control character. Remove it.")
    if isinstance(column, CharField) and column.max_length and len(text) > column.max_length:
        raise Invalid(field, f"This holds at most {column.max_length} characters.")
    return text


def find_user(login: str) -> User:
    try:
        return User.objects.get(login__lower=login.lower())
    except User.DoesNotExist:
        raise NotFound from None


def user_known_as(typed: str) -> User:
    """Find a user by a name or a verified e-mail address, as typed into a field named `user`."""
    key = typed.strip().lower().removeprefix("@")
    addresses = EmailAddress.objects.filter(email=key, verified=True)
    if user := User.objects.filter(
        Q(login__lower=key) | Q(pk__in=addresses.values("user"))
    ).first():
        return user
    raise Invalid("user", f"No user has the name or address {typed.strip()}.")


def _clean_website(url: str) -> str:
    url = url.strip()
    if not url:
        return ""
    url = url if "://" in url else f"https://{url}"
    try:
        URLValidator(schemes=["http", "https"])(url)
    except ValidationError:
        raise Invalid("website", "Give a web address, such as https://example.com.") from None
    return url
