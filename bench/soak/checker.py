"""Compares a site that has settled with the ledger, the journal and the webhooks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from subprocess import CalledProcessError

from bench.soak import events, holdings, jobs, queues
from bench.soak.ci import QUEUED, Journal
from bench.soak.client import Client
from bench.soak.holdings import Holdings, Pull
from bench.soak.ledger import Call, Fault, Finding, Write
from bench.soak.load import REPOSITORIES
from bench.soak.site import Site


def check(
    site: Site,
    client: Client,
    writes: Sequence[Write],
    journal: Journal,
    calls: Sequence[Call] | None,
) -> Iterator[Finding]:
    """`calls` is None for a restored site, whose webhooks were told by another."""
    for name in REPOSITORIES:
        ours = [write for write in writes if write.repository == name]
        try:
            held = holdings.read(client, name, ours, site.directory)
        except CalledProcessError as error:
            yield Finding("unsound clone", name, " ".join(error.stderr.split()))
            continue
        theirs = None if calls is None else [call for call in calls if call.repository == name]
        faults = [*_faults(ours, theirs, held)]
        if name == QUEUED:
            faults += queues.faults(ours, held, journal)
            faults += jobs.faults(client, held, journal, [runner.name for runner in site.runners])
        yield from (Finding(kind, name, what) for kind, what in faults)
    if (doctor := site.run("doctor")).returncode:
        yield Finding("doctor's complaint", "the site", doctor.stdout + doctor.stderr)


def _faults(
    writes: Sequence[Write], calls: Sequence[Call] | None, held: Holdings
) -> Iterator[Fault]:
    for write in writes:
        if write.kind != "entry" and not _is_present(write, held):
            yield f"lost {write.kind}", f"{write} by {write.door} {write.details}"
    told, commits = events.told_by(calls or ()), defaultdict(list)
    for each in told:
        commits[each.fact].append(each.commit)
    if calls is not None:
        yield from events.faults(calls, told, writes, held)
    for number, pull in held.pulls.items():
        if disagreement := _disagreement(pull, None if calls is None else commits["merge", number]):
            yield "half merge", f"pull {number}: {disagreement}"


def _is_present(write: Write, held: Holdings) -> bool:
    if write.kind == "push":  # Nobody forces a push, so each stays in its branch's history.
        return write.key in held.histories.get(write.details["branch"], ())
    if write.kind == "merge":
        pull, promised = held.pulls.get(int(write.key)), write.details["sha"]
        return bool(pull and pull.is_merged and promised in (None, pull.merge_commit))
    return held.texts.get((write.kind, write.key)) == write.details["text"]


def _disagreement(pull: Pull, told: list[str | None] | None) -> str | None:
    """All must name the same one commit, or none, whether or not the merge was acknowledged."""
    witnesses = {
        "the branch": pull.landings,
        "the pull request": [pull.merge_commit] if pull.is_merged else [],
        "the saga": [
            saga["sha"] if saga["state"] == "MERGED" else saga["state"]
            for saga in pull.sagas
            if saga["state"] != "REJECTED"
        ],
    }
    if told is not None:
        witnesses["the webhook"] = told
    if len(pull.landings) <= 1 and all(each == pull.landings for each in witnesses.values()):
        return None
    return ", ".join(f"{who} says {what or 'unmerged'}" for who, what in witnesses.items())
