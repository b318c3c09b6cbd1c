"""How much the source has, by its GraphQL, and what happens if that cannot be asked."""

from collections.abc import Iterator
from contextlib import contextmanager

from forge import outbound
from repos.imports import report
from repos.imports.github.graphql import ask_repository
from repos.imports.github.intake import Intake, Kind
from repos.imports.github.issues import reserve_highest
from repos.imports.models import Cause
from repos.imports.steps import Failure, Trouble

COUNTED = {
    "issues": "issues",
    "pullRequests": "pull requests",
    "labels": "labels",
    "milestones": "milestones",
    "releases": "releases",
    "commitComments": "commit comments",
}
TOTALS = " ".join(f"{name} {{ totalCount }}" for name in COUNTED)
PINS = "pinnedIssues(first: 10) { nodes { issue { number } pinnedBy { login } } }"
DISCUSSIONS = """discussions(first: 100, orderBy: {field: CREATED_AT, direction: DESC}) {
    totalCount nodes { number } }"""
ONLY_IN_GRAPHQL = "Reactions, hidden comments, resolved threads, sub-issues, pins and references"
NO_TOKEN = "The source's GraphQL needs a token. Give one that may read the repository."
WARNING = "Without GraphQL, a comment that is hidden at the source would be shown here."


def has_graphql(intake: Intake, *kinds: Kind) -> bool:
    """Fail if only GraphQL could tell whether posts of these kinds are hidden.

    A step that has failed so can be skipped, and the rest of that round then does without it.
    """
    job = intake.run.job
    if job.learnt.get("counts"):
        return True
    failed_round, failed_step = job.learnt.get("lacked_graphql", (0, ""))
    if failed_round == job.round and failed_step != job.step:
        return False
    untold = set(kinds) - ({Kind.COMMENT} if job.learnt.get("tells_hiding") else set())
    if not intake.rows.filter(kind__in=untold).exists():
        return False
    ask_totals(intake, is_needed=True)
    with intake.run.checkpoint():
        reserve_highest(intake)
    return True


@contextmanager
def warning_of_hidden() -> Iterator[None]:
    """Whoever skips a step after an error in this block has been told what that means."""
    try:
        yield
    except (Trouble, outbound.TimedOut) as error:
        raise Trouble(Cause.UNREACHABLE, f"{error} {WARNING}") from None
    except Failure as error:
        cause = Cause.UNREACHABLE if error.cause == Cause.NOT_FOUND else error.cause
        raise Failure(cause, f"{error} {WARNING}") from None


def ask_totals(intake: Intake, *, is_needed: bool) -> None:
    run, learnt = intake.run, intake.run.job.learnt
    more = DISCUSSIONS if learnt.get("has_discussions") else ""
    try:
        with warning_of_hidden():
            if not run.credentials:
                raise Failure(Cause.CREDENTIALS, NO_TOKEN)
            found = ask_repository(intake, f"{TOTALS} {PINS} {more}")
    except Failure as refusal:
        is_fatal = is_needed or isinstance(refusal, Trouble)
        with run.checkpoint():
            why = str(refusal) if is_fatal else str(refusal).removesuffix(f" {WARNING}")
            intake.leave(report.PARTS, ONLY_IN_GRAPHQL, why)
            learnt["lacked_graphql"] = (run.job.round if is_fatal else 0, run.job.step)
        if is_fatal:
            raise
        return
    with run.checkpoint():
        numbers = (each.number("number") for each in found.child("discussions").children("nodes"))
        learnt["highest"] = max([learnt.get("highest", 0), *numbers])
        learnt["counts"] = {
            noun: found.child(name).number("totalCount") for name, noun in COUNTED.items()
        }
        learnt["pins"] = {
            str(pin.child("issue").number("number")): pin.child("pinnedBy").line("login")
            for pin in found.child("pinnedIssues").children("nodes")
        }
        if discussions := found.child("discussions").number("totalCount"):
            report.tally(run, "discussions", theirs=discussions, ours=0)
            intake.leave("discussions", "All", "Forge has no discussions.")
