"""Branch protection. GitHub lists rules by their patterns only in GraphQL."""

from typing import Any

from django.db.models import QuerySet

from repos.imports.baselines import Fields
from repos.imports.github.graphql import PAGE_INFO, next_cursor
from repos.imports.github.records import Record
from repos.imports.github.settings.parts import Left, Part
from repos.imports.github.settings.reading import MAX_PAGES, Unreadable
from repos.refs.models import Ruleset, Target
from repos.refs.protection.actions import (
    SETTINGS,
    change_rule,
    create_rule,
    delete_rule,
    settings_of,
)
from repos.refs.protection.cleaning import clean_protection_rule
from repos.refs.protection.queries import protection_rules_of

SWITCHES = {
    "blocksCreations": "blocks_creation",
    "lockBranch": "blocks_update",
    "requiresLinearHistory": "requires_linear_history",
    "requiresCommitSignatures": "requires_signatures",
    "requiresConversationResolution": "requires_resolution",
    "requiresApprovingReviews": "requires_pull",
}
OF_REVIEWS = {
    "dismissesStaleReviews": "dismisses_stale_approvals",
    "requiresCodeOwnerReviews": "requires_code_owners",
    "requireLastPushApproval": "requires_last_push_approval",
}
LACKED = {
    "restrictsPushes": "It does not restrict who pushes: use a ruleset's update rule for that.",
    "restrictsReviewDismissals": "It does not restrict who dismisses reviews.",
    "requiresDeployments": "It does not require deployments.",
    "lockAllowsFetchAndMerge": "The locked branch cannot be synced with its upstream.",
}
ALLOWANCES = {
    "bypassPullRequestAllowances": "Those who could skip the pull request no longer can.",
    "bypassForcePushAllowances": "Those who could force a push no longer can.",
}
RULES = f"""
viewerCanAdminister
branchProtectionRules(first: 100, after: $after) {{
  {PAGE_INFO}
  nodes {{
    pattern allowsDeletions allowsForcePushes isAdminEnforced requiredApprovingReviewCount
    requiresStatusChecks requiresStrictStatusChecks
    requiredStatusChecks {{ context app {{ id }} }}
    {" ".join([*SWITCHES, *OF_REVIEWS, *LACKED])}
    {" ".join(f"{name}(first: 1) {{ totalCount }}" for name in ALLOWANCES)}
  }}
}}
"""


def unpinned(check: str) -> str:
    return f"Anyone who may write can report the check {check}, which was pinned to one app."


class ProtectionRules(Part):
    """Each key is a target and a pattern, such as `branch release/*`."""

    noun = "protection rules"

    def listed(self) -> dict[str, Record]:
        try:  # Another Forge lists them as it stores them, with those for tags.
            rows = self.source.rows("protection_rules")
        except Unreadable:
            rows = self._from_graphql()
        return {f"{row.line('target') or 'branch'} {row.line('pattern')}": row for row in rows}

    def theirs(self, key: str, record: Record, gaps: list[str]) -> Fields:
        settings = (_from_forge if "target" in record.fields else _from_github)(record, gaps)
        target, _, pattern = key.partition(" ")
        if target not in (Target.BRANCH, Target.TAG):
            raise Left(f"Forge has no rules for a {target}.")
        rule = Ruleset(repository=self.repository, target=target, pattern=pattern, **settings)
        rule.pk = self._rows(key).values_list("pk", flat=True).first()
        clean_protection_rule(rule)
        if rule.pattern != pattern:
            raise Left(f"Here its pattern would mean {rule.pattern}.")
        return settings_of(rule)

    def ours(self, key: str) -> Fields | None:
        return settings_of(rule) if (rule := self._rows(key).first()) else None

    def write(self, key: str, fields: Fields) -> None:
        if rule := self._rows(key).first():
            change_rule(self.caller, rule, **fields)
        else:
            create_rule(self.caller, self.repository, **fields)

    def remove(self, key: str) -> None:
        delete_rule(self.caller, self._rows(key).get())

    def _rows(self, key: str) -> QuerySet[Ruleset]:
        target, _, pattern = key.partition(" ")
        return protection_rules_of(self.repository).filter(target=target, pattern=pattern)

    def _from_graphql(self) -> list[Record]:
        found: list[Record] = []
        after = None
        for _ in range(MAX_PAGES):
            answer = self.source.query(RULES, "$after: String", after=after)
            page = answer.child("branchProtectionRules")
            found += page.children("nodes")
            if not found and not answer.flag("viewerCanAdminister"):
                raise Unreadable("Give a token that administers the repository.")
            if not (after := next_cursor(page)):
                return found
        raise Unreadable(f"The source's list goes on past {MAX_PAGES} pages.")


def _from_forge(record: Record, gaps: list[str]) -> dict[str, Any]:
    gaps += map(unpinned, _texts(record, "pinned_checks"))
    switches = (name for name in SETTINGS if isinstance(getattr(Ruleset(), name), bool))
    return {name: record.flag(name) for name in switches} | {
        "required_approvals": record.number("required_approvals"),
        "required_checks": _texts(record, "required_checks"),
    }


def _from_github(record: Record, gaps: list[str]) -> dict[str, Any]:
    """GitHub keeps the details of a requirement that is switched off."""
    has_reviews, has_checks = map(record.flag, ("requiresApprovingReviews", "requiresStatusChecks"))
    checks = record.children("requiredStatusChecks") if has_checks else []
    allowances = [name for name in ALLOWANCES if record.child(name).number("totalCount")]
    gaps += [text for name, text in LACKED.items() if record.flag(name)]
    gaps += [ALLOWANCES[name] for name in allowances]
    gaps += [unpinned(check.line("context")) for check in checks if check.child("app")]
    is_open_to_force = (
        record.flag("allowsForcePushes") and "bypassForcePushAllowances" not in allowances
    )
    return {
        **{ours: record.flag(name) for name, ours in SWITCHES.items()},
        **{ours: has_reviews and record.flag(name) for name, ours in OF_REVIEWS.items()},
        "required_approvals": record.number("requiredApprovingReviewCount") if has_reviews else 0,
        "required_checks": [check.line("context") for check in checks],
        "requires_up_to_date": has_checks and record.flag("requiresStrictStatusChecks"),
        "blocks_force_push": not is_open_to_force,
        "blocks_deletion": not record.flag("allowsDeletions"),
        "allows_bypass": record.fields.get("isAdminEnforced") is False,
    }


def _texts(record: Record, field: str) -> list[str]:
    listed = record.fields.get(field)
    return [each for each in listed if isinstance(each, str)] if isinstance(listed, list) else []
