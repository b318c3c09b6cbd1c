"""What the rules that protect a base ask of a merge into it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import islice

from django.template.defaultfilters import capfirst, pluralize

from forge.accounts.models import User
from repos.checks.models import State
from repos.checks.queries import Checks, checks_on
from repos.git.names import BRANCHES
from repos.pulls.code_owners.claims import Claims, claims_on
from repos.pulls.code_owners.people import People, is_only_author, possible_approvers, stand_ins
from repos.pulls.models import Method, PullRequest, Review, ReviewState
from repos.pulls.reviews.queries import threads_of
from repos.pulls.reviews.verdicts import is_of, verdicts_of
from repos.pulls.stacks.comparing import PullComparison
from repos.refs.models import RefLogEntry, RequiredCheck, Ruleset
from repos.refs.protection.contents import Inspector
from repos.refs.protection.objections import Objection
from repos.refs.protection.queries import (
    all_rules,
    bearing_on,
    judging,
    queue_rule_among,
    rules_for_branch,
)

MAX_LISTED_PATHS = 10
CHECK_IN_WORDS: dict[str | None, str] = {None: "has not reported", State.PENDING: "is pending"}


@dataclass(frozen=True)
class Unmet:
    reason: str
    objection: Objection | None = None  # If it is a rule's, and so could be bypassed.

    @property
    def is_about_checks(self) -> bool:
        """Being up to date is a part of that rule."""
        return bool(self.objection and self.objection.rule_type == "required_status_checks")


@dataclass(frozen=True)
class Evidence:
    """What any rule could need from git, as a rule may be added before the commit point."""

    head: str
    is_behind: bool
    claims: Claims = field(default_factory=Claims)
    against_files: Sequence[Objection] = ()
    unverified: str | None = None  # A commit that is not known to have a verified signature.


@dataclass(frozen=True)
class Way:
    """How it would be merged."""

    method: str
    is_direct: bool = True  # And not by the merge queue.


def gather(pull: PullRequest, comparison: PullComparison) -> Evidence:
    """A fork's commits have not been pushed here, so their files are judged now."""
    repository, head = pull.repository, comparison.head.id
    rules, inspector = (
        judging(all_rules(repository)) if pull.is_open else [],
        Inspector(repository.git),
    )
    against_files = inspector.against_files(rules if pull.is_from_fork else [], [head])
    unverified: str | None = head
    if any(rule.requires_signatures for rule in bearing_on(rules, BRANCHES + pull.base_branch)):
        unverified = inspector.unverified(head, beyond=comparison.base.id)
    claims = claims_on(repository, comparison)
    return Evidence(head, comparison.behind > 0, claims, against_files, unverified)


def unmet(pull: PullRequest, evidence: Evidence, way: Way, rules: list[Ruleset]) -> list[Unmet]:
    """`rules` are those that cover its base. This reads only the database."""
    found = [*_RuleCheck(pull, evidence, rules).objections(way), *evidence.against_files]
    return [Unmet(f"{capfirst(str(each))}.", each) for each in found if each.ruleset.is_active]


def only_evaluated(pull: PullRequest, evidence: Evidence, way: Way) -> list[Objection]:
    """What would be unmet too, if every ruleset that is being evaluated were active."""
    rules = bearing_on(all_rules(pull.repository), BRANCHES + pull.base_branch)
    if all(rule.is_active for rule in rules):
        return []
    found = [*_RuleCheck(pull, evidence, rules).objections(way), *evidence.against_files]
    return [each for each in found if not each.ruleset.is_active]


def awaits_review(pull: PullRequest, evidence: Evidence, rules: list[Ruleset]) -> bool:
    """Whether it lacks the approval of a code owner, or of its last push."""
    case = _RuleCheck(pull, evidence, rules)
    return any(
        (rule.requires_code_owners and any(case.from_owners(rule)))
        or (rule.requires_last_push_approval and not case.is_last_push_approved)
        for rule in rules
    )


def is_stale(pull: PullRequest, review: Review) -> bool:
    """Whether it approves another head or base, and a rule dismisses such approvals."""
    if review.state != ReviewState.APPROVED or is_of(review, pull, pull.head_sha):
        return False
    return any(rule.dismisses_stale_approvals for rule in rules_of_base(pull))


def allows_update(pull: PullRequest) -> bool:
    """Whether its base may be merged into its head. If a rule asks for that, it always may."""
    return pull.repository.allow_update_branch or any(
        rule.requires_up_to_date for rule in rules_of_base(pull)
    )


def rules_of_base(pull: PullRequest) -> list[Ruleset]:
    return rules_for_branch(pull.repository, pull.base_branch)


def queue_rule_of(pull: PullRequest) -> Ruleset | None:
    return queue_rule_among(rules_of_base(pull))


def against_method(rule: Ruleset, method: str) -> Objection | None:
    if rule.merge_methods and method not in rule.merge_methods:
        demand = f"allows only {' or '.join(rule.merge_methods)} as the merge method"
        return Objection(rule, "pull_request", demand)
    if rule.requires_linear_history and method == Method.MERGE:
        demand = "requires a linear history, and so squash or rebase as the merge method"
        return Objection(rule, "required_linear_history", demand)
    return None


def check_in_words(check: RequiredCheck) -> str:
    reporter = check.reporter_id and User.objects.filter(pk=check.reporter_id).first()
    return f"{check.name} from {reporter}" if reporter else check.name


