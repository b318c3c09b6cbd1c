"""The words under which a repository is listed and found."""

import re
from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet

from forge.accounts.callers import Caller
from forge.db.prepared import prepared
from forge.errors import Invalid
from forge.outbox.events import publish
from repos.repositories.access import lock_for_writing
from repos.repositories.actions import save_changed
from repos.repositories.events import RepositoryEdited
from repos.repositories.models import MAX_TOPIC_LENGTH, Repository, Role, Topic

MAX_TOPICS = 20
TOPIC = re.compile(rf"[a-z0-9][a-z0-9-]{{0,{MAX_TOPIC_LENGTH - 1}}}")


def topics_of(repository: Repository) -> list[str]:
    """The rows of a list bring theirs along: see `with_fork_counts`."""
    listed = vars(repository).get("listed_topics")
    return _names(repository.pk) if listed is None else [topic.name for topic in listed]


@prepared
def _names(repository_id: int) -> QuerySet[Topic, str]:
    return Topic.objects.filter(repository=repository_id).values_list("name", flat=True)


@transaction.atomic
def replace_topics(caller: Caller, repository: Repository, names: Iterable[str]) -> list[str]:
    """Return them as they are stored: in lower case, sorted, and each once."""
    actor = caller.require()
    repository, after = lock_for_writing(caller, repository, Role.MAINTAIN), clean_topics(names)
    if set(after) != set(before := topics_of(repository)):
        repository.topics.exclude(name__in=after).delete()
        Topic.objects.bulk_create(
            Topic(repository=repository, name=name) for name in after if name not in before
        )
        save_changed(repository)
        publish(RepositoryEdited(repository.pk, actor.pk, "topics", before))
    return after


def clean_topics(names: Iterable[str]) -> list[str]:
    cleaned = sorted({name.strip().lower() for name in names} - {""})
    if len(cleaned) > MAX_TOPICS:
        raise Invalid("names", f"A repository has at most {MAX_TOPICS} topics.")
    for name in cleaned:
        if not TOPIC.fullmatch(name):
            raise Invalid(
                "names",
                f"{name[:100]!r} cannot be a topic. Use up to {MAX_TOPIC_LENGTH} of a to z, "
                "digits and hyphens, and start with a letter or a digit.",
            )
    return cleaned
