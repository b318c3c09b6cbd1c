"""Forge has no wikis, so a wiki's pages arrive as a repository beside their own."""

from collections.abc import Iterator

from forge import outbound
from repos.imports import report
from repos.imports.baselines import changes_for
from repos.imports.github.settings.parts import REFUSALS, Left, baselines_of, why
from repos.imports.github.settings.reading import Reader
from repos.imports.models import Import, State
from repos.imports.source import LISTING_SECONDS, MAX_REDIRECTS, headers_for, require_success
from repos.imports.steps import Run

KIND, KEY = "wikis", "wiki"


def import_wiki(run: Run) -> Iterator[None]:
    source, url = Reader(run), f"{run.job.url.removesuffix('.git')}.wiki.git"
    theirs, job, left = True, None, ""
    try:
        if theirs := source.about.flag("has_wiki") and _has_pages(source, url):
            job = _begin(run, url)
    except REFUSALS as refusal:
        left = why(refusal)
    with run.checkpoint():
        report.forget(run, KIND)
        if job:
            changes_for(run, KIND, KEY, {"url": url}, {"url": url})
        if left:
            report.leave(run, KIND, KEY, left)
        report.tally(run, KIND, theirs=int(theirs), ours=int(job is not None))
    yield


def _has_pages(source: Reader, url: str) -> bool:
    """A wiki is on by default, but has no repository until its first page is written."""
    with (
        source.asking(),
        outbound.request(
            "GET",
            f"{url}/info/refs?service=git-upload-pack",
            headers_for(source.run, url),
            redirects=MAX_REDIRECTS,
            seconds=LISTING_SECONDS,
        ) as answer,
    ):
        # Without credentials, GitHub asks for them where there is nothing.
        if answer.status == 404 or (answer.status == 401 and not source.run.credentials):
            return False
        require_success(source.run, answer)
    return True


def _begin(run: Run, url: str) -> Import:
    from repos.imports.actions import catch_up, retry_import, start_import  # They need every step.

    repository, given = run.repository, run.credentials
    beside = Import.objects.filter(repository__owner=repository.owner_id, url=url)
    if job := beside.filter(repository__deleted_at=None).first():
        if job.state == State.FAILED:
            return retry_import(run.caller, job, username=given.username, token=given.token)
        if job.state == State.DONE and run.job.is_catching_up:
            return catch_up(run.caller, job, username=given.username, token=given.token)
        return job
    if baselines_of(run, KIND).exists():
        raise Left("Its repository was deleted or transferred here.")
    return start_import(
        run.caller,
        repository.owner,
        f"{repository.name}-wiki",
        url=url,
        is_private=repository.is_private,
        description=f"The wiki of {repository.name}",
        username=given.username,
        token=given.token,
    )
