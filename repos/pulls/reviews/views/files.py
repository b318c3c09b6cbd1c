"""A version's changed files, or what has changed in them since another, with their threads."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple
from urllib.parse import quote

from django.http import HttpRequest, HttpResponse
from django.utils.safestring import SafeString
from django.views.decorators.http import require_POST, require_safe

from forge.db.connections import release_connection
from forge.errors import NotFound
from forge.http.interfaces import is_htmx
from repos.checks.models import Annotation
from repos.checks.queries import annotations_on
from repos.content import text
from repos.content.diffs.options import Options
from repos.content.diffs.pages import DiffPage, Host, ShownFile, anchor_of, diff_page
from repos.content.diffs.table import cut_after
from repos.issues.access import Rights
from repos.pulls.anchors import Ends, ends_of, files_in, lines_in, paths_of
from repos.pulls.interdiff import Start, start_between
from repos.pulls.models import PullRequest, Side, Thread, Version
from repos.pulls.reviews.queries import pending_review, visible_threads
from repos.pulls.reviews.verdicts import last_review_by
from repos.pulls.reviews.views.base import go_back, path_in, version_named
from repos.pulls.reviews.views.reviewing import review_form
from repos.pulls.reviews.views.threads import ShownThread, as_shown
from repos.pulls.viewed import digest_of, set_viewed, viewed_by
from repos.pulls.views.base import show_pull, with_pull

MAX_LISTED_VERSIONS = 100
MAX_SHOWN_ANNOTATIONS = 500


@dataclass(frozen=True)
class Viewing:
    version: Version
    since: Version | None
    ends: Ends
    options: Options

    @property
    def versions_query(self) -> str:
        """It names the version, so that a page's links still fit it after a push."""
        return f"version={self.version.number}" + (
            f"&since={self.since.number}" if self.since else ""
        )

    @property
    def query(self) -> str:
        return "&".join(filter(None, (self.versions_query, self.options.query)))


class Piece(NamedTuple):
    """Some rows of a diff, and what comes below the last."""

    html: SafeString
    threads: list[ShownThread]
    annotations: list[Annotation]


@dataclass
class ReviewedFile(ShownFile):
    pieces: tuple[Piece, ...] = ()
    other_annotations: tuple[Annotation, ...] = ()
    other_threads: tuple[ShownThread, ...] = ()  # Those whose lines are not shown.
    thread_count: int = 0
    is_viewed: bool = False
    query: str = ""  # For its links. Empty if the version does not change it.


@require_safe
@with_pull
def files(request: HttpRequest, rights: Rights, pull: PullRequest) -> HttpResponse:
    version = version_named(pull, request.GET.get("version", ""))
    since = version_named(pull, name) if (name := request.GET.get("since")) else None
    viewing = Viewing(version, since, ends_of(pull, version.head_sha), Options.of(request.GET))
    can_comment = rights.can_comment(pull.issue)
    start, page = _diff(pull, viewing, can_comment)
    threads = visible_threads(pull, rights.caller.user)
    context: dict[str, object] = {
        "diff": replace(page, files=_reviewed(rights, pull, viewing, page, threads)),
        "viewing": viewing,
        "can_comment": can_comment,
    }
    if is_htmx(request):
        return show_pull(request, rights, pull, "reviews/files.html", context)
    pending = pending_review(pull, rights.caller.user)
    last = last_review_by(pull, rights.caller.user)
    context |= {
        "start": start,
        "conflicts": [text.of_name(path) for path in start.conflicts],
        "versions": pull.versions.order_by("-number")[:MAX_LISTED_VERSIONS],
        "reviewed": last
        and last.commit_id != pull.head_sha
        and version_named(pull, last.commit_id),
        "pending": pending,
        "pending_elsewhere": pending and _pending_elsewhere(rights, pull, viewing, start, threads),
        "form": review_form(version.head_sha, pending),
    }
    return show_pull(request, rights, pull, "reviews/page.html", context)


@require_POST
@with_pull
def viewed(request: HttpRequest, rights: Rights, pull: PullRequest) -> HttpResponse:
    rights.require_part()
    is_viewed = request.POST.get("viewed") == "true"
    ends = ends_of(pull, version_named(pull, request.GET.get("version", "")).head_sha)
    path = path_in(request)
    if (change := files_in(pull.repository, ends, [path]).get(path)) is None:
        raise NotFound("This pull request changes no file of that name.")
    set_viewed(rights.caller, pull, change, is_viewed)
    if not is_htmx(request):
        return go_back(request, pull, anchor_of(change))
    file = {"is_viewed": is_viewed, "query": request.META["QUERY_STRING"]}
    return show_pull(request, rights, pull, "reviews/viewed.html", {"file": file})


