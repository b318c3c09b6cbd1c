"""An idle or queued thread returns its connection to a pool, as each holds a megabyte or two.

The one used last is used next, so however many threads a process has, only a few stay open.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from django.db.backends.sqlite3 import base

from forge.db.sqlite.turns import Turn
from forge.db.statements import is_write

MOST_SPARE = 3

_spare: dict[object, list[sqlite3.Connection]] = defaultdict(list)


class Cursor(base.SQLiteCursorWrapper):
    database: "DatabaseWrapper"

    def execute(self, query: str, params: Any = None) -> Any:
        return self.database.in_turn(super().execute, query, params)

    def executemany(self, query: str, param_list: Any) -> Any:
        return self.database.in_turn(super().executemany, query, param_list)


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._cursors: WeakSet[sqlite3.Cursor] = WeakSet()
        self._turn: Turn | None = None

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        with suppress(IndexError):
            return _spare[self.settings_dict["NAME"]].pop()
        return super().get_new_connection(conn_params)

    def create_cursor(self, name: Any = None) -> Any:
        self._cursors.add(cursor := self.connection.cursor(factory=Cursor))
        cursor.database = self
        return cursor

    def in_turn(self, execute: Callable[[str, Any], Any], sql: str, parameters: Any) -> Any:
        """A turn lasts for a transaction, or for a write outside any."""
        try:
            if self._turn is None and (sql.startswith("BEGIN IMMEDIATE") or is_write(sql)):
                self._turn = Turn(f"{self.settings_dict['NAME']}-turns")
                self._turn.wait()
            return execute(sql, parameters)
        finally:
            self._pass_turn_on()

    def commit(self) -> None:
        try:
            super().commit()
        finally:
            self._pass_turn_on()

    def rollback(self) -> None:
        try:
            super().rollback()
        finally:
            self._pass_turn_on()

    def hand_on(self) -> None:
        """A transaction, or a cursor that is half read, would show the next thread stale data."""
        if self.connection and not self.connection.in_transaction and not self._cursors:
            _spare[self.settings_dict["NAME"]].append(self.connection)
            self.connection = None
            self._keep_spare(MOST_SPARE)

    def close_if_unusable_or_obsolete(self) -> None:
        """Django calls this around each request, and the workers after each piece of work."""
        super().close_if_unusable_or_obsolete()
        self.hand_on()

    def close(self) -> None:
        """The spare ones too: none may cross a fork, or outlive its file."""
        self._end_turn()
        super().close()
        self._keep_spare(0)

    def _pass_turn_on(self) -> None:
        if self._turn and not self.connection.in_transaction:
            self._end_turn()

    def _end_turn(self) -> None:
        turn, self._turn = self._turn, None
        if turn:
            turn.end()

    def _keep_spare(self, count: int) -> None:
        spare = _spare[self.settings_dict["NAME"]]
        with suppress(IndexError):
            while len(spare) > count:
                spare.pop(0).close()
