"""Sharing a few database connections between many threads."""

from django.db import connection


def release_connection() -> None:
    """Give a pooled connection back before a long wait. The next query takes another."""
    if not connection.in_atomic_block and connection.settings_dict["OPTIONS"].get("pool"):
        connection.close()
