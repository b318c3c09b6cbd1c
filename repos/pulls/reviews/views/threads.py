"""Threads as one reader sees them, for templates/reviews/thread.html."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.utils.safestring import SafeString

from repos.content import text
from repos.content.diffs import excerpts
from repos.issues.access import Rights
from repos.issues.rendering import render_texts
from repos.pulls.access import can_change_head
from repos.pulls.anchors import Anchor, Lines, current_lines
from repos.pulls.models import PullRequest, Review, ReviewComment, Side, Thread
from repos.pulls.reviews.comments import can_resolve
from repos.pulls.suggestions import Suggestion, parts_of, takes_suggestions

EXCERPT_LINES = 4


@dataclass(frozen=True)
class Part:
    html: SafeString
    is_suggestion: bool = False


@dataclass(frozen=True)
class ShownComment:
    comment: ReviewComment
    parts: list[Part]
    can_edit: bool


@dataclass
class ShownThread:
    thread: Thread
    comments: list[ShownComment]
    lines: Lines | None  # In the diff that the page shows.
    is_outdated: bool
    can_reply: bool
    can_resolve: bool
    can_apply: bool
    query: str  # For its links, so that they lead back to the page.

    @property
    def is_pending(self) -> bool:
        return all(each.comment.review.is_pending for each in self.comments)

    @property
    def has_pending(self) -> bool:
        return any(each.comment.review.is_pending for each in self.comments)

    @property
    def path(self) -> str:
        return text.of_name(bytes(self.thread.path))

    @property
    def label(self) -> str:
        return label_of(self.thread.side, self.lines or (self.thread.start_line, self.thread.line))

    @property
    def hunk(self) -> str:
        return excerpt_of(self.thread)


class PendingComment(NamedTuple):
    path: str
    label: str
    body: str


def pending_comments(review: Review) -> list[PendingComment]:
    return [
        PendingComment(
            text.of_name(bytes(each.thread.path)),
            label_of(each.thread.side, (each.thread.start_line, each.thread.line)),
            each.body,
        )
        for each in review.comments.select_related("thread").order_by("pk")
    ]


def as_shown(
    rights: Rights, pull: PullRequest, threads: Sequence[Thread], query: str = ""
) -> list[ShownThread]:
    if not threads:
        return []
    lines = current_lines(pull, threads)
    parts = {
        comment: parts_of(comment.body) if takes_suggestions(thread) else [comment.body]
        for thread in threads
        for comment in thread.shown_comments
    }
    prose = [part for each in parts.values() for part in each if isinstance(part, str)]
    rendered = iter(render_texts(rights.caller, rights.repository, prose))
    can_reply = rights.can_comment(pull.issue)
    can_commit = can_reply and can_change_head(rights.caller, pull)
    return [
        ShownThread(
            thread,
            [
                ShownComment(
                    comment,
                    [_part(thread, lines[thread.pk], part, rendered) for part in parts[comment]],
                    rights.can_edit(pull.issue, comment),
                )
                for comment in thread.shown_comments
            ],
            lines[thread.pk],
            is_outdated=lines[thread.pk] is None,
            can_reply=can_reply,
            can_resolve=can_resolve(rights, pull, thread.shown_comments[0]),
            can_apply=can_commit and lines[thread.pk] is not None and not thread.resolved_by_id,
            query=query,
        )
        for thread in threads
    ]


def label_of(side: str, lines: Lines) -> str:
    first, last = lines
    if last is None:
        return "the whole file"
    return f"{'old ' * (side == Side.LEFT)}{f'lines {first} to' if first else 'line'} {last}"


def excerpt_of(anchor: Thread | Anchor) -> str:
    if not anchor.diff_hunk:
        return ""
    return excerpts.end_of(anchor.diff_hunk, max(EXCERPT_LINES, _length(anchor)))


def quoted_lines(anchor: Thread | Anchor) -> list[str]:
    return excerpts.new_lines_in(anchor.diff_hunk, _length(anchor))


def _length(anchor: Thread | Anchor) -> int:
    return anchor.line - anchor.start_line + 1 if anchor.line and anchor.start_line else 1


def _part(
    thread: Thread, lines: Lines | None, part: str | Suggestion, rendered: Iterator[SafeString]
) -> Part:
    if isinstance(part, str):
        return Part(next(rendered))
    first, last = lines or (thread.start_line, thread.line)
    return Part(excerpts.replacement(quoted_lines(thread), part, first or last or 1), True)
