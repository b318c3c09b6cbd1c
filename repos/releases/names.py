"""What people type for a release or an asset, made fit to store."""

from forge.errors import Invalid
from repos.git.names import TAGS, name_problem
from repos.issues.texts import UNSTORABLE, clean_line
from repos.releases.models import MAX_NAME_LENGTH, MAX_NOTES_LENGTH


class BadName(Invalid):
    """An asset cannot have this name."""

    def __init__(self, message: str, code: str = "invalid") -> None:
        super().__init__("name", message, code)


def clean_tag(name: str, field: str = "tag_name") -> str:
    if not (name := name.strip().removeprefix(TAGS)):
        raise Invalid(field, "Name the release's tag, such as v1.0.", "missing_field")
    if problem := name_problem(TAGS + name):
        raise Invalid(field, f"Git cannot store a tag of this name: {problem}.")
    return name


def clean_title(field: str, text: str) -> str:
    return clean_line(field, text, MAX_NAME_LENGTH, is_required=False)


def clean_notes(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if len(text) > MAX_NOTES_LENGTH:
        raise Invalid(
            "body", f"This holds {len(text):,} characters, and may hold {MAX_NOTES_LENGTH:,}."
        )
    if UNSTORABLE.search(text):
        raise Invalid("body", "This holds a NUL character, or half of a surrogate pair.")
    return text if text.strip() else ""


def clean_file_name(name: str) -> str:
    if not (name := name.strip()):
        raise BadName("Give the file a name.", "missing_field")
    if len(name) > MAX_NAME_LENGTH:
        raise BadName(f"A file's name holds at most {MAX_NAME_LENGTH} characters.")
    if (
        name in (".", "..")
        or UNSTORABLE.search(name)
        or any(c in "/\\\x7f" or c < " " for c in name)
    ):
        raise BadName("A file's name cannot be . or .., or hold a slash or a control character.")
    return name
