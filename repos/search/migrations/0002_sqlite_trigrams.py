"""The triggers that fill these tables are made after every migration: see `restore_triggers`."""

import sqlite3

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from forge.errors import SetupError

TABLES = {
    "search_piece_text": "text, content=search_piece, detail=none, columnsize=0, "
    "tokenize='trigram case_sensitive 1'",
    "search_repository_text": "name, description, content=repositories_repository, "
    "tokenize=trigram",
    "search_issue_text": "title, body, content=issues_issue, tokenize=trigram",
    "search_comment_text": "body, content=issues_comment, tokenize=trigram",
}


def create(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    if schema_editor.connection.vendor != "sqlite":
        return
    if sqlite3.sqlite_version_info < (3, 34):
        raise SetupError("SQLite is too old for search. Install 3.34 or newer, or use PostgreSQL.")
    for name, definition in TABLES.items():
        schema_editor.execute(
            f"CREATE VIRTUAL TABLE {name} USING fts5({definition}, content_rowid=id)"
        )


def drop(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    if schema_editor.connection.vendor == "sqlite":
        for name in TABLES:
            for change in ("insert", "update", "delete"):
                schema_editor.execute(f"DROP TRIGGER IF EXISTS {name}_{change}")
            schema_editor.execute(f"DROP TABLE {name}")


class Migration(migrations.Migration):
    dependencies = [("search", "0001_initial"), ("issues", "0001_initial")]
    operations = [migrations.RunPython(create, drop)]
