"""What a commit says of itself."""

from collections.abc import Callable, Sequence
from html import escape
from typing import TypeVar

from api.commits.diff_representations import Stats
from api.core.graphql.connections import Connection, Page, paged_in_order
from api.core.graphql.context import Context
from api.git_data.graphql.objects import COMMIT, GitObject, by_repository, commit_at, commit_path
from api.repositories.representations import repository_url
from forge.errors import NotFound
from repos.content.diffs.changes import Changes
from repos.content.history import whole_commits
from repos.git.objects import Commit
from repos.pulls.merging.trailers import authors_of

T = TypeVar("T")

COMMIT.located_at(commit_path)
COMMIT.located_at(
    lambda each: f"{each.repository.get_absolute_url()}/tree/{each.oid}", prefix="tree"
)
COMMIT.attributes(
    tarballUrl=lambda each: f"{repository_url(each.repository)}/tarball/{each.oid}",
    zipballUrl=lambda each: f"{repository_url(each.repository)}/zipball/{each.oid}",
)


def from_content(
    context: Context, commits: Sequence[GitObject], get: Callable[[GitObject, Commit], T]
) -> list[T | NotFound]:
    """Read the commits with one git for each repository, and once in a request."""
    return [
        get(each, commit) if commit else NotFound(f"{each.repository} no longer has {each.oid}.")
        for each, commit in zip(commits, context.remembered(_contents, commits), strict=True)
    ]


def _contents(context: Context, commits: set[GitObject]) -> dict[GitObject, Commit]:
    found = {}
    for repository, oids in by_repository(commits).items():
        context.check_time()
        for oid, commit in whole_commits(repository, oids).items():
            found[commit_at(repository, oid)] = commit
    return found


def _serve(**fields: Callable[[Commit], object]) -> None:
    def serve(name: str, get: Callable[[Commit], object]) -> None:
        @COMMIT.batch(name)
        def resolver(context: Context, commits: list[GitObject]) -> list[object]:
            return from_content(context, commits, lambda each, commit: get(commit))

    for name, get in fields.items():
        serve(name, get)


_serve(
    message=lambda commit: commit.message,
    messageHeadline=lambda commit: commit.subject,
    messageBody=lambda commit: commit.body,
    messageHeadlineHTML=lambda commit: escape(commit.subject),
    messageBodyHTML=lambda commit: escape(commit.body),
    author=lambda commit: commit.author,
    committer=lambda commit: commit.committer,
    authoredDate=lambda commit: commit.author.date,
    committedDate=lambda commit: commit.committer.date,
    authoredByCommitter=lambda commit: (
        commit.author.email.lower() == commit.committer.email.lower()
    ),
)


@COMMIT.batch("authors")
def _authors(context: Context, commits: list[GitObject], page: Page) -> list[Connection | NotFound]:
    return from_content(
        context, commits, lambda _, commit: paged_in_order(page, authors_of(commit))
    )


@COMMIT.batch("parents")
def _parents(context: Context, commits: list[GitObject], page: Page) -> list[Connection | NotFound]:
    def parents(each: GitObject, commit: Commit) -> Connection:
        return paged_in_order(page, [commit_at(each.repository, oid) for oid in commit.parents])

    return from_content(context, commits, parents)


@COMMIT.batch("tree")
def _tree(context: Context, commits: list[GitObject]) -> list[GitObject | NotFound]:
    def tree(each: GitObject, commit: Commit) -> GitObject:
        return GitObject(each.repository, "tree", commit.tree, each.oid)

    return from_content(context, commits, tree)


def _serve_count(name: str, count: Callable[[Changes], int]) -> None:
    @COMMIT.batch(name)
    def resolver(context: Context, commits: list[GitObject]) -> list[int | NotFound]:
        def counted(each: GitObject, commit: Commit) -> int:
            context.check_time()
            base = next(iter(commit.parents), None)
            return count(Changes(each.repository, base, commit.id))

        return from_content(context, commits, counted)


_serve_count("additions", lambda changes: Stats(changes).additions)
_serve_count("deletions", lambda changes: Stats(changes).deletions)
_serve_count("changedFiles", len)
_serve_count("changedFilesIfAvailable", len)
