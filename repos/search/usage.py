from django.db import OperationalError, connection

from forge.storage.usage import Findings, Share, Usage, share, surveyed

SIZE = {
    "sqlite": """
        SELECT SUM(pgsize) FROM dbstat WHERE aggregate = TRUE
        AND name IN (SELECT name FROM sqlite_master WHERE tbl_name GLOB 'search_*')
    """,
    "postgresql": """
        SELECT SUM(pg_table_size(oid))::bigint FROM pg_class
        WHERE starts_with(relname, 'search_') AND relkind IN ('r', 'i') AND pg_table_is_visible(oid)
    """,
}


@surveyed("search")
def measure_index() -> int | None:
    """SQLite reads every page of the index to answer."""
    with connection.cursor() as cursor:
        try:
            cursor.execute(SIZE[connection.vendor])
        except OperationalError:  # Not every build of SQLite has dbstat.
            return None
        size: int = cursor.fetchone()[0]
    return size


@share
def of_search(findings: Findings) -> Share:
    return Share([Usage("Search index", findings.get("search"), "A part of the database.")])
