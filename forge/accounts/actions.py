"""Making users and organisations."""

from collections.abc import Iterator
from contextlib import contextmanager

from allauth.account.models import EmailAddress
from django.contrib.auth.hashers import make_password
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from forge.accounts import audit
from forge.accounts.callers import Caller
from forge.accounts.models import Membership, Organization, Owner, User
from forge.accounts.names import clean_login
from forge.accounts.placeholders import is_placeholder, placeholder_for
from forge.errors import Invalid


def create_user(
    caller: Caller, login: str, *, email: str, password: str | None, is_admin: bool = False
) -> User:
    """Make an account whose address counts as verified."""
    user = new_user(login, email=email, password=password, by_admin=True)
    user.is_admin = is_admin
    with transaction.atomic():
        caller.renewed().require_administrator()
        save_new_user(user, is_verified=True)
        audit.record(
            "user.create", user, actor=caller.user, email=user.email, administrator=is_admin
        )
    return user


def new_user(login: str, *, email: str, password: str | None, by_admin: bool = False) -> User:
    """Check and hash, which is slow, before any transaction begins."""
    login = clean_login(login, by_admin=by_admin)
    user = User(kind=Owner.Kind.USER, login=login, email=free_email(email))
    user.password = make_password(None) if password is None else hashed_password(password, user)
    return user


def save_new_user(user: User, *, is_verified: bool) -> EmailAddress:
    address = EmailAddress(email=user.email, primary=is_verified, verified=is_verified)
    if not is_verified:  # `User.email` is unique, so it must not hold what is only claimed.
        user.email = placeholder_for(user.login)
    with _claiming_name():
        user.save()
        address.user = user
        address.save()
        if is_verified:
            drop_claims_to(address.email)
    return address


def create_organization(
    login: str,
    *,
    owner: User,
    name: str = "",
    base_permission: str = Organization.Permission.NONE,
    by_admin: bool = False,
) -> Organization:
    """Insert the rows. The action, which checks and audits, is `found_organization`."""
    login = clean_login(login, by_admin=by_admin)
    with _claiming_name():
        organization = Organization.objects.create(
            kind=Owner.Kind.ORGANIZATION,
            login=login,
            name=name,
            base_permission=Organization.Permission(base_permission).value,
        )
        Membership.objects.create(organization=organization, user=owner, is_owner=True)
    return organization


def clean_email(email: str) -> str:
    email = email.strip().lower()
    try:
        User._meta.get_field("email").clean(email, None)
    except ValidationError:
        raise Invalid("email", f"{email!r} is not an e-mail address.") from None
    if not email.isprintable() or is_placeholder(email):
        raise Invalid("email", f"{email!r} is not an address that can receive mail.")
    return email


def free_email(email: str) -> str:
    """Only a verified address is taken, so nobody can hold one that is not theirs."""
    email = clean_email(email)
    if user_with_email(email) or User.objects.filter(email=email).exists():
        raise Invalid("email", f"Another account uses {email}.", "already_exists")
    return email


def user_with_email(email: str) -> User | None:
    verified = EmailAddress.objects.filter(email=email, verified=True)
    return User.objects.filter(pk__in=verified.values("user")).first()


def drop_claims_to(email: str) -> None:
    EmailAddress.objects.filter(email=email, verified=False).delete()


def hashed_password(password: str, user: User) -> str:
    """Every password that is set passes through here, and so through the validators."""
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Invalid("password", " ".join(error.messages)) from None
    return make_password(password)


@contextmanager
def _claiming_name() -> Iterator[None]:
    try:
        with transaction.atomic():
            yield
    except IntegrityError:
        message = "Someone has just taken that name or e-mail address."
        raise Invalid("login", message, "already_exists") from None
