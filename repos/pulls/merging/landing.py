"""The steps up to the commit point, which is one transaction."""

from django.db import transaction

from forge.db.connections import release_connection
from forge.outbox.models import Event
from repos.content.commits import identity_of
from repos.git import merges
from repos.git.names import BRANCHES
from repos.git.scratch import ScratchArea, scratch_area
from repos.git.writing import turn_to_commit
from repos.keys.site import sign_as_site
from repos.lfs.copying import copy_lfs_objects
from repos.lfs.locks import lock_against_merge
from repos.pulls import requirements
from repos.pulls.locks import lock_pull
from repos.pulls.merge_refs import stored_tree
from repos.pulls.merging.merged import follow_lowers, mark_merged, notice_if_merged_by_hand
from repos.pulls.merging.messages import message_of
from repos.pulls.merging.states import Blocked, move
from repos.pulls.merging.validation import check_merge, requester_of
from repos.pulls.models import Merge, MergeState, Method, PullRequest, QueueEntry
from repos.pulls.queries import head_home, tip_of
from repos.pulls.readiness import Readiness, comparison_of, readiness_of
from repos.pulls.requirements import Way
from repos.pulls.stacks.comparing import PullComparison
from repos.pulls.stacks.lowers import open_lowers
from repos.refs.errors import RefRefused
from repos.refs.models import Via
from repos.refs.protection.insights import note_passed
from repos.refs.queries import current_ids
from repos.refs.updates import Update
from repos.refs.writing import RefWriter, writing_refs


def validate(merge: Merge) -> None:
    pull = merge.pull
    if pull.is_open and not comparison_of(pull).ahead:
        notice_if_merged_by_hand(pull)
    if pull.merged_at and pull.head_sha == merge.head_sha:
        return move(merge, MergeState.NOTIFYING, commit_id=pull.merge_commit)
    check_merge(merge, readiness_of(pull))
    return move(merge, MergeState.MERGING)


def land(merge: Merge) -> None:
    """Merges take turns here, so only a push can move the base under one."""
    pull, repository = merge.pull, merge.pull.repository
    caller = requester_of(merge, pull)
    with writing_refs(caller, repository, Via.MERGE) as writer, turn_to_commit(repository.git):
        below = tips_below(pull)
        follow_lowers(pull)  # A push may have rewritten or merged the one that it is stacked on.
        readiness = readiness_of(pull)
        if not readiness.comparison.ahead:
            return move(merge, MergeState.VALIDATING)
        check_merge(merge, readiness)
        commit, size = build(merge, readiness.comparison, stored_tree(pull, readiness))
        check_locks(merge, readiness.base, commit)
        return commit_point(merge, writer, readiness, below, commit, size)


def build(
    asked: Merge | QueueEntry, found: PullComparison, tree: str | None = None
) -> tuple[str, int]:
    """Make the commit that would land, durably. Return it, and the size of what is new.

    `tree` is what merging its two ends gives, if the repository has that already.
    """
    take_lfs_objects(asked, found.base.id)
    with scratch_area(asked.pull.repository.git, sign=sign_as_site) as scratch:
        commit = _commit_for(scratch, asked, found, tree)
        return commit, scratch.keep(commit, beyond=[found.base.id, asked.head_sha])


def take_lfs_objects(asked: Merge | QueueEntry, base: str) -> None:
    """A fork may have uploaded some after its last push."""
    if home := head_home(asked.pull):
        copy_lfs_objects(home, asked.pull.repository, asked.head_sha, beyond=[base])


def check_locks(asked: Merge | QueueEntry, base: str, commit: str) -> None:
    """Raise Blocked for an LFS lock, unless whoever holds it has opened this or is merging it."""
    pull = asked.pull
    spared = {asked.requester_id, pull.issue.author_id}
    if reason := lock_against_merge(pull.repository, base, commit, spared=spared):
        raise Blocked(reason)


@transaction.atomic
def commit_point(
    merge: Merge,
    writer: RefWriter,
    readiness: Readiness,
    below: dict[str, str],
    commit: str,
    size: int,
) -> None:
    """The branch, the pull request, its stack, the event and the saga change here, or none does."""
    lock_pull(pull := merge.pull)
    is_on_base = tip_of(pull.repository, merge.base_branch) == readiness.base
    if pull.merged_at or not is_on_base or tips_below(pull) != below:
        return move(merge, MergeState.VALIDATING)
    passed = [each.objection for each in check_merge(merge, readiness) if each.objection]
    passed += requirements.only_evaluated(pull, readiness.evidence, Way(merge.method))
    update = Update(BRANCHES + merge.base_branch, readiness.base, commit, passes=tuple(passed))
    event = move_base(writer, pull, update, added_bytes=size)
    return move(merge, MergeState.NOTIFYING, commit_id=commit, has_landed=True, event=event)


def move_base(writer: RefWriter, pull: PullRequest, update: Update, added_bytes: int = 0) -> Event:
    """Call this under its lock. It is then merged, by the writer's user."""
    try:
        writer.move(update, added_bytes=added_bytes)
    except RefRefused as error:
        raise Blocked(f"{pull.base_branch} cannot be moved: {error.reason}.") from None
    actor = writer.caller.require()
    details = {"via": writer.via, "pull_request": pull.issue.number, "head": pull.head_sha}
    note_passed(pull.repository, [update], actor=actor, **details)
    return mark_merged(pull, update.old, update.new, actor)


def tips_below(pull: PullRequest) -> dict[str, str]:
    """Where its base stands, and each branch into which a push would merge that base."""
    branches = {pull.base_branch, *(lower.base_branch for lower in open_lowers(pull))}
    return current_ids(pull.repository, {BRANCHES + branch for branch in branches})


def _commit_for(
    scratch: ScratchArea, merge: Merge | QueueEntry, found: PullComparison, tree: str | None
) -> str:
    who = identity_of(merge.requester)
    ends, start = (found.base.id, merge.head_sha), found.start
    message, author = message_of(merge, found), identity_of(merge.pull.issue.author)
    release_connection()
    if merge.method == Method.REBASE:
        return merges.rebase(scratch, *ends, who, start=start, inherited=found.inherited)
    if merge.method == Method.SQUASH:
        return merges.squash(scratch, *ends, message, author, who, start=start, tree=tree)
    if found.discarded:
        raise merges.CannotMerge(
            f"A merge commit would bring back {found.discarded[0][:7]}, which the pull request "
            "below has amended or dropped. Choose squash or rebase, or rebase this branch."
        )
    return merges.merge(scratch, *ends, message, who, start=start, tree=tree)
