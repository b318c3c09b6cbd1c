"""The addresses under which accounts without a verified one commit, as bots do.

One is NAME@noreply.invalid. Whoever is given a deleted account's name gets NAME+1@noreply.invalid,
and the next NAME+2, so that the commits of those before do not become theirs.
"""

from collections import Counter
from collections.abc import Collection, Iterable

from forge.accounts.models import FreedLogin, User
from forge.accounts.names import current_logins

PLACEHOLDER_DOMAIN = "noreply.invalid"


def is_placeholder(address: str) -> bool:
    return address.endswith(f"@{PLACEHOLDER_DOMAIN}")


def placeholder_for(login: str) -> str:
    return placeholders_for([login.lower()])[login.lower()]


def placeholders_for(logins: Collection[str]) -> dict[str, str]:
    """By each of these, which are in lower case."""
    freed = FreedLogin.objects.filter(digest__in=[*map(FreedLogin.digest_of, logins)])
    counts = Counter(freed.values_list("digest", flat=True))
    return {login: _spelt(login, counts[FreedLogin.digest_of(login)]) for login in logins}


def users_by_placeholder(addresses: Iterable[str]) -> dict[str, User]:
    """Take placeholders in lower case. That of a former name still leads to its account."""
    names = {each: each.partition("@")[0].partition("+")[0] for each in addresses}
    logins, valid = current_logins(names.values()), placeholders_for({*names.values()})
    users = User.objects.filter(login__lower__in=logins.values())
    by_login = {user.login.lower(): user for user in users}
    return {
        address: by_login[logins[name]]
        for address, name in names.items()
        if valid[name] == address and logins[name] in by_login
    }


def note_freed(logins: Iterable[str]) -> None:
    FreedLogin.objects.bulk_create(
        FreedLogin(digest=FreedLogin.digest_of(login)) for login in logins
    )


def _spelt(login: str, times_freed: int) -> str:
    suffix = f"+{times_freed}" if times_freed else ""
    return f"{login}{suffix}@{PLACEHOLDER_DOMAIN}"
