"""Sends LFS objects to a push mirror's target, before the commits that point at them."""

import json
from collections.abc import Iterable
from functools import partial
from typing import Any

from forge import outbound
from repos.git.pointers import Pointer
from repos.git.process import CHUNK_BYTES
from repos.git.quarantine import UPLOAD_DEADLINE_SECONDS
from repos.imports.large_files import BATCH_SIZE, MEDIA_TYPE, Lacking, ask_for, link_in
from repos.imports.models import Cause
from repos.imports.source import Source, require_success
from repos.imports.steps import Failure
from repos.lfs.models import LfsObject
from repos.lfs.queries import objects_for
from repos.mirrors.syncing import Sync


def upload(run: Sync, target: Source, pointers: Iterable[Pointer]) -> None:
    """Those that are not here are remembered, as no later push would name them again."""
    mirror = run.job
    wanted = {each for each in pointers if each.size} | {Pointer(*each) for each in mirror.unsent}
    held = objects_for(run.repository, wanted)
    for pointer in (unsent := sorted(wanted - held.keys())):
        run.note(f"The LFS object {pointer.oid} is left out, as it is not here either.")
    ordered = sorted(held)
    try:
        for start in range(0, len(ordered), BATCH_SIZE):
            offers = ask_for(
                run, target.url, "upload", batch := ordered[start : start + BATCH_SIZE]
            )
            for pointer in batch:
                if pointer.oid not in offers:
                    raise Lacking("its LFS service passed one over")
                _upload(run, held[pointer], offers[pointer.oid])
    except Lacking as reason:
        raise Failure(Cause.SOURCE, f"The target takes no LFS objects: {reason}.") from None
    if wanted:
        with run.recording():
            mirror.unsent = unsent
            mirror.save(update_fields=["unsent"])


def _upload(run: Sync, stored: LfsObject, offer: dict[str, Any]) -> None:
    if not (offer.get("actions") or offer.get("error")):
        return  # It has this one.
    run.require_wanted()
    href, headers = link_in(run, offer, "upload")
    headers = {"Content-Type": "application/octet-stream", **headers}
    headers["Content-Length"] = str(stored.size)
    with stored.path.open("rb") as file:
        chunks = iter(partial(file.read, CHUNK_BYTES), b"")
        with outbound.request("PUT", href, headers, chunks, seconds=UPLOAD_DEADLINE_SECONDS) as put:
            _require_taken(run, put)
    if "verify" in offer["actions"]:
        href, headers = link_in(run, offer, "verify")
        headers |= {"Accept": MEDIA_TYPE, "Content-Type": MEDIA_TYPE}
        body = json.dumps({"oid": stored.oid, "size": stored.size}).encode()
        with outbound.request("POST", href, headers, body) as answer:
            _require_taken(run, answer)


def _require_taken(run: Sync, answer: outbound.Answer) -> None:
    if answer.status // 100 != 2:
        require_success(run, answer)
