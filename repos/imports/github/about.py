"""A repository's own record: its description, topics and settings."""

from collections.abc import Iterator
from copy import copy
from typing import Any

from repos.imports import report
from repos.imports.baselines import changes_for
from repos.imports.github.client import Unlisted
from repos.imports.github.intake import Intake
from repos.imports.github.records import Record
from repos.imports.github.settings.parts import attempt, baselines_of
from repos.imports.github.settings.reading import remember_about
from repos.imports.models import Cause
from repos.imports.steps import Failure, Run
from repos.lifecycle.changes import edit_repository
from repos.repositories.models import MAX_DESCRIPTION_LENGTH, Repository, Topic
from repos.repositories.options import OPTIONS, set_options
from repos.repositories.topics import clean_topics, topics_of

KIND = "settings"
# GitHub's defaults turn these off, so there they tell nothing of what its owners want.
LEFT_ON = ("allow_auto_merge", "allow_update_branch")


def describe(run: Run) -> Iterator[None]:
    intake = Intake(run)
    try:
        record = intake.client.record(intake.address())
    except Unlisted as refusal:
        advice = "Check the URL, and give a token that may read the repository."
        raise Failure(Cause.NOT_FOUND, f"{refusal} {advice}") from None
    with run.checkpoint() as repository:
        remember_about(run, record)
        report.forget(run, KIND)
        theirs, brought = _settings_in(intake, record), 0
        # A merge method is turned on before another is turned off, as one must stay.
        for name in sorted(theirs, key=lambda name: not theirs[name]):
            gaps: list[str] = []
            with attempt(repository, gaps):
                _bring(run, repository, name, theirs[name], gaps)
            repository.refresh_from_db()
            brought += not gaps
            if gaps:
                report.leave(run, KIND, name, gaps[0])
        if "allow_merge_commit" not in theirs:
            why = "The source shows them only to a token that may push."
            report.leave(run, KIND, "merge settings", why)
        report.tally(run, KIND, theirs=len(theirs), ours=brought)
    yield


def _settings_in(intake: Intake, record: Record) -> dict[str, Any]:
    blank = Repository()
    found = {
        name: value
        for name in OPTIONS
        if type(value := record.fields.get(name)) is type(getattr(blank, name))
    }
    text = record.line("description")
    found["description"] = intake.cut(text, MAX_DESCRIPTION_LENGTH, "The description")
    found["homepage"] = record.line("homepage")
    if isinstance(topics := record.fields.get("topics"), list):
        found["topics"] = [each for each in topics if isinstance(each, str)]
    return found


def _bring(run: Run, repository: Repository, name: str, value: Any, gaps: list[str]) -> None:
    first: object
    if name == "topics":
        value, ours, first = clean_topics(value), sorted(topics_of(repository)), []
    else:
        set_options(tried := copy(repository), **{name: value})
        value, ours = getattr(tried, name), getattr(repository, name)
        first = False if name in LEFT_ON else getattr(Repository(), name)
    if not baselines_of(run, KIND).filter(key=name).exists():
        # What differs from a new repository's was chosen here, such as a typed description.
        changes_for(run, KIND, name, {name: first}, {name: first})
    if changes_for(run, KIND, name, {name: value}, {name: ours}):
        _write(run, repository, name, value)
    elif value != ours:
        is_left_on = name in LEFT_ON and ours
        gaps.append(
            "It is off at the source, as is GitHub's default, and stays on here."
            if is_left_on
            else "It was changed here, and is kept."
        )


def _write(run: Run, repository: Repository, name: str, value: Any) -> None:
    """Whoever makes a repository chooses these, with any token that may make one."""
    if not repository.is_importing:
        edit_repository(run.caller, repository, **{name: value})
    elif name == "topics":
        repository.topics.all().delete()
        Topic.objects.bulk_create(Topic(repository=repository, name=each) for each in value)
    else:
        setattr(repository, name, value)
        repository.save(update_fields=[name])
