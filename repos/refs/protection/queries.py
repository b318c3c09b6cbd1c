from collections.abc import Iterable

from django.db.models import QuerySet

from forge.errors import NotFound
from repos.git.names import BRANCHES
from repos.refs.models import ProtectionRule
from repos.repositories.models import Repository


def rules_of(repository: Repository) -> QuerySet[ProtectionRule]:
    return repository.protection_rules.order_by("target", "pattern")


def rule_in(repository: Repository, rule_id: int) -> ProtectionRule:
    if rule := repository.protection_rules.filter(pk=rule_id).first():
        return rule
    raise NotFound


def covering(rules: Iterable[ProtectionRule], ref_name: str) -> list[ProtectionRule]:
    return [rule for rule in rules if rule.covers(ref_name)]


def rules_for_branch(repository: Repository, branch: str) -> list[ProtectionRule]:
    """All of them hold together."""
    return covering(rules_of(repository), BRANCHES + branch)


def checks_required_by(rules: Iterable[ProtectionRule]) -> list[str]:
    return list({name.lower(): name for rule in rules for name in rule.required_checks}.values())
