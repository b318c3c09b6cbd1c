"""Releases, and their assets."""

import hashlib
import re
from collections.abc import Iterator

from django.conf import settings

from forge.bodies import format_size
from forge.errors import TooLarge
from repos.git.names import BRANCHES, TAGS, name_problem
from repos.imports.github.client import Unlisted
from repos.imports.github.intake import Intake
from repos.imports.github.records import Record
from repos.imports.history import fetch_refs
from repos.imports.steps import Run
from repos.refs.queries import current_ids
from repos.releases.models import (
    MAX_ASSETS,
    MAX_NAME_LENGTH,
    MAX_NOTES_LENGTH,
    Asset,
    MakeLatest,
    Release,
)
from repos.repositories.uploads import received

BYTES = "application/octet-stream"
DOWNLOAD_SECONDS = 6 * 3600


def store_releases(intake: Intake, records: list[Record]) -> Iterator[None]:
    """This may be set aside after each asset, and then passes over what it has stored."""
    repository, records = intake.repository, [record for record in records if record.key()]
    recent = {TAGS + r.text("tag_name") for r in records if intake.is_new(r, "published_at")}
    if recent - current_ids(repository, recent).keys():
        fetch_refs(intake.run)
    for record in records:
        release = repository.releases.filter(source_id=record.key()).first()
        if release is None:
            with intake.run.checkpoint():
                release = _add_release(intake, record)
        stored = set(release.assets.values_list("key", flat=True))
        if len(assets := record.children("assets")) > MAX_ASSETS:
            intake.note(f"Only the first {MAX_ASSETS:,} assets of {release} are imported.")
        for asset in assets[:MAX_ASSETS]:
            if _key_of(release, asset) not in stored:
                _add_asset(intake, release, asset)
                stored.add(_key_of(release, asset))
                yield
    with intake.storing():
        pass


def mark_latest(intake: Intake) -> None:
    """A mend of an old version is newer than the latest release, and must not take its place."""
    releases = intake.repository.releases
    if not releases.exists():
        return
    try:
        record = intake.client.record(intake.address("releases/latest"))
    except Unlisted:
        return
    with intake.run.checkpoint():
        releases.filter(source_id=record.key()).update(make_latest=MakeLatest.YES)


def _add_release(intake: Intake, record: Record) -> Release:
    repository, tag, is_draft = intake.repository, record.text("tag_name"), record.flag("draft")
    if not tag or name_problem(TAGS + tag) or repository.releases.filter(tag_name=tag).exists():
        tag = _free_tag(intake, record)
        is_draft = is_draft or tag != record.text("tag_name")
    if not is_draft and not current_ids(repository, [TAGS + tag]):
        intake.note(f"The tag {tag} is gone, so its release is now a draft.")
        is_draft = True
    target, what = record.text("target_commitish"), f"The notes of {tag}"
    dates = record.dates
    return repository.releases.create(
        source_id=record.key(),
        tag_name=tag,
        target=repository.default_branch if name_problem(BRANCHES + target) else target,
        name=intake.cut(record.line("name"), MAX_NAME_LENGTH, f"The title of {tag}"),
        body=intake.cut(intake.text(record, what), MAX_NOTES_LENGTH, what),
        is_draft=is_draft,
        is_prerelease=record.flag("prerelease"),
        make_latest=MakeLatest.BY_DATE,
        author=intake.author(record.child("author")),
        ref_version=repository.ref_version,
        published_at=None if is_draft else record.moment("published_at") or dates["created_at"],
        **dates,
    )


def _free_tag(intake: Intake, record: Record) -> str:
    """On GitHub a draft may have no tag, or another's. A published release keeps its own."""
    tag = record.text("tag_name")
    rival = intake.repository.releases.filter(tag_name=tag, is_draft=True).first()
    gives_way = None if record.flag("draft") else rival
    spare = f"draft-{gives_way.source_id if gives_way else record.key()}"
    intake.note(f"A release whose tag {tag[:100]!r} is taken or unusable is the draft {spare}.")
    if gives_way is None:
        return spare
    gives_way.tag_name = spare
    gives_way.save(update_fields=["tag_name"])
    return tag


def _add_asset(intake: Intake, release: Release, record: Record) -> None:
    name = re.sub(r"[/\\\x00-\x1f\x7f]", ".", record.line("name"))
    if not name.strip(".") or release.assets.filter(name=name[:MAX_NAME_LENGTH]).exists():
        name = f"{record.key()}-{name}"
    limit, size = settings.FORGE_MAX_ASSET_SIZE, record.key("size")
    too_large = TooLarge(f"it is over {format_size(limit)} (FORGE_MAX_ASSET_SIZE).")
    address, kind = intake.address(f"releases/assets/{record.key()}"), record.raw("content_type")
    try:
        if size > limit:
            raise too_large
        with intake.client.opened(address, BYTES, DOWNLOAD_SECONDS) as answer:
            chunks = _reported(intake.run, answer.chunks, name, size)
            with received(intake.repository, chunks, limit=limit, too_large=too_large) as upload:
                digest = record.raw("digest").partition("sha256:")[2]
                if upload.size != size or digest not in ("", upload.sha256):
                    intake.note(f"The asset {name} is left out: it is not the file that is listed.")
                    return
                asset = Asset(
                    repository=intake.repository,
                    release=release,
                    key=_key_of(release, record),
                    name=name[:MAX_NAME_LENGTH],
                    label=record.line("label")[:MAX_NAME_LENGTH],
                    content_type=kind if re.fullmatch("[ -~]{1,255}", kind) else BYTES,
                    size=upload.size,
                    sha256=upload.sha256,
                    download_count=record.key("download_count"),
                    **record.dates,
                )
                upload.keep(asset.path)
    except (Unlisted, TooLarge) as error:
        intake.note(f"The asset {name} is left out: {error}")
        return
    with intake.run.checkpoint(asset=record.key()):
        asset.uploader = intake.author(record.child("uploader"))
        asset.save()


def _key_of(release: Release, record: Record) -> str:
    """It is the same after a crash, so the file that was left without a row is replaced."""
    return hashlib.sha256(f"{release.pk} {record.key()}".encode()).hexdigest()[:32]


def _reported(run: Run, chunks: Iterator[bytes], name: str, size: int) -> Iterator[bytes]:
    done = 0
    for chunk in chunks:
        run.report(f"Downloading {name}", done := done + len(chunk), size)
        yield chunk
