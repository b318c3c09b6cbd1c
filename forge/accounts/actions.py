"""Making users and organisations."""

from collections.abc import Iterator
from contextlib import contextmanager

from allauth.account.models import EmailAddress
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from forge.accounts.models import Membership, Organization, Owner, User
from forge.accounts.names import clean_login
from forge.errors import Invalid


def create_user(login: str, *, email: str, password: str, is_admin: bool = False) -> User:
    user = User(
        kind=Owner.Kind.USER, login=clean_login(login), email=_clean_email(email), is_admin=is_admin
    )
    user.set_password(_clean_password(password))
    with _claiming_name():
        user.save()
        EmailAddress.objects.create(user=user, email=user.email, primary=True, verified=True)
    return user


def create_organization(login: str, *, owner: User, name: str = "") -> Organization:
    login = clean_login(login)
    with _claiming_name():
        organization = Organization.objects.create(
            kind=Owner.Kind.ORGANIZATION, login=login, name=name
        )
        Membership.objects.create(organization=organization, user=owner, is_owner=True)
    return organization


def _clean_email(email: str) -> str:
    email = email.strip().lower()
    try:
        User._meta.get_field("email").clean(email, None)
    except ValidationError:
        raise Invalid("email", f"{email!r} is not an e-mail address.") from None
    if EmailAddress.objects.filter(email=email).exists():
        raise Invalid("email", f"Another account uses {email}.", "already_exists")
    return email


def _clean_password(password: str) -> str:
    try:
        validate_password(password)
    except ValidationError as error:
        raise Invalid("password", " ".join(error.messages)) from None
    return password


@contextmanager
def _claiming_name() -> Iterator[None]:
    try:
        with transaction.atomic():
            yield
    except IntegrityError:
        message = "Someone has just taken that name or e-mail address."
        raise Invalid("login", message, "already_exists") from None