def _diff(pull: PullRequest, viewing: Viewing, can_comment: bool) -> tuple[Start, DiffPage]:
    url, repository = pull.get_absolute_url(), pull.repository
    # Since another version, the old side is not the base's text, to which comments on it belong.
    sides = ("R" if viewing.since else "LR") * can_comment
    brief = replace(viewing, options=replace(viewing.options, revealed=()))
    host = Host(f"{url}/files?{viewing.versions_query}", f"{url}/threads/new?{brief.query}", sides)
    release_connection()
    if viewing.since is None:
        return Start(viewing.ends.base), diff_page(repository, *viewing.ends, viewing.options, host)
    with start_between(repository, ends_of(pull, viewing.since.head_sha), viewing.ends) as start:
        return start, diff_page(repository, start.id, viewing.ends.head, viewing.options, host)


def _reviewed(
    rights: Rights, pull: PullRequest, viewing: Viewing, page: DiffPage, visible: list[Thread]
) -> list[ShownFile]:
    """Add to the cached files all that depends on the reader, or on what has been said."""
    by_path: dict[bytes, list[ShownThread]] = {file.change.new.path: [] for file in page.files}
    threads = [t for t in visible if bytes(t.path) in by_path]
    lines = lines_in(pull.repository, viewing.ends, threads)
    for shown in as_shown(rights, pull, threads, viewing.query):
        shown.lines = lines[shown.thread.pk]
        by_path[bytes(shown.thread.path)].append(shown)
    changes = files_in(pull.repository, viewing.ends, by_path)
    digests = viewed_by(pull, rights.caller.user)
    annotations = _annotations(pull, viewing, by_path)
    reviewed: list[ShownFile] = []
    for file in page.files:
        path = file.change.new.path
        reviewed.append(made := _with_threads(file, by_path[path], annotations[path], viewing))
        if path in changes:
            made.is_viewed = digest_of(changes[path]) in digests
            made.query = f"{viewing.query}&path={quote(path)}"
    return reviewed


def _pending_elsewhere(
    rights: Rights, pull: PullRequest, viewing: Viewing, start: Start, visible: list[Thread]
) -> list[ShownThread]:
    """The threads with a pending comment on a file that this diff does not have."""
    pending = [each for each in visible if any(c.review.is_pending for c in each.shown_comments)]
    paths = files_in(pull.repository, Ends(start.id, viewing.ends.head), paths_of(pending))
    threads = [thread for thread in pending if bytes(thread.path) not in paths]
    return as_shown(rights, pull, threads, viewing.query)


def _annotations(
    pull: PullRequest, viewing: Viewing, paths: Iterable[bytes]
) -> dict[bytes, list[Annotation]]:
    names, found = [path.decode(errors="replace") for path in paths], defaultdict(list)
    theirs = annotations_on(pull.repository, viewing.ends.head).filter(path__in=names)
    for annotation in theirs[:MAX_SHOWN_ANNOTATIONS]:
        found[annotation.path.encode()].append(annotation)
    return found


def _with_threads(
    file: ShownFile, threads: list[ShownThread], annotations: list[Annotation], viewing: Viewing
) -> ReviewedFile:
    below: dict[str, list[ShownThread]] = defaultdict(list)
    for shown in threads:
        if shown.lines and not (viewing.since and shown.thread.side == Side.LEFT):
            below[f"{shown.thread.side[0]}{shown.lines[1]}"].append(shown)
    noted = defaultdict(list)
    for annotation in annotations:
        noted[f"R{annotation.end_line}"].append(annotation)
    rows = {*below, *noted}
    cuts = cut_after(file.table, rows) if file.table and rows else [(file.table, [])]
    pieces = tuple(
        Piece(html, [t for n in names for t in below[n]], [a for n in names for a in noted[n]])
        for html, names in cuts
        if html
    )
    inline = {shown.thread for piece in pieces for shown in piece.threads}
    placed = {annotation for piece in pieces for annotation in piece.annotations}
    return ReviewedFile(
        **vars(file),
        pieces=pieces,
        other_threads=tuple(shown for shown in threads if shown.thread not in inline),
        other_annotations=tuple(each for each in annotations if each not in placed),
        thread_count=len(threads),
    )
