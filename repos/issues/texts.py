"""What people type, made fit to store."""

import re

from forge.errors import Invalid
from repos.issues.models import MAX_BODY_LENGTH, MAX_TITLE_LENGTH

UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def clean_line(
    field: str, text: str, limit: int = MAX_TITLE_LENGTH, *, is_required: bool = True
) -> str:
    return _checked(field, " ".join(text.split()), limit, is_required)


def clean_body(text: str, field: str = "body", *, is_required: bool = False) -> str:
    """A browser sends CRLF, whatever was typed. Leading spaces mean something in Markdown."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _checked(field, text if text.strip() else "", MAX_BODY_LENGTH, is_required)


def key_of(name: str) -> str:
    """What a label's or a milestone's name is compared by."""
    return UNSTORABLE.sub("", " ".join(name.split())).casefold()


def _checked(field: str, text: str, limit: int, is_required: bool) -> str:
    if is_required and not text:
        raise Invalid(field, "This cannot be empty.", "missing_field")
    if len(text) > limit:
        raise Invalid(field, f"This holds {len(text):,} characters, and may hold {limit:,}.")
    if UNSTORABLE.search(text):
        raise Invalid(field, "This holds a NUL character, or half of a surrogate pair.")
    return text
