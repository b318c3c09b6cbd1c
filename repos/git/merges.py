"""The ways to bring one line of work into another. Each returns the new tip.

With `start`, the change that is brought in runs from that commit, and not from git's merge base.
`tree` is the outcome of the merge, where that is known and stored.
"""

from collections.abc import Sequence

from forge.errors import Conflict
from repos.git.objects import Commit, Identity, reading
from repos.git.scratch import Outcome, ScratchArea

MAX_REBASED_COMMITS = 250
MAX_NAMED_CONFLICTS = 10


class CannotMerge(Conflict):
    """No retry will help: someone has to change a branch, or choose another way."""


def conflict_in_words(paths: Sequence[bytes]) -> str:
    names = [path.decode(errors="replace") for path in paths[:MAX_NAMED_CONFLICTS]]
    more = f" and {len(paths) - len(names)} more" if len(paths) > len(names) else ""
    return f"There are conflicts in {', '.join(names) or 'folders that were moved'}{more}."


def merge(
    scratch: ScratchArea,
    base: str,
    head: str,
    message: str,
    who: Identity,
    *,
    start: str | None = None,
    tree: str | None = None,
) -> str:
    tree = tree or _clean(scratch.merge(base, head, start=start))
    return scratch.commit(tree, [base, head], message, who)


def squash(
    scratch: ScratchArea,
    base: str,
    head: str,
    message: str,
    author: Identity,
    who: Identity,
    *,
    start: str | None = None,
    tree: str | None = None,
) -> str:
    tree = tree or _clean(scratch.merge(base, head, start=start))
    return scratch.commit(tree, [base], message, author, who)


def rebase(
    scratch: ScratchArea,
    base: str,
    head: str,
    who: Identity,
    *,
    start: str | None = None,
    inherited: Sequence[str] = (),
) -> str:
    """Replay each commit, as git does: without merges, and without those that become empty.

    What `inherited` reach is left out. The base has the rewritten copies of those, and a commit
    that repeats one of them is not a duplicate.
    """
    wanted = _clean(scratch.merge(base, head, start=start))
    options = ("--no-merges", "--topo-order", "--reverse")
    own = ["--cherry-pick", "--right-only", f"{base}...{head}"]
    if inherited:
        own = [f"{base}..{head}", *(f"^{tip}" for tip in inherited)]
    limit = f"--max-count={MAX_REBASED_COMMITS + 1}"
    ids = scratch.git.run("rev-list", *options, limit, *own).decode().split()
    if len(ids) > MAX_REBASED_COMMITS:
        raise CannotMerge(f"Over {MAX_REBASED_COMMITS} commits cannot be rebased. Merge or squash.")
    with reading(scratch.git) as reader:
        tree = reader.commit(base).tree
        originals = [(reader.commit(each), reader.read(each)) for each in ids]
        if not all(commit.parents for commit, _ in originals):
            raise CannotMerge("A commit without a parent cannot be rebased. Merge or squash.")
        before = {commit.id: reader.commit(commit.parents[0]).tree for commit, _ in originals}
    tip = base
    for commit, raw in originals:
        result = _replayed(scratch, commit, onto=tree, from_tree=before[commit.id])
        if result != tree or commit.tree == before[commit.id]:
            tip, tree = scratch.recommit(raw, result, tip, who), result
    if tree != wanted:  # Otherwise what was reviewed would not be what lands.
        raise CannotMerge("A rebase would lose what its merge commits changed. Merge or squash.")
    return tip


def revert(
    scratch: ScratchArea, tip: Commit, before: Commit, after: str, message: str, who: Identity
) -> str:
    """Undo, on `tip`, all that changed from `before` to `after`."""
    tree = _clean(scratch.apply(onto_tree=tip.tree, before=after, after_tree=before.tree))
    if tree == tip.tree:
        raise CannotMerge("There is nothing left to revert.")
    return scratch.commit(tree, [tip.id], message, who)


def _replayed(scratch: ScratchArea, commit: Commit, *, onto: str, from_tree: str) -> str:
    if onto == from_tree:
        return commit.tree
    outcome = scratch.apply(onto_tree=onto, before=commit.parents[0], after_tree=commit.tree)
    if not outcome.is_clean:
        raise CannotMerge(
            f"{commit.short_id} cannot be rebased. {conflict_in_words(outcome.conflicts)}"
        )
    return outcome.tree


def _clean(outcome: Outcome) -> str:
    if not outcome.is_clean:
        raise CannotMerge(conflict_in_words(outcome.conflicts))
    return outcome.tree
