"""Makes a repository the same as its source, except for the refs that were changed here."""

from collections.abc import Sequence

from repos.git.names import BRANCHES, ZERO_ID, name_problem
from repos.imports import large_files
from repos.imports.packs import arriving, follow_head, head_of
from repos.imports.source import Source, open_source
from repos.lfs.queries import objects_for
from repos.mirrors.syncing import Sync, is_mirrored
from repos.refs.models import Via
from repos.refs.queries import current_ids
from repos.refs.rules import judge
from repos.refs.updates import Update, Verdicts
from repos.repositories.models import Repository


def pull(run: Sync) -> None:
    source, ours = open_source(run, is_mirrored), run.tips()
    updates = [
        Update(name, ours.get(name, ZERO_ID), source.refs.get(name, ZERO_ID))
        for name in sorted({*ours, *source.refs})
        if ours.get(name) != source.refs.get(name)
    ]
    # A branch that was changed here still follows the source forwards, which loses nothing.
    updates = [u for u in updates if run.may_overwrite(u.name, u.old) or _may_be_forward(u)]
    verdicts, changes = judge(run.caller, run.repository, updates, atomic=False, via=Via.MIRROR)
    _note(run, {name: verdict for name, verdict in verdicts.items() if name in source.refs})
    # The default branch may have changed by the turn of a deletion.
    changes = [*(u for u in updates if u.deletes), *(u for u in changes if not u.deletes)]
    if changes:
        _bring(run, source, changes, have=set(ours.values()))
    with run.recording() as repository:
        _follow_head(run, repository, source, [])
        _settle(run, source)
    _bring_large_files(run, source)


def _may_be_forward(update: Update) -> bool:
    return update.is_branch and not (update.creates or update.deletes)


def _bring(run: Sync, source: Source, changes: Sequence[Update], have: set[str]) -> None:
    with arriving(run, source, changes, Via.MIRROR, have) as arrival:
        _note(run, arrival.refusals)
        moves = [u for u in arrival.changes if run.may_overwrite(u.name, u.old) or not u.forced]
        if not moves:
            return
        size = arrival.quarantine.move_in()
        with run.recording() as repository:
            _follow_head(run, repository, source, moves)
            _note(run, arrival.writer.try_to_move(moves, added_bytes=size))
            _settle(run, source)


def _settle(run: Sync, source: Source) -> None:
    theirs = {name: sha for name, sha in source.refs.items() if not name_problem(name)}
    run.settle(theirs, run.tips())


def _follow_head(run: Sync, locked: Repository, source: Source, moves: Sequence[Update]) -> None:
    before = locked.default_branch
    if (head := head_of(source, before)) is None or head == before:
        return
    if any(u.name == BRANCHES + head for u in moves) or current_ids(locked, [BRANCHES + head]):
        follow_head(run.caller, locked, head)


def _bring_large_files(run: Sync, source: Source) -> None:
    pointers = large_files.pointers_of(run)
    held = objects_for(run.repository, pointers)
    lacking = [pointer for pointer in pointers if pointer.size and pointer not in held]
    for pointer, why in large_files.download(run, source.url, lacking, total=len(pointers)):
        run.require_wanted()
        if why:
            run.note(f"The LFS object {pointer.oid} is left out: {why}.")


def _note(run: Sync, verdicts: Verdicts) -> None:
    for name, verdict in verdicts.items():
        if not verdict.ok:
            run.note(f"Skipped {name[:300]}: {verdict.refusal}.")
