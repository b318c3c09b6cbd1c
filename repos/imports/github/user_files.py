"""Reading a file that says which of a source's names is which account here."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress

from forge.accounts.models import User
from forge.accounts.profiles import user_known_as
from forge.errors import Invalid
from repos.content import text
from repos.imports.github.users import NAME

Row = tuple[int, list[str]]  # Its line's number, and its cells.

DELIMITERS = ",;\t|"
OTHER_SEPARATOR = re.compile(r"\s*(?:[-=]>|[,;|=:])\s*|\s+")
# The words of which a header's cells are made.
THEIRS = frozenset({"github", "gh", "source", "old", "from", "original"})
OURS = frozenset({"forge", "local", "target", "new", "to", "here"})
EITHER = frozenset({"user", "username", "name", "login", "account", "handle", "email", "e", "mail"})


def read_users(content: bytes) -> dict[str, User]:
    """Map each name, in lower case, to its account. A name with none beside it is left out."""
    if (decoded := text.decode(content)) is None:
        raise Invalid("users", "This is not a text file. Save it as CSV.")
    rows = _pairs(list(_rows(decoded)))
    users: dict[str, User] = {}
    problems = []
    for number, cells in rows:
        try:
            _add(users, cells)
        except Invalid as error:
            problems.append(f"Line {number}: {error.message}")
    if problems:
        raise Invalid("users", "\n".join(problems))
    if not users:
        raise Invalid("users", "It maps no name. Write each as: NAME-THERE,ACCOUNT-HERE")
    return users


def _rows(decoded: str) -> Iterator[Row]:
    lines = [re.sub(r"(^|\s)#.*", "", line) for line in decoded.replace("\ufeff", "").split("\n")]
    delimiter = max(DELIMITERS, key=lambda each: sum(each in line for line in lines))
    for number, line in enumerate(lines, 1):
        if line.strip('"').lower().startswith("sep="):  # Excel's hint.
            continue
        if delimiter not in line:
            line = OTHER_SEPARATOR.sub(delimiter, line.strip())
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        except csv.Error:
            raise Invalid("users", f"Line {number}: This is not a row of two names.") from None
        if any(cells := [cell.strip() for cell in cells]):
            yield number, cells


def _pairs(rows: list[Row]) -> list[Row]:
    """A header says which columns count, and what stands above it is a title."""
    for at, (_, cells) in enumerate(rows):
        if columns := _columns(cells):
            return [
                (number, ["".join(row[each : each + 1]) for each in columns] if row[1:] else row)
                for number, row in rows[at + 1 :]
            ]
        if any(map(_is_account, cells[1:])):
            break
    return [(number, cells if any(cells[2:]) else cells[:2]) for number, cells in rows]


def _columns(cells: list[str]) -> tuple[int, int] | None:
    """If this is a header, where it puts the names and where the accounts."""
    words = [set(re.findall("[a-z0-9]+", cell.lower())) for cell in cells]
    named = [at for at, each in enumerate(words) if each and each <= THEIRS | OURS | EITHER]
    theirs = next((at for at in named if words[at] & THEIRS), None)
    ours = next((at for at in named if words[at] & OURS and at != theirs), None)
    if theirs is None or ours is None:
        if len(named) != 2:
            return None
        is_reversed = theirs == named[1] or ours == named[0]
        theirs, ours = reversed(named) if is_reversed else named
    return None if "github" not in words[theirs] and _is_account(cells[ours]) else (theirs, ours)


def _is_account(cell: str) -> bool:
    with suppress(Invalid):
        return bool(user_known_as(cell))
    return False


def _add(users: dict[str, User], cells: list[str]) -> None:
    if len(cells) != 2:
        raise Invalid("users", "Give two columns: the name at the source, and the account here.")
    if not all(cells):
        return
    name = cells[0].lower().removeprefix("@")
    if not NAME.fullmatch(name):
        raise Invalid("users", f"{cells[0][:100]!r} is not a user name.")
    user = user_known_as(cells[1])
    if users.setdefault(name, user) != user:
        raise Invalid("users", f"An earlier line gives {name} to {users[name]}.")
