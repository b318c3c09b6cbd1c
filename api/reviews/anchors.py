"""How a request says which lines a comment is about."""

from collections.abc import Iterator
from typing import Any

from rest_framework import serializers

from api.issues.fields import Text
from forge.errors import Invalid
from repos.content.diffs.changes import Changes
from repos.pulls.anchors import Anchor, anchor_at, ends_of, line_at_position
from repos.pulls.models import PullRequest, Side

MAX_COMMENTS_AT_ONCE = 100


class SubjectType(serializers.ChoiceField):
    def to_internal_value(self, data: Any) -> Any:
        """Some clients write it in capitals."""
        return super().to_internal_value(str(data).strip().lower())


class AnchoredComment(serializers.Serializer[Any]):
    body = Text()
    path = serializers.CharField(default="", trim_whitespace=False)
    subject_type = SubjectType(["line", "file"], default="line")
    side = serializers.ChoiceField(Side.values, default=None, allow_null=True)
    line = serializers.IntegerField(default=None, allow_null=True)
    start_side = serializers.ChoiceField(Side.values, default=None, allow_null=True)
    start_line = serializers.IntegerField(default=None, allow_null=True)
    position = serializers.IntegerField(default=None, allow_null=True)


def anchor_in(pull: PullRequest, commit_id: str, data: dict[str, Any]) -> Anchor:
    path, side = _path(pull, commit_id, data["path"]), data["side"] or Side.RIGHT
    line, start_line = data["line"], data["start_line"]
    if data["subject_type"] == "file":
        line = start_line = None
    elif line is None and data["position"] is None:
        raise Invalid("line", "Give a line, or the subject_type file.", "missing_field")
    elif line is None:
        side, line = line_at_position(pull, path, commit_id, data["position"])
    if start_line is not None and data["start_side"] not in (None, side):
        raise Invalid("start_side", "A range of lines starts on the side on which it ends.")
    return anchor_at(
        pull, path=path, commit_id=commit_id, side=side, line=line, start_line=start_line
    )


def anchored(
    pull: PullRequest, commit_id: str, comments: list[dict[str, Any]]
) -> Iterator[tuple[Anchor, str]]:
    for index, comment in enumerate(comments):
        try:
            yield anchor_in(pull, commit_id, comment), comment["body"]
        except Invalid as error:
            raise Invalid(f"comments.{index}.{error.field}", error.message, error.code) from None


def _path(pull: PullRequest, commit_id: str, name: str) -> bytes:
    """A name that is not UTF-8 is given as the API shows it."""
    if not name:
        raise Invalid("path", "Name the file that the comment is about.", "missing_field")
    changes = Changes(pull.repository, *ends_of(pull, commit_id))
    if changes.at([exact := name.encode()]):
        return exact
    return found.path if (found := changes.named(name)) else exact
