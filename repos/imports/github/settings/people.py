"""Who has a role: collaborators, teams and their members. People come only by the mapping."""

from collections.abc import Iterator

from forge.accounts.models import Organization, Team, User
from forge.accounts.organizations.teams import (
    add_to_team,
    create_team,
    edit_team,
    remove_from_team,
    set_maintainer,
)
from repos.imports import report
from repos.imports.baselines import Fields
from repos.imports.github.client import PER_PAGE, Unlisted
from repos.imports.github.records import Record
from repos.imports.github.settings.parts import EVERY_ONE, Left, Part, baselines_of
from repos.imports.github.settings.reading import Reader, Unreadable, segment
from repos.imports.models import Baseline
from repos.imports.steps import Run
from repos.repositories.access import teams_open_to
from repos.repositories.grants import set_collaborator, set_team_role
from repos.repositories.models import Role

ROLES = {"pull": Role.READ, "push": Role.WRITE} | {role.name.lower(): role for role in Role if role}
UNMAPPED = "The mapping gives this person no account here. Add them to it, and catch up."


class Collaborators(Part):
    noun = "collaborators"

    def listed(self) -> dict[str, Record]:
        rows = self.source.rows("collaborators", affiliation="direct")
        found = {row.line("login").lower(): row for row in rows}
        # Of several names for one account, that with the highest role counts.
        ranked = sorted(found, key=lambda name: (_highest(found[name]), name))
        self.name_of = {self.account_for(name): name for name in ranked}
        return found

    def theirs(self, key: str, record: Record, gaps: list[str]) -> Fields:
        if (user := self.account_for(key)) is None:
            raise Left(UNMAPPED)
        if self._is_in_charge(user):
            return {}
        if self.name_of.get(user, key) != key:
            raise Left(f"{user} has the role of {self.name_of[user]} instead.")
        return {"role": _role_in(record, "role_name", gaps)}

    def ours(self, key: str) -> Fields | None:
        if (user := self.account_for(key)) is None:
            return None
        if self._is_in_charge(user):
            return {"role": Role.ADMIN.value}
        return self.repository.collaborators.filter(user=user).values("role").first()

    def write(self, key: str, fields: Fields) -> None:
        if (user := self.account_for(key)) and not self._is_in_charge(user):
            set_collaborator(self.caller, self.repository, user, Role(fields["role"]))

    def remove(self, key: str) -> None:
        self.write(key, {"role": Role.NONE})

    def _is_in_charge(self, user: User) -> bool:
        """To lower the importer's own role would lock the import out."""
        return user.pk in (self.run.actor.pk, self.repository.owner_id)


class Teams(Part):
    noun = "teams"

    def listed(self) -> dict[str, Record]:
        self.run.job.learnt["teams"] = None
        rows = self.source.rows("teams") if self.source.about.raw("organization") else []
        self.records = {row.line("slug").lower(): row for row in rows}
        self.run.job.learnt["teams"] = {slug: row.key() for slug, row in self.records.items()}
        return self.records

    def theirs(self, key: str, record: Record, gaps: list[str]) -> Fields:
        if not Organization.objects.filter(pk=self.repository.owner_id).exists():
            raise Left(f"{self.repository.owner} is no organisation, and so has no teams.")
        team, parent = team_named(self, key), record.child("parent").line("slug")
        if parent and not (team and team.parent and team.parent.slug == parent):
            gaps.append(f"It is not put under {parent}, whose roles it would gain.")
        return {"role": _role_in(record, "permission", gaps)}

    def ours(self, key: str) -> Fields | None:
        return self.repository.team_grants.filter(team__slug=key).values("role").first()

    def write(self, key: str, fields: Fields) -> None:
        team = team_named(self, key) or self._create(key)
        set_team_role(self.caller, self.repository, team, Role(fields["role"]))

    def remove(self, key: str) -> None:
        """The team stays, as it may have other roles."""
        team = self.repository.team_grants.get(team__slug=key).team
        set_team_role(self.caller, self.repository, team, Role.NONE)

    def _create(self, slug: str) -> Team:
        record, owner = self.records[slug], Organization.objects.get(pk=self.repository.owner_id)
        name, description = record.line("name"), record.line("description")
        team = create_team(self.caller, owner, name=name, description=description[:255])
        if team.slug != slug:  # CODEOWNERS and mentions go by the slug.
            team.slug = edit_team(self.caller, team, name=slug).slug
        if team.slug != slug:
            raise Left(f"No team here can have the slug {slug}.")
        return team


