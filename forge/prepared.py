"""Queries that are built once and run many times.

Django takes several times as long to build a simple query as the database takes to answer it. That
matters for the few that every request, push or delivery makes.
"""

import copy
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import cache, wraps
from typing import Any, TypeVar, TypeVarTuple
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, Model, QuerySet

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


def prepared(build: Callable[[*Arguments], QuerySet[Any, T]]) -> Callable[[*Arguments], list[T]]:
    """Make a function that returns a queryset return its rows.

    It is called only once, with stand-ins. So it may only hand its arguments to lookups as they
    are, and they may only be text, ids, UUIDs or times, never None.
    """

    @cache
    def compiled(count: int) -> _Compiled:
        stand_ins: Any = map(_Argument, range(count))
        return _Compiled(build(*stand_ins))

    @wraps(build)
    def rows(*arguments: *Arguments) -> list[T]:
        return compiled(len(arguments)).rows(arguments)

    return rows


def first(rows: Iterable[T]) -> T | None:
    return next(iter(rows), None)


def update(row: Model, *names: str) -> None:
    """As `row.save(update_fields=names)`, for a row that is locked and so is surely there."""
    connection = connections[DEFAULT_DB_ALIAS]
    fields: Any = [*map(row._meta.get_field, names), row._meta.pk]
    *changes, which = (f'"{field.column}" = %s' for field in fields)
    values = [field.get_db_prep_save(field.pre_save(row, False), connection) for field in fields]
    with connection.cursor() as cursor:
        cursor.execute(
            f'UPDATE "{row._meta.db_table}" SET {", ".join(changes)} WHERE {which}', values
        )


class _Argument(Expression):
    def __init__(self, position: int) -> None:
        super().__init__(Field())
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


class _Compiled:
    def __init__(self, queryset: Any) -> None:
        self.queryset = queryset
        self.compiler = compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, self.parameters = compiler.as_sql()
        converters = compiler.get_converters([each[0] for each in compiler.select])
        compiler.get_converters = lambda _: converters

    def rows(self, arguments: tuple[Any, ...]) -> list[Any]:
        """Django runs it and makes the rows, from copies, as other threads are doing the same."""
        compiler, queryset = copy.copy(self.compiler), object.__new__(type(self.queryset))
        compiler.connection = connection = connections[DEFAULT_DB_ALIAS]
        if compiler.query.select_for_update and not connection.in_atomic_block:
            raise RuntimeError("a row is locked only in a transaction")
        values = [
            _adapted(arguments[each.position], connection) if type(each) is _Argument else each
            for each in self.parameters
        ]
        compiler.as_sql = lambda: (self.sql, values)
        vars(queryset).update(vars(self.queryset), _query=copy.copy(self.queryset.query))
        queryset.query.get_compiler = lambda *_, **__: compiler
        return list(queryset._iterable_class(queryset))


def _adapted(value: object, connection: Any) -> object:
    if isinstance(value, datetime):
        return connection.ops.adapt_datetimefield_value(value)
    if isinstance(value, UUID) and not connection.features.has_native_uuid_field:
        return value.hex
    if value is None:
        raise TypeError("a prepared query cannot compare with None")
    return value
