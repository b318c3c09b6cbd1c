"""A pull request's commits and files. These ask git."""

from functools import cache, partial
from typing import Any, NamedTuple

from api.commits.diff_representations import Stats
from api.core.graphql.connections import BadCursor, Connection, Edge, Page, Slice, paged_list
from api.core.graphql.context import Context
from api.core.graphql.nodes import NUMBER, find, identify
from api.core.graphql.types import Type, mutation
from api.core.representations import JSON
from api.git_data.graphql.objects import commit_at
from api.issues.graphql.issue import PULL
from forge.errors import Invalid
from repos.content import history
from repos.content.diffs.changes import Changes
from repos.content.text import of_name
from repos.git.diffs import FileChange
from repos.issues.access import readable_issues
from repos.issues.models import Issue
from repos.pulls.models import ViewedFile
from repos.pulls.readiness import Sides, sides_of
from repos.pulls.stacks.comparing import PullComparison, compare_stacked
from repos.pulls.viewed import digest_of, set_viewed

CHANGE_TYPES = {"A": "ADDED", "D": "DELETED", "M": "MODIFIED", "R": "RENAMED", "T": "CHANGED"}


class PullCommit(NamedTuple):
    issue: Issue
    oid: str


class PullFile(NamedTuple):
    issue: Issue
    change: FileChange


def comparison(context: Context, siblings: list[Issue], issue: Issue) -> PullComparison:
    """What the database has to say is read once, for all its siblings."""
    context.check_time()
    [sides] = context.remembered(_sides, [issue], along_with=siblings)
    assert sides is not None
    return compare_stacked(issue.repository, *sides)


def _sides(context: Context, issues: set[Issue]) -> dict[Issue, Sides]:
    return {pull.issue: sides for pull, sides in sides_of([each.pull for each in issues]).items()}


def commit_ids(context: Context, siblings: list[Issue], issue: Issue) -> list[str]:
    """The oldest first."""
    found = comparison(context, siblings, issue)
    return history.listed_ids(issue.repository, found.gained, found.ahead)[::-1]


def _changes(context: Context, siblings: list[Issue], issue: Issue) -> Changes:
    start = comparison(context, siblings, issue).merge_base
    return Changes(issue.repository, start, issue.pull.head_sha)


def _find_commits(context: Context, keys: list[str]) -> dict[str, PullCommit]:
    wanted = {key: key.partition(":") for key in keys if NUMBER.fullmatch(key.partition(":")[0])}
    rows = readable_issues(context.caller).filter(is_pull=True).select_related("pull")
    issues = rows.in_bulk([number for number, _, _ in wanted.values()])
    return {
        key: PullCommit(issue, oid)
        for key, (number, _, oid) in wanted.items()
        if (issue := issues.get(int(number))) and oid in commit_ids(context, [issue], issue)
    }


PULL_COMMIT = Type("PullRequestCommit", PullCommit)
identify(PULL_COMMIT, lambda each: f"{each.issue.pk}:{each.oid}", _find_commits)
PULL_COMMIT.located_at(lambda each: f"{each.issue.repository.get_absolute_url()}/commit/{each.oid}")
PULL_COMMIT.attributes(
    pullRequest="issue", commit=lambda each: commit_at(each.issue.repository, each.oid)
)

PULL_FILE = Type("PullRequestChangedFile", PullFile)
PULL_FILE.attributes(
    path=lambda file: of_name(file.change.new.path),
    additions="change.additions",
    deletions="change.deletions",
    changeType=lambda file: CHANGE_TYPES[file.change.status],
)


class Commits(Connection):
    """`commits(last: 1)` is how clients reach the head's checks, and that needs no git."""

    def __init__(self, context: Context, siblings: list[Issue], issue: Issue, page: Page) -> None:
        self.issue, self.page = issue, page
        self.ids = cache(partial(commit_ids, context, siblings, issue))
        super().__init__(lambda: comparison(context, siblings, issue).ahead, self._read_page)

    @property
    def nodes(self) -> list[Any]:
        if self.page == Page(1, is_backward=True):
            return [PullCommit(self.issue, self.issue.pull.head_sha)]
        return [*super().nodes]

    def _read_page(self) -> Slice:
        ids, after, before = self.ids(), self.page.after, self.page.before
        try:
            start = ids.index(after[0]) + 1 if after else 0
            ids = ids[start : ids.index(before[0]) if before else None]
        except ValueError:  # As after a force push.
            raise BadCursor from None
        return self.page.cut([Edge([oid], PullCommit(self.issue, oid)) for oid in ids])


@PULL.batch("commits")
def _commits(context: Context, issues: list[Issue], page: Page) -> list[Connection]:
    return [Commits(context, issues, issue, page) for issue in issues]


@PULL.batch("additions")
def _additions(context: Context, issues: list[Issue]) -> list[int]:
    return [Stats(_changes(context, issues, issue)).additions for issue in issues]


@PULL.batch("deletions")
def _deletions(context: Context, issues: list[Issue]) -> list[int]:
    return [Stats(_changes(context, issues, issue)).deletions for issue in issues]


@PULL.batch("changedFiles")
def _file_counts(context: Context, issues: list[Issue]) -> list[int]:
    return [len(_changes(context, issues, issue)) for issue in issues]


@PULL.batch("files")
def _files(context: Context, issues: list[Issue], page: Page) -> list[Connection]:
    def files(issue: Issue) -> Connection:
        changes = _changes(context, issues, issue)

        def at(paths: list[bytes]) -> list[PullFile]:
            found = changes.at(paths)
            return [PullFile(issue, found[path]) for path in paths]

        return paged_list(page, sorted(changes.paths()), key).mapped(at)

    def key(path: bytes) -> list[Any]:
        return [path.decode("latin-1")]  # It sorts as the bytes do.

    return [files(issue) for issue in issues]


@PULL_FILE.batch("viewerViewedState")
def _is_viewed(context: Context, files: list[PullFile]) -> list[str]:
    rows = ViewedFile.objects.filter(user=context.viewer, pull__in={f.issue.pk for f in files})
    viewed = set(rows.values_list("pull", "digest"))
    return [
        "VIEWED" if (file.issue.pk, digest_of(file.change)) in viewed else "UNVIEWED"
        for file in files
    ]


@mutation("markFileAsViewed")
def _mark(context: Context, pull_request_id: str, path: str) -> JSON:
    return {"pull_request": _set_viewed(context, pull_request_id, path, is_viewed=True)}


@mutation("unmarkFileAsViewed")
def _unmark(context: Context, pull_request_id: str, path: str) -> JSON:
    return {"pull_request": _set_viewed(context, pull_request_id, path, is_viewed=False)}


def _set_viewed(context: Context, id: str, path: str, *, is_viewed: bool) -> Issue:
    issue = find(context, id, PULL)
    changes = _changes(context, [issue], issue)
    if (file := changes.named(path)) is None:
        raise Invalid("path", f"This pull request does not change {path}.")
    set_viewed(context.caller, issue.pull, changes.at([file.path])[file.path], is_viewed)
    return issue
