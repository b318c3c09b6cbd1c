"""No source gives a secret's value, so the report lists the names to enter again."""

from collections.abc import Iterator

from django.db.models import QuerySet

from repos.imports import report
from repos.imports.github.settings.parts import EVERY_ONE
from repos.imports.github.settings.reading import Reader, Unreadable, segment
from repos.imports.github.settings.variables import OF_ORGANIZATION, environment_called
from repos.imports.steps import Run
from repos.workflows.models import Variable
from repos.workflows.variables import inherited_by, variables_of

KIND = "secrets"


def list_secrets(run: Run) -> Iterator[None]:
    source, left, theirs, ours = Reader(run), {}, 0, 0
    for path, label, entered in _places(run, source):
        try:
            names = {row.line("name").upper() for row in source.counted(path, "secrets")}
        except Unreadable as refusal:
            left[label % EVERY_ONE] = f"Their names could not be read. {refusal}"
            continue
        missing = names - {*entered.values_list("name", flat=True)}
        left |= {label % name: "Its value cannot be read. Enter it again." for name in missing}
        theirs, ours = theirs + len(names), ours + len(names) - len(missing)
    with run.checkpoint():
        report.forget(run, KIND)
        for what, why in left.items():
            report.leave(run, KIND, what, why)
        if EVERY_ONE in left:
            run.job.tallies.filter(kind=KIND).delete()
        else:
            report.tally(run, KIND, theirs=theirs, ours=ours)
    yield


def _places(run: Run, source: Reader) -> Iterator[tuple[str, str, QuerySet[Variable]]]:
    """Yield where the source lists some, how the report names one, and those that are here."""
    repository = run.repository
    yield "actions/secrets", "%s", variables_of(repository, is_secret=True)
    if source.about.raw("organization"):
        shared = inherited_by(repository, is_secret=True)
        yield "actions/organization-secrets", f"%s{OF_ORGANIZATION}", shared
    for name in run.job.learnt.get("environments") or ():
        here = environment_called(repository, name)
        entered = variables_of(here, is_secret=True) if here else Variable.objects.none()
        yield f"environments/{segment(name)}/secrets", f"{name.replace('%', '%%')}/%s", entered
