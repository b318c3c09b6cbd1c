from datetime import timedelta

from forge.accounts.models import User
from forge.outbox.events import event_of
from forge.outbox.models import Delivery, Queue
from forge.outbox.registry import consumer, routine
from repos.git.names import TAGS, ZERO_ID
from repos.issues.events import restored
from repos.notifications import announcements
from repos.refs.events import RefsMoved
from repos.refs.queries import NAMES_FOR_EACH_QUERY
from repos.releases import files
from repos.releases.actions import withdraw_releases
from repos.releases.events import ReleaseChanged
from repos.releases.models import Release
from repos.repositories.models import by_key

routine(every=timedelta(hours=6))(files.sweep)


def _deleted_tags(event: RefsMoved) -> list[str]:
    deleted = (move["name"] for move in event.moves if move["new"] == ZERO_ID)
    return [name.removeprefix(TAGS) for name in deleted if name.startswith(TAGS)]


@consumer(
    "release-tags", queue=Queue.CORE, on=[RefsMoved.kind], only_if=lambda e: bool(_deleted_tags(e))
)
def follow_tags(delivery: Delivery) -> None:
    event = event_of(delivery, RefsMoved)
    if (repository := by_key(event.repository_id, even_deleted=True)) is None:
        return
    tags = _deleted_tags(event)
    for start in range(0, len(tags), NAMES_FOR_EACH_QUERY):
        batch = tags[start : start + NAMES_FOR_EACH_QUERY]
        withdraw_releases(repository, batch, ref_version=event.ref_version, actor_id=event.actor_id)


@consumer("release-news", queue=Queue.CORE, on=[ReleaseChanged.kind])
def tell_watchers(delivery: Delivery) -> None:
    event = event_of(delivery, ReleaseChanged)
    release = restored(Release, event.release)
    if release.is_draft or "deleted" in event.actions:
        announcements.retract(event.repository_id, release.pk)
    elif "published" not in event.actions:
        announcements.retitle(event.repository_id, release.pk, str(release), release.address)
    elif repository := by_key(event.repository_id):
        actor = User.objects.get(pk=event.actor_id)
        kind = "pre-release" if release.is_prerelease else "release"
        text = f"{actor} published the {kind} {release.tag_name}.\n\n{release.body}".rstrip()
        news = announcements.Announcement(
            repository, release.pk, str(release), release.address, text, actor.pk
        )
        if repository.releases.filter(pk=release.pk, is_draft=False).exists():
            announcements.announce(news, delivery.stored_event)