class TeamMembers(Part):
    """Each key is TEAM/PERSON."""

    noun = "team members"

    def listed(self) -> dict[str, Record]:
        if (slugs := self.run.job.learnt.get("teams")) is None:
            raise Unreadable("Nor could their teams.")
        self.slugs, found = slugs, {}
        for slug in slugs:
            team = f"orgs/{segment(self.source.about.raw('organization'))}/teams/{segment(slug)}"
            for role in ("all", "maintainer"):
                address = self.source.client.address(
                    f"{team}/members", per_page=PER_PAGE, role=role
                )
                for row in self.source.rows_at(address):
                    found[f"{slug}/{row.line('login').lower()}"] = Record({"role": role})
        return found

    def theirs(self, key: str, record: Record, gaps: list[str]) -> Fields:
        team, _ = self._named(key)
        brought = Baseline.objects.filter(
            job__repository__owner=team.organization_id, kind=self.noun, key=key
        )
        if self.ours(key) is None and brought.exists():  # Perhaps with another repository.
            raise Left("They were taken out of the team here.")
        return {"is_maintainer": record.raw("role") == "maintainer"}

    def ours(self, key: str) -> Fields | None:
        try:
            team, user = self._named(key)
        except Left:
            return None
        rows = team.members.filter(membership__user=user, is_inherited=False)
        return rows.values("is_maintainer").first()

    def write(self, key: str, fields: Fields) -> None:
        """Nobody is brought into the organisation, which would open its other repositories."""
        team, user = self._named(key)
        add_to_team(self.caller, team, user)
        set_maintainer(self.caller, team, user, is_maintainer=fields["is_maintainer"])

    def remove(self, key: str) -> None:
        # Of a team that has only lost its role here, the source has said nothing.
        if key.rpartition("/")[0] in self.slugs:
            remove_from_team(self.caller, *self._named(key))

    def _named(self, key: str) -> tuple[Team, User]:
        slug, _, name = key.rpartition("/")
        is_brought = baselines_of(self.run, Teams.noun).filter(key=slug).exists()
        if not is_brought or (team := team_named(self, slug)) is None:
            raise Left("The team was not brought.")
        if (user := self.account_for(name)) is None:
            raise Left(UNMAPPED)
        return team, user


def list_invited(run: Run) -> Iterator[None]:
    """They have no role at the source yet, and so get none here."""
    kind, left = "invitations", {}
    try:
        for row in Reader(run).rows("invitations"):
            name = row.child("invitee").line("login") or f"Invitation {row.key()}"
            left[name] = f"They have not accepted the role {row.line('permissions')} yet."
    except Unreadable as refusal:
        # Another Forge gives a role at once, and has no such list.
        if not isinstance(refusal.__cause__, Unlisted):
            left[EVERY_ONE] = f"They could not be read. {refusal}"
    with run.checkpoint():
        report.forget(run, kind)
        for what, why in left.items():
            report.leave(run, kind, what, why)
    yield


def team_named(part: Part, slug: str) -> Team | None:
    return teams_open_to(part.caller, part.repository).filter(slug=slug.lower()).first()


def _highest(record: Record) -> Role:
    held = record.child("permissions")
    return max((role for name, role in ROLES.items() if held.flag(name)), default=Role.NONE)


def _role_in(record: Record, field: str, gaps: list[str]) -> int:
    name = record.line(field)
    if not (role := _highest(record) or ROLES.get(name)):
        raise Left(f"Forge has no role {name}.")
    if name and name not in ROLES:
        gaps.append(f"Forge has no custom roles, so {name} has become {role.name.lower()}.")
    return role.value
