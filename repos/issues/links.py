"""Links to one entry of a conversation, on whichever of its pages that is."""

from collections.abc import Callable

from repos.issues.models import Comment, Issue

ENTRIES_FOR_EACH_PAGE = 200

_counters: list[Callable[[Issue], int]] = []


def count_entries_with(counter: Callable[[Issue], int]) -> None:
    """Register what says how many entries a higher app adds to a conversation, at most."""
    _counters.append(counter)


def link_to(issue: Issue, anchor: str) -> str:
    """A server never sees a fragment, so in a long conversation the query repeats it."""
    own = issue.comments.count() + issue.timeline_events.count()
    is_long = own + sum(counter(issue) for counter in _counters) >= ENTRIES_FOR_EACH_PAGE
    return f"{issue.get_absolute_url()}{f'?at={anchor}' if is_long else ''}#{anchor}"


def link_to_post(post: Issue | Comment) -> str:
    if isinstance(post, Issue):
        return post.get_absolute_url()
    return link_to(post.issue, comment_anchor(post.pk))


def comment_anchor(comment_id: int | str) -> str:
    return f"issuecomment-{comment_id}"
