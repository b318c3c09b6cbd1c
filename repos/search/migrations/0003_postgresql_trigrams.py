"""Django compares UPPER(column) to ignore letter case, so that is what is indexed."""

from django.apps.registry import Apps
from django.db import DatabaseError, migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from forge.errors import SetupError

INDEXES = {
    "search_piece_text": ("search_piece", "text"),
    "search_repository_name": ("repositories_repository", "UPPER(name)"),
    "search_repository_description": ("repositories_repository", "UPPER(description)"),
    "search_issue_title": ("issues_issue", "UPPER(title)"),
    "search_issue_body": ("issues_issue", "UPPER(body)"),
    "search_comment_body": ("issues_comment", "UPPER(body)"),
}


def create(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    if schema_editor.connection.vendor != "postgresql":
        return
    try:
        schema_editor.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
    except DatabaseError as error:
        raise SetupError(
            f"search needs PostgreSQL's extension pg_trgm: {str(error).splitlines()[0]}. Install "
            "PostgreSQL's contrib package, and run CREATE EXTENSION pg_trgm in Forge's database."
        ) from None
    for name, (table, value) in INDEXES.items():
        schema_editor.execute(f"CREATE INDEX {name} ON {table} USING gin ({value} gin_trgm_ops)")


def drop(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    if schema_editor.connection.vendor == "postgresql":
        for name in INDEXES:
            schema_editor.execute(f"DROP INDEX {name}")


class Migration(migrations.Migration):
    dependencies = [("search", "0002_sqlite_trigrams")]
    operations = [migrations.RunPython(create, drop)]
