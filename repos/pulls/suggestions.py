"""A comment's ```suggestion blocks, and committing one of them."""

import re
import stat
from dataclasses import replace

from forge.accounts.callers import Caller
from forge.errors import Conflict, Invalid
from repos.content.commits import Edit, commit_files, identity_of
from repos.content.diffs.pages import MAX_SOURCE_BYTES
from repos.content.retyping import EditableText
from repos.git.objects import Commit, reading
from repos.git.pointers import parse_pointer
from repos.issues.access import Rights
from repos.pulls.access import head_writers, require_head_change
from repos.pulls.anchors import Anchor, current_lines, ends_of, files_in
from repos.pulls.models import PullRequest, ReviewComment, Side, Thread
from repos.pulls.reviews.comments import set_resolved
from repos.pulls.versions import catch_up
from repos.refs.models import Via

FENCE = re.compile(r"( {0,3})(`{3,}(?!.*`)|~{3,})(.*)")

Suggestion = list[str]  # The lines to put in place of the thread's, which may be none.


def takes_suggestions(anchor: Thread | Anchor) -> bool:
    return anchor.side == Side.RIGHT and anchor.line is not None


def parts_of(body: str) -> list[str | Suggestion]:
    """Split a text into Markdown and suggestions. One inside another code block is only text."""
    parts: list[str | Suggestion] = []
    prose: list[str] = []
    lines = iter(body.removesuffix("\n").split("\n"))
    for line in lines:
        prose.append(line)
        if not (fence := FENCE.fullmatch(line)):
            continue
        indent, end = re.compile(f" {{0,{len(fence[1])}}}"), re.compile(rf" {{0,3}}{fence[2]}+\s*")
        start, block = len(prose) - 1, []
        for inner in lines:
            prose.append(inner)
            if end.fullmatch(inner):
                break
            block.append(indent.sub("", inner, 1))
        if fence[3].strip().lower() == "suggestion":
            parts += ["\n".join(prose[:start]), block]
            prose = []
    return [part for part in [*parts, "\n".join(prose)] if part != ""]


def fenced(lines: Suggestion) -> str:
    longest = max(map(len, re.findall("`+", "\n".join(lines))), default=0)
    fence = "`" * max(3, longest + 1)
    return "\n".join([f"{fence}suggestion", *lines, fence])


def apply_suggestion(
    caller: Caller,
    pull: PullRequest,
    comment: ReviewComment,
    part: int,
    *,
    version: int,
    encoding: str = "",
) -> Commit:
    """Commit one of `parts_of` the text that the actor saw, and resolve its thread.

    `encoding` is the one that they have chosen for a file whose own is only a guess.
    """
    actor = Rights(caller, pull.repository).require_comment(pull.issue)
    home = require_head_change(caller, pull)
    thread, parts = comment.thread, dict(enumerate(parts_of(comment.body)))
    if version != comment.version:
        raise Conflict("This suggestion has just been edited. Read it again.")
    if not takes_suggestions(thread) or not isinstance(suggested := parts.get(part), list):
        raise Invalid("part", "This comment suggests no change of the new text.")
    if comment.review.is_pending:
        raise Conflict("This suggestion is pending. Submit its review first.")
    catch_up(pull)
    first, last = current_lines(pull, [thread])[thread.pk] or (None, None)
    if last is None:
        raise Conflict("This suggestion is outdated, as its lines have changed.")
    if thread.resolved_by_id:
        raise Conflict("This thread is resolved. Unresolve it to apply its suggestion.")
    edit = _edit(pull, bytes(thread.path), first or last, last, suggested, encoding)
    message = f"Apply a suggestion from the review\n\nSuggested by {comment.author}."
    if comment.author_id != actor.pk:
        who = identity_of(comment.author)
        message += f"\n\nCo-authored-by: {who.name} <{who.email}>"
    commit = commit_files(
        caller,
        home,
        [edit],
        branch=pull.head_branch,
        message=message,
        via=Via.WEB,
        may_write=head_writers(pull),
    )
    # This follows from the commit, even for a writer of the fork who could not resolve it.
    set_resolved(Caller.system(actor), thread, True)
    catch_up(pull)
    return commit


def _edit(
    pull: PullRequest, path: bytes, first: int, last: int, suggested: Suggestion, encoding: str
) -> Edit:
    file = files_in(pull.repository, ends_of(pull, pull.head_sha), [path])[path].new
    if not stat.S_ISREG(file.mode):
        raise Conflict("A suggestion cannot change a link or a submodule.")
    with reading(pull.repository.git) as reader:
        content = reader.read(file.id, MAX_SOURCE_BYTES + 1)
    if parse_pointer(content):
        raise Conflict("This file is stored with Git LFS. Change it in a clone.")
    if len(content) > MAX_SOURCE_BYTES or (whole := EditableText.of(content, encoding)) is None:
        raise Conflict("This file is too large, or in an unknown encoding. Change it in a clone.")
    if (changed := _replaced(whole, first, last, suggested)) == content:
        raise Conflict("This suggestion changes nothing.")
    return Edit(tuple(path.split(b"/")), changed, expected=file.id)


def _replaced(whole: EditableText, first: int, last: int, suggested: Suggestion) -> bytes:
    """New lines end as the first of the old ones does, and all other lines keep their bytes."""
    lines = re.findall(r"[^\n]*\n|[^\n]+", whole.text)  # As git counts them.
    before, old, after = lines[: first - 1], lines[first - 1 : last], lines[last:]
    end = "\r\n" if "".join(lines[:first]).rpartition("\n")[0].endswith("\r") else "\n"
    unedited = {replace(whole, text=line).shown: line for line in old}
    new = [unedited.get(f"{line}\n", line + end) for line in suggested]
    if new and not old[-1].endswith("\n"):
        new[-1] = suggested[-1]
    return whole.encoded("".join([*before, *new, *after]))
