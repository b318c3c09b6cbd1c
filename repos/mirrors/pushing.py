"""Makes a target the same as a repository, except for the refs that were changed there."""

import tempfile
from collections.abc import Collection, Mapping, Sequence
from functools import partial

from forge import outbound
from forge.storage.room import require_room
from repos.git import graph, remotes
from repos.git.layout import objects_kept
from repos.git.lineage import present
from repos.git.names import ZERO_ID, name_problem
from repos.git.pointers import pointers_reached
from repos.git.process import CHUNK_BYTES
from repos.git.quarantine import UPLOAD_DEADLINE_SECONDS
from repos.imports.models import Cause
from repos.imports.packs import patiently
from repos.imports.source import Source, explained, open_source, require_success
from repos.imports.steps import Failure
from repos.mirrors.large_files import upload
from repos.mirrors.syncing import Sync, is_mirrored
from repos.refs.queries import default_ref
from repos.refs.updates import Update

MEDIA_TYPE = "application/x-git-receive-pack"
MAX_NAMED_REFS = 5


def push(run: Sync) -> None:
    try:
        _push(run)
    except Failure as failure:
        if failure.cause not in (Cause.CREDENTIALS, Cause.NOT_FOUND):
            raise
        is_absent = failure.cause == Cause.NOT_FOUND
        problem = "has no repository at this URL" if is_absent else "refused access"
        remedy = "See that it exists, and give a token that may write to it."
        raise Failure(failure.cause, f"The target {problem}. {remedy}") from None


def _push(run: Sync) -> None:
    target = open_source(run, lambda n: is_mirrored(n) and not name_problem(n), "receive-pack")
    ours, theirs, git = run.tips(), dict(target.refs), run.repository.git
    updates = [
        Update(name, theirs.get(name, ZERO_ID), ours.get(name, ZERO_ID))
        for name in sorted({*ours, *theirs})
        if ours.get(name) != theirs.get(name)
    ]
    refused: dict[str, str] = {}
    if updates:
        with patiently():
            shared = present(git, set(theirs.values())) if theirs else {}
            updates = _harmless(run, updates, shared)
    if updates:
        tips = {update.new for update in updates if not update.deletes}
        with patiently():
            upload(run, target, pointers_reached(git, tips, beyond=shared))
            refused = _send(run, target, updates, tips, shared)
        theirs |= {update.name: update.new for update in updates if update.name not in refused}
    else:
        upload(run, target, ())
    with run.recording():
        run.settle(ours, theirs)
    # What only the target has holds nothing up, and so is listed but is no failure.
    refused |= {
        name: "it has work that is not here" for name in run.job.kept if name in ours
    } | refused
    if refused:
        named = [f"{name} ({why})" for name, why in sorted(refused.items())[:MAX_NAMED_REFS]]
        more = f" and {len(refused) - len(named):,} more" if len(refused) > len(named) else ""
        raise Failure(Cause.SOURCE, f"The target is not up to date in {', '.join(named)}{more}.")


def _harmless(run: Sync, updates: Sequence[Update], shared: Mapping[str, str]) -> list[Update]:
    """Those that wipe nothing at the target but what this mirror put there."""
    doubtful = {u for u in updates if not (u.creates or run.may_overwrite(u.name, u.old))}
    moves = [u for u in doubtful if u.is_branch and not u.deletes and shared.get(u.old) == "commit"]
    forward = graph.fast_forwards(run.repository.git, [(u.old, u.new) for u in moves])
    doubtful -= {u for u in moves if (u.old, u.new) in forward}
    # Many hosts make the first branch that they get their default.
    first = default_ref(run.repository)
    return sorted((u for u in updates if u not in doubtful), key=lambda u: u.name != first)


def _send(
    run: Sync, target: Source, updates: Sequence[Update], tips: set[str], shared: Collection[str]
) -> dict[str, str]:
    """Return the refusals. A command names the old id, so the target refuses a stale one."""
    git, told = run.repository.git, target.advertisement
    with explained(), tempfile.TemporaryFile(dir=git.path) as file:
        file.write(told.commands((update.name, update.old, update.new) for update in updates))
        if tips:
            options = ["--delta-base-offset"] * ("ofs-delta" in told.capabilities)
            revisions = [*(f"{tip}\n" for tip in tips), *(f"^{each}\n" for each in shared)]
            with (
                objects_kept(git),
                git.start("pack-objects", "--revs", "--stdout", "--quiet", *options) as child,
            ):
                child.feed("".join(revisions).encode())
                for index, chunk in enumerate(child.chunks()):
                    if index % 16 == 0:
                        require_room()
                    file.write(chunk)
        headers = {
            "Content-Type": f"{MEDIA_TYPE}-request",
            "Accept": f"{MEDIA_TYPE}-result",
            "Content-Length": str(file.tell()),
        }
        file.seek(0)
        run.require_wanted()
        with outbound.request(
            "POST",
            f"{target.url}/git-receive-pack",
            target.headers | headers,
            iter(partial(file.read, CHUNK_BYTES), b""),
            seconds=UPLOAD_DEADLINE_SECONDS,
        ) as answer:
            require_success(run, answer)
            outcome = told.outcome(remotes.reader(answer.chunks))
    return {u.name: why for u in updates if (why := outcome.get(u.name, "it gave no answer"))}
