"""Finding a substring through the database's own index.

On PostgreSQL that is a pg_trgm index on the table, which LIKE uses. On SQLite it is an FTS5 table
beside it, which triggers keep in step.
"""

from dataclasses import dataclass

from django.db import connection, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Q
from django.db.models.expressions import RawSQL

from forge.query.words import containing

TRIGRAM_LENGTH = 3


@dataclass(frozen=True)
class TextIndex:
    name: str
    table: str
    columns: tuple[str, ...]

    def holding(self, word: str, *columns: str) -> Q:
        """The rows with this word, in any letter case, in one of these columns or else in any."""
        if is_indexed_apart(word):
            return Q(pk__in=self.ids_holding(word, *columns))
        return containing(word, *(columns or self.columns))

    def ids_holding(self, word: str, *columns: str) -> RawSQL:
        """For a word that `is_indexed_apart`. The table itself is not read."""
        is_anywhere = not columns or set(columns) == set(self.columns)
        return self._ids(
            _quoted(word) if is_anywhere else f"{{{' '.join(columns)}}}: {_quoted(word)}"
        )

    def holding_folded(self, word: str) -> Q:
        """For the indexes of code. To be smaller they keep no positions, so they only narrow."""
        exact = Q((f"{self.columns[0]}__contains", word))
        if not is_indexed_apart(word):
            return exact
        starts = range(len(word) - TRIGRAM_LENGTH + 1)
        trigrams = sorted({word[start : start + TRIGRAM_LENGTH] for start in starts})
        return Q(pk__in=self._ids(" ".join(map(_quoted, trigrams)))) & exact

    def _ids(self, expression: str) -> RawSQL:
        return RawSQL(f"SELECT rowid FROM {self.name} WHERE {self.name} MATCH %s", [expression])

    @property
    def triggers(self) -> dict[str, str]:
        names = ", ".join(self.columns)
        new, old = (", ".join(f"{row}.{name}" for name in self.columns) for row in ("new", "old"))
        add = f"INSERT INTO {self.name} (rowid, {names}) VALUES (new.id, {new});"
        drop = (
            f"INSERT INTO {self.name} ({self.name}, rowid, {names}) "
            f"VALUES ('delete', old.id, {old});"
        )
        return {
            f"{self.name}_insert": f"AFTER INSERT ON {self.table} BEGIN {add} END",
            f"{self.name}_delete": f"AFTER DELETE ON {self.table} BEGIN {drop} END",
            f"{self.name}_update": f"AFTER UPDATE OF {names} ON {self.table} "
            f"WHEN ({old}) IS NOT ({new}) BEGIN {drop} {add} END",
        }


PIECES = TextIndex("search_piece_text", "search_piece", ("text",))
PATHS = TextIndex("search_path_text", "search_indexedfile", ("name",))
REPOSITORIES = TextIndex(
    "search_repository_text", "repositories_repository", ("name", "description")
)
ISSUES = TextIndex("search_issue_text", "issues_issue", ("title", "body"))
COMMENTS = TextIndex("search_comment_text", "issues_comment", ("body",))


def is_indexed_apart(word: str) -> bool:
    """Whether an FTS5 table finds it."""
    return connection.vendor == "sqlite" and len(word) >= TRIGRAM_LENGTH


def restore_triggers(database: BaseDatabaseWrapper) -> None:
    """Django alters a table on SQLite by making it anew, and its triggers are lost on the way."""
    if database.vendor != "sqlite":
        return
    with database.cursor() as cursor:
        present = {name for (name,) in cursor.execute("SELECT name FROM sqlite_master").fetchall()}
        for index in (PIECES, PATHS, REPOSITORIES, ISSUES, COMMENTS):
            if index.name in present and not present.issuperset(index.triggers):
                with transaction.atomic(database.alias):
                    for name, definition in index.triggers.items():
                        cursor.execute(f"CREATE TRIGGER IF NOT EXISTS {name} {definition}")
                    cursor.execute(f"INSERT INTO {index.name} ({index.name}) VALUES ('rebuild')")


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