@dataclass
class _RuleCheck:
    """Reads each fact once, and only if a rule asks for it."""

    pull: PullRequest
    evidence: Evidence
    rules: list[Ruleset]

    def objections(self, way: Way) -> Iterator[Objection]:
        for rule in self.rules:
            if rule.blocks_update:
                yield Objection(rule, "update", f"forbids updating {self.pull.base_branch}")
            if rule.requires_queue and way.is_direct:
                yield Objection(rule, "merge_queue", "requires it to go through the merge queue")
            if objection := against_method(rule, way.method):
                yield objection
            # By any method, or the site's signature on a squash would vouch for what nobody has.
            if rule.requires_signatures and (commit := self.evidence.unverified):
                demand = f"requires verified signatures, and {commit[:7]} has none"
                yield Objection(rule, "required_signatures", demand)
            for lack in self._of_checks(rule, way):
                yield Objection(rule, "required_status_checks", f"requires {lack}")
            for lack in self._of_reviews(rule):
                yield Objection(rule, "pull_request", f"requires {lack}")

    def _of_checks(self, rule: Ruleset, way: Way) -> Iterator[str]:
        for check in rule.checks:
            if not self._checks.has_passed(*check):
                state = CHECK_IN_WORDS.get(self._checks.state_of(*check), "has failed")
                yield f"the check {check_in_words(check)} to pass, and it {state}"
        # The queue tests it on top of the base in any case.
        if rule.requires_up_to_date and self.evidence.is_behind and way.is_direct:
            yield f"the branch to be up to date with {self.pull.base_branch}"

    def _of_reviews(self, rule: Ruleset) -> Iterator[str]:
        if rule.requires_resolution and (count := self._unresolved):
            yield f"all conversations to be resolved, and {count} {pluralize(count, 'is,are')} not"
        if not rule.requires_pull:
            return
        for review in self._verdicts:
            if review.state == ReviewState.CHANGES_REQUESTED:
                yield f"{review.author}, who has requested changes, to approve"
        if len(self._approvers) < (count := rule.required_approvals):
            of = " of the latest commit" if self._dismisses_stale else ""
            yield f"{count} approval{pluralize(count)}{of}, and it has {len(self._approvers)}"
        if rule.requires_last_push_approval and not self.is_last_push_approved:
            yield f"an approval of the last push from someone other than {self._pushers[0]}"
        if rule.requires_code_owners:
            yield from islice(self.from_owners(rule), MAX_LISTED_PATHS)

    @cached_property
    def _dismisses_stale(self) -> bool:
        return any(rule.dismisses_stale_approvals for rule in self.rules)

    @cached_property
    def _checks(self) -> Checks:
        return checks_on(self.pull.repository, self.evidence.head)

    @cached_property
    def _unresolved(self) -> int:
        return threads_of(self.pull, None).filter(resolved_by=None).count()

    @cached_property
    def _verdicts(self) -> list[Review]:
        reviews = verdicts_of(self.pull)
        authors = possible_approvers(self.pull).filter(pk__in=[each.author_id for each in reviews])
        counted = set(authors.values_list("pk", flat=True))
        return [review for review in reviews if review.author_id in counted]

    @cached_property
    def _approvers(self) -> set[int]:
        return self._approving(only_head=self._dismisses_stale)

    def _approving(self, *, only_head: bool) -> set[int]:
        return {
            review.author_id
            for review in self._verdicts
            if review.state == ReviewState.APPROVED
            and (not only_head or is_of(review, self.pull, self.evidence.head))
        }

    @cached_property
    def is_last_push_approved(self) -> bool:
        return bool(self._approving(only_head=True) - {each.pk for each in self._pushers})

    @cached_property
    def _pushers(self) -> list[User]:
        """All who have moved the branch to this head. A first version names only its opener."""
        pull = self.pull
        pushes = RefLogEntry.objects.filter(
            repository=pull.head_repository_id or 0,
            name=BRANCHES + pull.head_branch,
            new_sha=self.evidence.head,
        )
        found = [push.actor for push in pushes.select_related("actor").order_by("-ref_version")]
        return found or [pull.versions.latest("number").pusher]

    @cached_property
    def _people(self) -> People:
        return People(self.pull, self.evidence.claims.names)

    def from_owners(self, rule: Ruleset) -> Iterator[str]:
        """A team's maintainer can take places and roles away, so that must ease nothing."""
        claims = self.evidence.claims
        if claims.problem:
            yield f"a review from code owners, but {claims.problem}"
            return
        has_stand_in = cache(
            lambda: stand_ins(self.pull, rule).filter(pk__in=self._approvers).exists()
        )
        for owners, path in claims.paths.items():
            if able := [name for name in owners if name in self._people.user_ids]:
                if self._approvers.isdisjoint(self._people.behind(able)):
                    yield f"an approval from a code owner of {path}: {' or '.join(able)}"
            elif is_only_author(self.pull, owners):
                if not self._approvers:
                    yield f"an approval from any writer, as its author alone owns {path}"
            elif not has_stand_in():
                repository = self.pull.repository
                who = (
                    f"an owner of {repository.owner}"
                    if rule.organization_id
                    else f"an admin of {repository}"
                )
                yield (
                    f"an approval from {who}, as no code owner of {path} can give one: "
                    f"{' or '.join(owners)} names no writer other than the author"
                )
