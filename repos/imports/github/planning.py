"""Labels and milestones."""

import re
from itertools import count

from repos.imports.github.intake import Intake
from repos.imports.github.records import Record
from repos.issues.labels import DEFAULT_COLOUR, MAX_DESCRIPTION_LENGTH, MAX_LABELS
from repos.issues.models import MAX_LABEL_LENGTH, MAX_TITLE_LENGTH, Label
from repos.issues.texts import key_of
from repos.repositories.models import Repository


def store_labels(intake: Intake, records: list[Record]) -> None:
    with intake.storing():
        known = {label.key: label for label in intake.repository.labels.all()}
        for record in filter(label_name, records):
            name, colour = label_name(record), record.line("color").lower()
            if twin := known.get(key_of(name)):
                if twin.name != record.line("name"):
                    intake.note(f"The label {record.line('name')[:200]} has become {twin}.")
                continue
            if len(known) >= MAX_LABELS:
                intake.note(f"Only the first {MAX_LABELS:,} labels are imported.")
                break
            if name != record.line("name"):
                intake.note(f"The label {record.line('name')[:200]} has become {name}.")
            known[key_of(name)] = Label.objects.create(
                repository=intake.repository,
                name=name,
                key=key_of(name),
                colour=colour if re.fullmatch("[0-9a-f]{6}", colour) else DEFAULT_COLOUR,
                description=intake.cut(
                    record.line("description"),
                    MAX_DESCRIPTION_LENGTH,
                    f"The description of the label {name}",
                ),
            )


def label_name(record: Record) -> str:
    name = record.line("name")[:MAX_LABEL_LENGTH].strip()
    return f"({name})" if name in (".", "..") else name  # No address can hold these.


def store_milestones(intake: Intake, records: list[Record]) -> None:
    milestones = intake.repository.milestones
    with intake.storing():
        for record in records:
            if not (number := record.number("number")) or milestones.filter(number=number).exists():
                continue
            what = f"milestone {number}"
            title = intake.cut(record.line("title"), MAX_TITLE_LENGTH, f"The title of {what}")
            given, tries = title, count(1)
            while not title or milestones.filter(key=key_of(title)).exists():
                mark = number if (attempt := next(tries)) == 1 else f"{number}.{attempt}"
                title = f"({mark}) {given}"[:MAX_TITLE_LENGTH].strip()
            if title != given:
                intake.note(f"The title of {what} was empty or taken, and is now {title}.")
            due = record.moment("due_on")
            milestones.create(
                number=number,
                title=title,
                key=key_of(title),
                description=intake.body(record, f"The description of {what}", "description"),
                creator=intake.author(record.child("creator")),
                due_on=due.date() if due else None,
                closed_at=record.closed_at,
                **record.dates,
            )
            behind = Repository.objects.filter(last_milestone_number__lt=number)
            behind.filter(pk=intake.repository.pk).update(last_milestone_number=number)
