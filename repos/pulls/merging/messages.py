"""The message of a merge's commit, where its requester gives none."""

from repos.content import history
from repos.git.objects import Commit
from repos.pulls.models import Method, PullRequest

MAX_LISTED_COMMITS = 100


def usual_title(pull: PullRequest, method: str) -> str:
    if method == Method.SQUASH:
        return f"{pull.issue.title} (#{pull.issue.number})"
    head = f"{pull.head_owner.handle}/{pull.head_branch}"
    return f"Merge pull request #{pull.issue.number} from {head}"


def usual_message(pull: PullRequest, method: str, comparison: history.Comparison) -> str:
    if method != Method.SQUASH:
        return pull.issue.title
    newest_first = history.listed(pull.repository, comparison.gained, 0, MAX_LISTED_COMMITS)
    commits = [commit for commit in reversed(newest_first) if len(commit.parents) < 2]
    told = (
        [f"* {commit.message}" for commit in commits]
        if len(commits) > 1
        else [c.body for c in commits]
    )
    return "\n\n".join(filter(None, [*told, _co_authors(pull, commits)]))


def _co_authors(pull: PullRequest, commits: list[Commit]) -> str:
    """The squashed commit is by the pull request's author, and credits everyone else."""
    accounts = history.Accounts(commits)
    others = (c.author for c in commits if accounts.of(c.author) != pull.issue.author)
    return "\n".join(dict.fromkeys(f"Co-authored-by: {who.name} <{who.email}>" for who in others))
