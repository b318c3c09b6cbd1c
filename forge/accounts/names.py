"""The rules for the names of users and organisations, and for their other one-line texts."""

import re
from collections.abc import Iterable

from django.db.models import CharField, Expression, Model, Subquery, Value
from django.db.models.functions import Coalesce, Lower

from forge.accounts.models import DELETED_MARK, MAX_LOGIN_LENGTH, FormerLogin, FreedLogin, Owner
from forge.errors import Invalid, NotFound

LOGIN_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_-]*"
UNSTORABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")

# The first parts of the site's own addresses, and of GitHub's that it may come to share.
RESERVED = frozenset(
    {
        *("account", "accounts", "admin", "api", "assets", "attachments", "avatars", "dashboard"),
        *("explore", "ghost", "healthz", "invitations", "issues", "login", "logout", "metrics"),
        *("new", "notifications", "organizations", "orgs", "pulls", "readyz", "search"),
        *("settings", "setup", "signup", "static", "users"),
    }
)


def clean_login(login: str, taker: Owner | None = None, *, by_admin: bool = False) -> str:
    """Return a login that a new owner can take, or this one, who may have had it before.

    Old remotes, mentions and workflows still name a deleted account, so its names are held too.
    """
    login = login.strip()
    if not re.fullmatch(LOGIN_PATTERN, login):
        raise Invalid(
            "login",
            "A name starts with a letter from A to Z or a digit, and holds only those, hyphens "
            "and underscores.",
        )
    if len(login) > MAX_LOGIN_LENGTH:
        raise Invalid("login", f"A name holds at most {MAX_LOGIN_LENGTH} characters.")
    if login.lower() in RESERVED:
        raise Invalid("login", f"The name {login} is reserved for the site's own addresses.")
    holders = Owner.objects.filter(login__lower=current_login(login))
    if (holders.exclude(pk=taker.pk) if taker else holders).exists():
        raise Invalid("login", f"The name {login} is taken.", "already_exists")
    is_held = (
        not by_admin and FreedLogin.objects.filter(digest=FreedLogin.digest_of(login)).exists()
    )
    if is_held and not (taker and answers_to(taker, login)):
        message = f"The name {login} is held. Only an administrator of the site can give it out."
        raise Invalid("login", message, "already_exists")
    return login


def clean_line(model: type[Model], field: str, text: str) -> str:
    """Return the text as one line that fits this field."""
    text = " ".join(text.split())
    column = model._meta.get_field(field)
    if UNSTORABLE.search(text):
        raise Invalid(field, "This holds a control character. Remove it.")
    if isinstance(column, CharField) and column.max_length and len(text) > column.max_length:
        raise Invalid(field, f"This holds at most {column.max_length} characters.")
    return text


def current_login(name: str) -> Expression:
    """What to compare `login__lower` with, so that a former name finds its owner too."""
    name = "" if DELETED_MARK in name or UNSTORABLE.search(name) else name.lower()
    holder = FormerLogin.objects.filter(login=name).values_list(Lower("owner__login"))
    return Coalesce(Subquery(holder), Value(name), output_field=CharField())


def current_logins(names: Iterable[str]) -> dict[str, str]:
    """Map each name to its owner's present one, or else to itself. All are in lower case."""
    found = {name.lower(): name.lower() for name in names}
    former = FormerLogin.objects.filter(login__in=found)
    return found | dict(former.values_list("login", Lower("owner__login")))


def owners_named(names: Iterable[str]) -> dict[str, Owner]:
    """By each name in lower case, present or former, that has one."""
    wanted = {name.lower() for name in names if DELETED_MARK not in name}
    found = {each.login.lower(): each for each in Owner.objects.filter(login__lower__in=wanted)}
    former = FormerLogin.objects.filter(login__in=wanted - found.keys()).select_related("owner")
    return found | {each.login: each.owner for each in former}


def answers_to(owner: Owner, name: str) -> bool:
    """Whether this is its name, or was."""
    if (name := name.lower()) == owner.login.lower():
        return True
    return name.isprintable() and owner.former_logins.filter(login=name).exists()


def without_owner(owner: Owner, text: str) -> str:
    """Take NAME or OWNER/NAME, and return NAME in lower case. Another's prefix stays."""
    prefix, slash, name = text.lower().partition("/")
    return name if slash and answers_to(owner, prefix) else text.lower()


def find_owner(login: str) -> Owner:
    try:
        return Owner.objects.get(login__lower=current_login(login))
    except Owner.DoesNotExist:
        raise NotFound from None
