"""Pull requests. Only `Size` starts git."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from django.db.models import prefetch_related_objects

from api.commits.diff_representations import Stats
from api.core.representations import JSON, Body, Href, node_id
from api.issues.representations import BaseIssue, LoadedIssue, PullMarks, issue_url, load_issues
from api.organizations.representations import TeamBody
from api.repositories.representations import RepositoryBody
from api.users.representations import SimpleUser
from forge.accounts.callers import Caller
from repos.content.diffs.changes import Changes
from repos.content.history import Comparison
from repos.git.names import BRANCHES
from repos.issues.models import Issue
from repos.pulls.models import (
    AutoMerge,
    Method,
    PullRequest,
    ReviewComment,
    ReviewRequest,
    ReviewState,
)
from repos.refs.queries import current_ids
from repos.repositories.access import readable_by
from repos.repositories.models import Repository
from repos.repositories.queries import with_fork_counts

MergeableState = Literal["clean", "unstable", "blocked", "behind", "dirty", "draft", "unknown"]


class PullEnd(Body):
    def __init__(
        self, owner: SimpleUser, repository: RepositoryBody | None, branch: str, commit: str
    ) -> None:
        self.label: str = f"{owner.login}:{branch}"
        self.ref: str = branch
        self.sha: str = commit
        self.user: SimpleUser = owner
        self.repo: RepositoryBody | None = repository


class AutoMergeBody(Body):
    def __init__(self, waiting: AutoMerge) -> None:
        self.enabled_by: SimpleUser = SimpleUser(waiting.requester)
        self.merge_method: Annotated[str, Method] = waiting.method
        self.commit_title: str | None = waiting.title or None
        self.commit_message: str | None = waiting.message


class PullLinks(Body):
    def __init__(self, pull: "PullRequestBody") -> None:
        self.self: Href = Href(pull.url)
        self.html: Href = Href(pull.html_url)
        self.issue: Href = Href(pull.issue_url)
        self.comments: Href = Href(pull.comments_url)
        self.review_comments: Href = Href(pull.review_comments_url)
        self.review_comment: Href = Href(pull.review_comment_url)
        self.commits: Href = Href(pull.commits_url)
        self.statuses: Href = Href(pull.statuses_url)


class PullRequestBody(BaseIssue, PullMarks):
    def __init__(
        self,
        loaded: LoadedIssue,
        repositories: Mapping[int | None, RepositoryBody],
        requests: list[ReviewRequest],
        waiting: AutoMerge | None,
    ) -> None:
        pull, url_of_issue = loaded.issue.pull, issue_url(loaded.issue)
        base, head = repositories[pull.repository.pk], repositories.get(pull.head_repository_id)
        head_owner = head.owner if head else SimpleUser(pull.head_owner)
        BaseIssue.__init__(self, loaded, url_of_issue)
        PullMarks.__init__(self, pull)
        self.node_id = node_id("PullRequest", pull.pk)
        self.issue_url: str = url_of_issue
        self.commits_url: str = f"{self.url}/commits"
        self.review_comments_url: str = f"{self.url}/comments"
        self.review_comment_url: str = f"{base.url}/pulls/comments{{/number}}"
        self.statuses_url: str = f"{base.url}/statuses/{pull.head_sha}"
        self.draft: bool = pull.is_draft
        self.merge_commit_sha: str | None = pull.merge_commit or None
        self.head: PullEnd = PullEnd(head_owner, head, pull.head_branch, pull.head_sha)
        self.base: PullEnd = PullEnd(base.owner, base, pull.base_branch, pull.base_sha)
        self.requested_reviewers: list[SimpleUser] = [
            SimpleUser(r.user) for r in requests if r.user
        ]
        self.requested_teams: list[TeamBody] = [TeamBody(r.team) for r in requests if r.team]
        self.auto_merge: AutoMergeBody | None = AutoMergeBody(waiting) if waiting else None
        self._links: PullLinks = PullLinks(self)


class Outcome(Body):
    """What the database adds for one pull request, beyond what a list shows."""

    def __init__(self, pull: PullRequest) -> None:
        on_lines = ReviewComment.objects.filter(thread__pull=pull.pk)
        self.merged: bool = pull.merged_at is not None
        self.merged_by: SimpleUser | None = SimpleUser(pull.merged_by) if pull.merged_by else None
        self.maintainer_can_modify: bool = pull.maintainer_can_modify
        self.comments: int = pull.issue.comment_count
        self.review_comments: int = on_lines.exclude(review__state=ReviewState.PENDING).count()


class Size(Body):
    def __init__(self, repository: Repository, found: Comparison) -> None:
        changes = Changes(repository, found.merge_base, found.head.id)
        lines = Stats(changes)
        self.commits: int = found.ahead
        self.additions: int = lines.additions
        self.deletions: int = lines.deletions
        self.changed_files: int = len(changes)


class Mergeability(Body):
    def __init__(self, is_clean: bool | None = None, state: str = "unknown") -> None:
        self.mergeable: bool | None = is_clean
        self.rebaseable: None = None
        self.mergeable_state: Annotated[str, MergeableState] = state


class FullPullRequest(PullRequestBody, Outcome, Size, Mergeability):
    def __init__(self, listed: JSON, outcome: Outcome, size: Size, state: Mergeability) -> None:
        self.update(listed | outcome | size | state)


def pull_bodies(caller: Caller, repository: Repository, issues: Sequence[Issue]) -> list[JSON]:
    """As a list shows them. The count of queries does not grow with them."""
    for issue in issues:
        issue.repository = repository
    bodies = bodies_of_loaded(caller, repository, load_issues(issues))
    pulls = [issue.pull for issue in issues]
    names = {name for pull in pulls for name in (BRANCHES + pull.base_branch, pull.merge_ref_name)}
    tips = current_ids(repository, names)
    for pull, body in zip(pulls, bodies, strict=True):
        if pull.is_open:
            body.base.sha = tips.get(BRANCHES + pull.base_branch, pull.base_sha)
            body.merge_commit_sha = tips.get(pull.merge_ref_name)
    return [*bodies]


def bodies_of_loaded(
    caller: Caller, repository: Repository, loaded: list[LoadedIssue]
) -> list[PullRequestBody]:
    pulls = [each.issue.pull for each in loaded]
    prefetch_related_objects(pulls, "head_owner__user")
    keys = [pull.pk for pull in pulls]
    repositories = _repositories(caller, repository, pulls)
    waiting = AutoMerge.objects.select_related("requester").in_bulk(keys)
    requests = defaultdict(list)
    rows = ReviewRequest.objects.select_related("user", "team__organization").order_by("pk")
    for request in rows.filter(pull__in=keys):
        requests[request.pull_id].append(request)
    return [
        PullRequestBody(each, repositories, requests[key], waiting.get(key))
        for each, key in zip(loaded, keys, strict=True)
    ]


def _repositories(
    caller: Caller, repository: Repository, pulls: list[PullRequest]
) -> dict[int | None, RepositoryBody]:
    """The base's repository and the forks that the caller may read, by id."""
    readable = readable_by(caller)
    forks = readable.filter(pk__in={pull.head_repository_id for pull in pulls if pull.is_from_fork})
    found: dict[int | None, RepositoryBody] = {
        fork.pk: RepositoryBody(fork, vars(fork)["fork_count"])
        for fork in with_fork_counts(caller, forks)
    }
    found[repository.pk] = RepositoryBody(repository, readable.filter(parent=repository).count())
    return found
