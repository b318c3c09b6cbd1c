"""Searching the indexed files."""

import re
from dataclasses import dataclass
from typing import Any

from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import F, Lookup, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.sql.compiler import SQLCompiler

from forge.accounts.callers import Caller
from forge.errors import Invalid
from repos.repositories.models import Repository
from repos.search.code.indexing import behind
from repos.search.code.languages import written_in
from repos.search.hits import Hits, hits_of
from repos.search.models import IndexedFile, Piece
from repos.search.scope import SCOPES, repositories_in
from repos.search.terms import fold, parse
from repos.search.trigrams import TRIGRAM_LENGTH, pieces_holding


@dataclass(frozen=True)
class FoundCode:
    hits: Hits
    words: list[str]  # Folded.
    is_behind: bool  # Some of the repositories are still being indexed.
    is_cut_short: bool


class Like(Lookup[str]):
    prepare_rhs = False

    def as_sql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> tuple[str, Any]:
        column, _ = self.process_lhs(compiler, connection)
        return f"{column} LIKE %s ESCAPE '\\'", [self.rhs]


def find_code(text: str, caller: Caller) -> FoundCode:
    """Find the files that hold every word, in the order of their repositories and paths."""
    meanings = {
        "path": _at_path,
        "filename": lambda name: _at_path(f"*/{name}"),
        "extension": lambda suffix: _at_path(f"*.{suffix.lstrip('.')}"),
        "language": written_in,
    }
    query = parse(text, [*SCOPES, *meanings])
    words = [fold(word) for word in query.words]
    if words and max(map(len, words)) < TRIGRAM_LENGTH and not query.values("repo"):
        raise Invalid(
            "q",
            "A search of all code needs a word of three characters or more. "
            "For a shorter one, add repo:OWNER/NAME.",
        )
    scope = _ids_of(repositories_in(query, caller))
    repositories = Repository.objects.filter(pk__in=scope)
    files = IndexedFile.objects.filter(query.condition(meanings)).exclude(blob="")
    pieces = Piece.objects.filter(repository__in=scope)
    for word in words:
        files = files.filter(pk__in=pieces.filter(pieces_holding(word)).values("file"))
    if not words:
        files = files.filter(repository__in=scope)
    return FoundCode(
        hits_of(files.order_by("repository", "path")),
        words,
        is_behind=behind(repositories).exists(),
        is_cut_short=repositories.filter(code_index__is_cut_short=True).exists(),
    )


def _ids_of(repositories: QuerySet[Repository]) -> RawSQL:
    """Writing the SQL of who may read what costs more than running it, so it is written once."""
    return RawSQL(*repositories.values("pk").query.sql_with_params())


def _at_path(value: str) -> Q:
    """A part of a path. A slash before it ties it to the root, and a star in it to the end."""
    parts = re.split(r"\*+", fold(value))
    pattern = "%".join(map(connection.ops.prep_for_like_query, parts))
    start, end = "" if value.startswith("/") else "%", "" if len(parts) > 1 else "%"
    return Q(Like(F("name"), f"{start}{pattern}{end}"))
