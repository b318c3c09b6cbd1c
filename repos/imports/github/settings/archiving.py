"""An archived repository refuses every write, so this is a run's last step."""

from collections.abc import Iterator

from django.utils import timezone

from repos.imports import report
from repos.imports.baselines import changes_for
from repos.imports.github.settings.parts import attempt, baselines_of
from repos.imports.github.settings.reading import Reader
from repos.imports.steps import ARCHIVING, Run, Step
from repos.lifecycle.changes import set_archived

KEY = "archived"


def _settle(run: Run) -> Iterator[None]:
    is_archived = Reader(run).about.flag("archived")
    with run.checkpoint() as repository:
        report.forget(run, ARCHIVING)
        if not baselines_of(run, ARCHIVING).exists():
            changes_for(run, ARCHIVING, KEY, {KEY: False}, {KEY: False})
        ours, gaps = bool(repository.archived_at), list[str]()
        with attempt(repository, gaps):
            if not changes_for(run, ARCHIVING, KEY, {KEY: is_archived}, {KEY: ours}):
                gaps += ["It was changed here, and is kept."] if ours != is_archived else []
            elif repository.is_importing:
                repository.archived_at = timezone.now() if is_archived else None
                repository.save(update_fields=["archived_at"])
            else:
                set_archived(run.caller, repository, is_archived)
        if gaps:
            report.leave(run, ARCHIVING, KEY, gaps[0])
    yield


STEP = Step(ARCHIVING, "Archiving", _settle)
