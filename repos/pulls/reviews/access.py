"""Anyone who may comment may review. These are the things that need more."""

from forge.accounts.models import User
from forge.errors import Forbidden
from repos.issues.access import Rights
from repos.pulls.models import PullRequest, Thread


def can_resolve(rights: Rights, thread: Thread) -> bool:
    """The thread has its `shown_comments`."""
    issue = thread.pull.issue
    return rights.can_edit(issue, issue) or rights.can_edit(issue, thread.shown_comments[0])


def require_resolve(rights: Rights, thread: Thread) -> User:
    user = rights.require_comment(thread.pull.issue)
    if not can_resolve(rights, thread):
        raise Forbidden(
            "Only the pull request's author, whoever began this thread, "
            "or someone with write access, can resolve it."
        )
    return user


def require_asking(rights: Rights, pull: PullRequest) -> User:
    """Its author asks for reviews, and so may those who can write."""
    return rights.require_edit(pull.issue, pull.issue)
