from dataclasses import dataclass

from repos.issues.events import Snapshot, snapshot
from repos.releases.models import Release
from repos.repositories.events import RepositoryEvent


@dataclass(frozen=True)
class ReleaseChanged(RepositoryEvent):
    """`actions` are those of GitHub's webhook, in order. One change may be several."""

    kind = "release.changed"

    actions: list[str]
    release: Snapshot
    assets: list[Snapshot]
    before: Snapshot  # Those of its fields that an edit changed.


def changed(
    release: Release, actor_id: int, actions: list[str], before: Snapshot | None = None
) -> ReleaseChanged:
    assets = [snapshot(asset) for asset in release.assets.all()]
    return ReleaseChanged(
        release.repository_id, actor_id, actions, snapshot(release), assets, before or {}
    )
