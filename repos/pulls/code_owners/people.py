"""From the names in CODEOWNERS to those whose review counts."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from allauth.account.models import EmailAddress
from django.db.models import Q, QuerySet

from forge.accounts.models import Membership, TeamMember, User
from forge.accounts.names import current_logins
from repos.pulls.models import PullRequest
from repos.refs.models import Ruleset
from repos.repositories.access import role_holders
from repos.repositories.models import Role


def possible_approvers(pull: PullRequest) -> QuerySet[User]:
    """Those who are active and have the write role now, but for its author."""
    writers = role_holders(pull.repository, Role.WRITE).values("pk")
    active = User.objects.filter(is_active=True).exclude(pk=pull.issue.author_id)
    return active.filter(Q(is_admin=True) | Q(pk__in=writers))


def stand_ins(pull: PullRequest, rule: Ruleset) -> QuerySet[User]:
    """Those who approve for code owners who cannot. They could change the rule in any case."""
    if rule.organization_id:
        in_charge = Membership.objects.filter(organization=rule.organization_id, is_owner=True)
        return User.objects.filter(Q(is_admin=True) | Q(pk__in=in_charge.values("user")))
    admins = role_holders(pull.repository, Role.ADMIN).values("pk")
    return User.objects.filter(Q(is_admin=True) | Q(pk__in=admins))


def is_only_author(pull: PullRequest, names: Collection[str]) -> bool:
    """Whether each is the author's own name or address. A team is not, whoever is in it."""
    author = pull.issue.author
    logins = current_logins(name[1:] for name in names if name[0] == "@" and "/" not in name)
    own = {f"@{name}" for name, login in logins.items() if login == author.login.lower()}
    addresses = EmailAddress.objects.filter(verified=True, user=author)
    return own.union(addresses.values_list("email", flat=True)).issuperset(names)


class People:
    """Maps the names in CODEOWNERS to possible approvers. A name with none is left out."""

    def __init__(self, pull: PullRequest, names: Collection[str]) -> None:
        self.user_ids: dict[str, set[int]] = defaultdict(set)
        self.team_ids: dict[str, int] = {}
        possible, owner = possible_approvers(pull), pull.repository.owner
        parts = [name[1:].partition("/") for name in names if name.startswith("@")]
        logins = current_logins(login for login, _, _ in parts)
        # The file may call a user or a team by a former name, and by the present one as well.
        spellings = defaultdict(list)
        for login, slash, slug in parts:
            spellings[logins[login.lower()] + slash + slug].append(f"@{login}{slash}{slug}")
        for login, key in possible.filter(login__lower__in=spellings).values_list("login", "pk"):
            for name in spellings[login.lower()]:
                self.user_ids[name].add(key)
        addresses = EmailAddress.objects.filter(
            verified=True, user__in=possible, email__in=[name for name in names if name[0] != "@"]
        )
        for email, key in addresses.values_list("email", "user"):
            self.user_ids[email].add(key)
        prefix = f"{owner.login.lower()}/"
        members = TeamMember.objects.filter(
            team__organization=owner.pk,
            team__slug__in=[
                name.removeprefix(prefix) for name in spellings if name.startswith(prefix)
            ],
            membership__user__in=possible,
        )
        for slug, team, key in members.values_list("team__slug", "team", "membership__user"):
            for name in spellings[prefix + slug]:
                self.user_ids[name].add(key)
                self.team_ids[name] = team

    def behind(self, names: Iterable[str]) -> set[int]:
        return {key for name in names for key in self.user_ids.get(name, ())}
