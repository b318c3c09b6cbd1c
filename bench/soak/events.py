"""Whether the webhooks told all that happened, nothing else, and each subject's in order."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from bench.soak.holdings import Holdings
from bench.soak.ledger import Call, Fault, Write

NO_COMMIT = "0" * 40
UNTOLD = ("attachment", "entry")  # An entry is judged by how it ends.


@dataclass(frozen=True)
class Told:
    fact: tuple[Any, ...]
    subject: str
    commit: str | None  # What a push has replaced, or a merge has made.


def told_by(calls: Sequence[Call]) -> list[Told]:
    """A call may come again under the same id. Its first arrival counts."""
    first: dict[str, Call] = {}
    for call in calls:
        first.setdefault(call.guid, call)
    return [told for call in first.values() if (told := _understand(call))]


def faults(
    calls: Sequence[Call], told: Sequence[Told], writes: Sequence[Write], held: Holdings
) -> Iterator[Fault]:
    last = {call.guid: call for call in calls}
    for guid in {call.guid for call in calls if call != last[call.guid]}:
        yield "changed event", f"the repeats of {guid} differ"

    # The site's state counts too, since a write that nobody acknowledged must be told as well.
    happened = {fact for fact in held.texts if fact[0] not in UNTOLD}
    happened |= {("merge", number) for number, pull in held.pulls.items() if pull.is_merged}
    happened |= {_fact_of(write) for write in writes if write.kind not in UNTOLD}
    counts = Counter(each.fact for each in told)
    for fact in happened - counts.keys():
        yield "dropped event", _words(fact)
    for fact, count in counts.items():
        if count > 1 and fact[-1] != NO_COMMIT:  # A queue's branch can be made, and go, again.
            yield "doubled event", f"{_words(fact)} came under {count} ids"
        if fact not in happened and fact[0] != "push":
            yield "false event", _words(fact)
    yield from _broken_chains(told, held)
    yield from _overtakings(told, writes)


def _broken_chains(told: Sequence[Told], held: Holdings) -> Iterator[Fault]:
    """A branch's pushes lead from nothing to its tip, each from where the last one left it."""
    tips: dict[str, str] = defaultdict(lambda: NO_COMMIT)
    for each in told:
        if each.fact[0] == "push":
            _, branch, after = each.fact
            if each.commit != tips[branch]:
                yield "broken chain", f"{_words(each.fact)} does not follow {tips[branch]}"
            tips[branch] = after
    for branch in tips.keys() | held.tips.keys():
        if tips[branch] != held.tips.get(branch, NO_COMMIT):
            yield "broken chain", f"{branch} is not at {tips[branch]}, as its last push told"


def _overtakings(told: Sequence[Told], writes: Sequence[Write]) -> Iterator[Fault]:
    """A write that was acknowledged before another of its subject began is told before it."""
    by_fact = {_fact_of(write): write for write in writes}
    latest: dict[str, Write] = {}
    for each in told:
        if write := by_fact.get(each.fact):
            ahead = latest.setdefault(each.subject, write)
            has_happened = write.kind != "merge" or write.details["sha"]  # Not so after a 202.
            if has_happened and write.acknowledged_at < ahead.began_at:
                yield "event out of order", f"{write} came after {ahead}"
            latest[each.subject] = max(ahead, write, key=lambda w: w.began_at)


def _understand(call: Call) -> Told | None:
    body = call.payload
    number = body.get("issue", body.get("pull_request", {})).get("number")
    match call.event, body.get("action"):
        case "push", _:
            fact = ("push", body["ref"].removeprefix("refs/heads/"), body["after"])
        case "status", _:
            fact = ("status", body["id"])
        case "issues", "opened":
            fact = ("issue", number)
        case "issue_comment", "created":
            fact = ("comment", body["comment"]["id"])
        case "pull_request", "opened":
            fact = ("pull", number)
        case "pull_request", "closed" if body["pull_request"]["merged"]:
            fact = ("merge", number)
        case _:
            return None
    commit = body.get("pull_request", {}).get("merge_commit_sha", body.get("before"))
    return Told(fact, f"issue {number}" if number else "repository", commit)


def _fact_of(write: Write) -> tuple[Any, ...]:
    if write.kind == "push":
        return "push", write.details["branch"], write.key
    return write.kind, write.key


def _words(fact: tuple[Any, ...]) -> str:
    return " ".join(map(str, fact))
