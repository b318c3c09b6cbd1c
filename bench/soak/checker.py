"""Compares a site that has settled with the ledger, and with what the receiver was told."""

from collections.abc import Iterator, Sequence
from subprocess import CalledProcessError

from bench.soak import events, holdings
from bench.soak.client import Client
from bench.soak.holdings import Holdings, Pull
from bench.soak.ledger import Call, Finding, Write
from bench.soak.load import REPOSITORIES
from bench.soak.site import Site


def check(
    site: Site, client: Client, writes: Sequence[Write], calls: Sequence[Call] | None
) -> Iterator[Finding]:
    """`calls` is None for a restored site, whose webhooks were told by another."""
    if backlog := site.settle(client):
        yield Finding("unsettled outbox", "the site", f"{backlog:.0f} deliveries still wait")
    for name in REPOSITORIES:
        ours = [write for write in writes if write.repository == name]
        try:
            held = holdings.read(client, name, ours, site.directory)
        except CalledProcessError as error:
            yield Finding("unsound clone", name, " ".join(error.stderr.split()))
            continue
        for write in ours:
            if not _is_present(write, held):
                yield Finding(f"lost {write.kind}", name, f"{write} {write.details}")
        told = None
        if calls is not None:
            theirs = [call for call in calls if call.repository == name]
            told = events.told_by(theirs)
            yield from (Finding(k, name, what) for k, what in events.faults(theirs, ours, held))
        for number, pull in held.pulls.items():
            if disagreement := _disagreement(number, pull, told):
                yield Finding("half merge", name, f"pull {number}: {disagreement}")
    if (doctor := site.run("doctor")).returncode:
        yield Finding("doctor's complaint", "the site", doctor.stdout + doctor.stderr)


def _is_present(write: Write, held: Holdings) -> bool:
    if write.kind == "push":  # Nobody forces a push, so each stays in its branch's history.
        return write.key in held.histories.get(write.details["branch"], ())
    if write.kind == "merge":
        pull, promised = held.pulls.get(int(write.key)), write.details["sha"]
        return bool(pull and pull.is_merged and promised in (None, pull.merge_commit))
    return held.texts.get((write.kind, write.key)) == write.details["text"]


def _disagreement(number: int, pull: Pull, told: Sequence[events.Told] | None) -> str | None:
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
        witnesses["the webhook"] = [
            each.payload["pull_request"]["merge_commit_sha"]
            for each in told
            if each.fact == ("merge", number)
        ]
    if len(pull.landings) <= 1 and all(each == pull.landings for each in witnesses.values()):
        return None
    return ", ".join(f"{who} says {what or 'unmerged'}" for who, what in witnesses.items())
