"""Reading a file that says which of a source's names is which account here."""

import csv
import re
from collections.abc import Iterator

from forge.accounts.models import User
from forge.accounts.profiles import user_known_as
from forge.errors import Invalid
from repos.content import text
from repos.imports.github.users import NAME

Row = tuple[int, list[str]]  # Its line's number, and its cells.

SEPARATOR = re.compile(r"[,;\t|]|[-=]>|[=:]")
# A row is a header if one of its cells is made of these words.
HEADINGS = frozenset(
    {
        *("github", "gh", "source", "old", "from", "original", "mannequin"),
        *("forge", "local", "target", "new", "to", "here"),
        *("user", "username", "name", "login", "account", "handle", "email", "e", "mail"),
    }
)
OURS = frozenset({"forge", "local", "target", "new", "to", "here"})


def read_users(content: bytes) -> dict[str, User]:
    """Map each name, in lower case, to its account. A name with none beside it is left out."""
    if (decoded := text.decode(content)) is None:
        raise Invalid("users", "This is not a text file. Save it as CSV.")
    rows = _below_header(list(_rows(decoded)))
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
    for number, line in enumerate(decoded.split("\n"), 1):
        line = re.sub(r"(^|\s)#.*", "", line.replace("\ufeff", "")).rstrip()
        if line.strip('"').lower().startswith("sep="):  # Excel's hint.
            continue
        commas = SEPARATOR.sub(",", line) if SEPARATOR.search(line) else ",".join(line.split())
        try:
            cells = [cell.strip() for cell in next(csv.reader([commas], skipinitialspace=True), [])]
        except csv.Error:
            raise Invalid("users", f"Line {number}: This is not a row of two names.") from None
        if any(cells):
            filled = [cell for cell in cells if cell]
            yield number, filled if len(filled) > 1 else cells[:2] if any(cells[:2]) else filled


def _below_header(rows: list[Row]) -> list[Row]:
    """What stands above a header is a title. A header may put the accounts first."""
    at = next((at for at, (_, cells) in enumerate(rows) if len(cells) > 1 and all(cells)), None)
    if at is None or not _is_header(headings := rows[at][1]):
        return rows
    is_reversed = _words(headings[0]) & OURS and not _words(headings[1]) & OURS
    return [(number, cells[::-1] if is_reversed else cells) for number, cells in rows[at + 1 :]]


def _words(cell: str) -> set[str]:
    return set(re.findall("[a-z0-9]+", cell.lower()))


def _is_header(cells: list[str]) -> bool:
    is_worded = any(words and words <= HEADINGS for words in map(_words, cells))
    return is_worded and not User.objects.filter(login__lower=cells[1].lower()).exists()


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
