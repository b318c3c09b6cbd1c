"""Lets a later app's events be news, though this one cannot know their fields."""

from dataclasses import dataclass

from repos.issues.events import IssueEvent

# They share a line with their issue's other events, and so are told in order.
REMARK_KINDS = ["review.changed", "review.comment_changed"]


@dataclass(frozen=True)
class Remark(IssueEvent):
    """Everyone hears of one that is `submitted`. Any other reaches only those whom it mentions."""

    @property
    def anchor(self) -> str:
        """Where it is on its issue's page."""
        raise NotImplementedError

    def in_words(self) -> str:
        """What follows the name of whoever acted."""
        raise NotImplementedError
