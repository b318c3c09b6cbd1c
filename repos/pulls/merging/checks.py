"""May this merge happen? It is asked on request, in VALIDATING, and at the commit point."""

from forge.accounts.callers import Caller
from repos.git.names import BRANCHES
from repos.pulls import requirements
from repos.pulls.access import can_write
from repos.pulls.merging.states import Blocked, HeadMoved
from repos.pulls.models import AutoMerge, Merge, PullRequest
from repos.pulls.queries import head_home, live_head
from repos.pulls.readiness import Readiness, blockers_of
from repos.pulls.requirements import Unmet
from repos.repositories.access import role_of
from repos.repositories.models import Role


def check(merge: Merge, readiness: Readiness) -> list[Unmet]:
    """Raise Blocked or HeadMoved, or return the rules that it bypasses. This starts no git."""
    pull = merge.pull
    heads = {live_head(pull) or merge.head_sha, pull.head_sha, readiness.evidence.head}
    if pull.is_open and heads != {merge.head_sha}:
        raise HeadMoved
    if pull.base_branch != merge.base_branch:
        raise Blocked(f"Its base has been changed to {pull.base_branch}. Look at it again.")
    if not can_write(merge.requester, pull.repository):
        raise Blocked(f"{merge.requester} no longer has write access to {pull.repository}.")
    if merge.is_automatic:
        waiting = AutoMerge.objects.filter(pull=pull).first()
        if (
            waiting is None
            or waiting.requester_id != merge.requester_id
            or why_to_cancel(waiting, pull)
        ):
            raise Blocked("The waiting merge has been cancelled.")
        if not requirements.checks_pass(pull):
            raise Blocked("Its checks no longer pass.")
    may_bypass = (
        merge.bypasses_rules and role_of(Caller(merge.requester), pull.repository) >= Role.ADMIN
    )
    blockers = blockers_of(pull, readiness)
    if standing := [each for each in blockers if not (may_bypass and each.allows_bypass)]:
        raise Blocked(" ".join(each.reason for each in standing))
    return blockers


def why_to_cancel(waiting: AutoMerge, pull: PullRequest) -> str | None:
    """The ref log says who has pushed, so this holds before any consumer has heard of it."""
    if not pull.is_open or pull.is_draft:
        return "it was made a draft" if pull.is_open else "it was closed"
    if pull.base_branch != waiting.base_branch:
        return "its base was changed"
    if not can_write(waiting.requester, pull.repository):
        return f"{waiting.requester} lost write access"
    if home := head_home(pull):
        since = home.ref_log.filter(
            name=BRANCHES + pull.head_branch, ref_version__gt=waiting.head_ref_version
        )
        if push := since.exclude(actor=waiting.requester).select_related("actor").first():
            return f"{push.actor} pushed to it"
    else:  # The log has gone with the fork, but a push that can still land has left a version.
        later = pull.versions.filter(created_at__gt=waiting.created_at)
        if version := later.exclude(pusher=waiting.requester).select_related("pusher").first():
            return f"{version.pusher} pushed to it"
    return None
