"""Queries whose SQL is built once and run many times, through Django's public API.

Django takes several times as long to build a simple query as the database takes to answer it. Use
this only where `bench/prepared_queries.py` shows that it pays: see docs/reference/performance.md.
"""

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from functools import cache, wraps
from itertools import count
from typing import Any, TypeVar, TypeVarTuple
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import Count, Expression, Field, Model, QuerySet, Value

M = TypeVar("M", bound=Model)
T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

ADAPTERS: dict[type, "Field[Any, Any]"] = {
    datetime: models.DateTimeField(),
    UUID: models.UUIDField(),
}


def prepared(build: Callable[[*Arguments], QuerySet[Any, T]]) -> Callable[[*Arguments], list[T]]:
    """Make a function that returns a `values_list` of text and numbers return its rows.

    It is called with placeholders, so it may only pass its arguments on to lookups. They may be
    text, ids, UUIDs, times, or a short list of those for `__in`, and never None. A bool is passed
    as it is, and the SQL is built once for each value. A single column comes flat.
    """
    run = _runner(build)

    @wraps(build)
    def values(*arguments: *Arguments) -> list[T]:
        return [row[0] if len(row) == 1 else row for row in run(*arguments)]

    return values


def prepared_models(
    *related: str, locks: bool = False
) -> Callable[[Callable[[*Arguments], QuerySet[M]]], Callable[[*Arguments], list[M]]]:
    """The same for whole instances. `related` takes the place of `select_related`.

    It names each relation after its parent: `"owner", "owner__user"`. Annotations are not read.
    """

    def decorate(build: Callable[[*Arguments], QuerySet[M]]) -> Callable[[*Arguments], list[M]]:
        parts: dict[str, _Part] = {}

        def columns(*arguments: *Arguments) -> QuerySet[M, Any]:
            queryset = build(*arguments)
            parts.update(_parts(queryset.model, related))
            return queryset.values_list(*(name for part in parts.values() for name in part.columns))

        run = _runner(columns)

        def instance(row: Sequence[Any]) -> Any:
            made = {path: part.instance(row) for path, part in parts.items()}
            for path in related:
                parent, _, name = path.rpartition("__")
                if made[path] is not None:
                    setattr(made[parent], name, made[path])
            return made[""]

        @wraps(build)
        def instances(*arguments: *Arguments) -> list[M]:
            if locks and not connections[DEFAULT_DB_ALIAS].in_atomic_block:
                raise RuntimeError("a row is locked only in a transaction")
            return list(map(instance, run(*arguments)))

        return instances

    return decorate


def counting(rows: QuerySet[M]) -> QuerySet[M, int]:
    """`rows.count()` as a queryset of one number, which can be prepared."""
    together: Any = rows.order_by().annotate(together=Value(1)).values("together")
    counts: QuerySet[M, int] = together.annotate(count=Count("*")).values_list("count", flat=True)
    return counts


def any_among(rows: Callable[[], QuerySet[Any]]) -> Callable[[], bool]:
    """`rows().exists()`, prepared. The rows may not depend on the time, or on anything else."""
    keys = prepared(lambda: rows().order_by().values_list("pk", flat=True)[:1])
    return lambda: bool(keys())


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


class _Position(str):
    """An argument's position among a query's parameters. It is text so that Django can log it."""


class _Placeholder(Expression):
    def __init__(self, position: int) -> None:
        super().__init__(Field())
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [_Position(self.position)]


def _runner(build: Callable[..., QuerySet[Any, Any]]) -> Callable[..., list[Any]]:
    """The first call of each shape goes through the ORM, and its SQL is noted on the way."""
    statements: dict[tuple[object, ...], tuple[str, Sequence[object]]] = {}

    def run(*arguments: object) -> list[Any]:
        connection = connections[DEFAULT_DB_ALIAS]
        shape, values = _flattened(arguments)

        def bound(parameters: Sequence[object]) -> list[Any]:
            return [
                _adapted(values[int(each)], connection) if type(each) is _Position else each
                for each in parameters
            ]

        if statement := statements.get(shape):
            with connection.cursor() as cursor:
                cursor.execute(statement[0], bound(statement[1]))
                return list(cursor.fetchall())
        rows: list[Any] = []

        def note(execute: Callable[..., Any], sql: str, parameters: Any, *rest: Any) -> Any:
            if "SELECT" not in sql:  # The connection is being set up.
                return execute(sql, parameters, *rest)
            result = execute(sql, bound(parameters), *rest)
            rows.extend(rest[-1]["cursor"].fetchall())
            statements[shape] = (sql, parameters)
            return result

        queryset = build(*_placeholders(shape))
        with connection.execute_wrapper(note):
            list(queryset)  # For an empty list of values, Django runs nothing.
        return rows

    return run


def _flattened(arguments: Iterable[object]) -> tuple[tuple[object, ...], list[object]]:
    shape: list[object] = []
    values: list[object] = []
    for each in arguments:
        if isinstance(each, bool):
            shape.append(each)
        elif isinstance(each, list):
            # It is padded to a power of two, so that a few queries serve for every length.
            shape.append(length := range(len(each) and 1 << (len(each) - 1).bit_length()))
            values += (each[position % len(each)] for position in length)
        else:
            shape.append("value")
            values.append(each)
    return tuple(shape), values


def _placeholders(shape: Iterable[object]) -> Iterable[object]:
    fresh = map(_Placeholder, count())
    for each in shape:
        if isinstance(each, range):
            yield [next(fresh) for _ in each]
        else:
            yield each if isinstance(each, bool) else next(fresh)


def _adapted(value: object, connection: Any) -> object:
    if value is None:
        raise TypeError("a prepared query cannot compare with None")
    field = ADAPTERS.get(type(value))
    return field.get_db_prep_value(value, connection) if field else value


class _Part:
    """The columns of a row that make one model's instance."""

    def __init__(self, model: type[Model], path: str, start: int) -> None:
        every: Any = model._meta.get_fields()
        fields = [field for field in every if field.concrete and not field.many_to_many]
        self.model, self.names = model, [field.attname for field in fields]
        self.columns = [f"{path}__{name}" if path else name for name in self.names]
        self.span, self.key = slice(start, start + len(fields)), fields.index(model._meta.pk)
        self.readers = [(at, read) for at, field in enumerate(fields) if (read := _reader(field))]

    def instance(self, row: Sequence[Any]) -> Model | None:
        values = list(row[self.span])
        if values[self.key] is None:
            return None
        for at, read in self.readers:
            if values[at] is not None:
                values[at] = read(values[at])
        return self.model.from_db(DEFAULT_DB_ALIAS, self.names, values)


@cache
def _parts(model: type[Model], related: tuple[str, ...]) -> dict[str, _Part]:
    parts = {"": (last := _Part(model, "", 0))}
    for path in related:
        parent, _, name = path.rpartition("__")
        relation: Any = parts[parent].model._meta.get_field(name)
        parts[path] = last = _Part(relation.related_model, path, last.span.stop)
    return parts


def _reader(field: Any) -> Callable[[Any], object] | None:
    """Return what turns the driver's value into the field's, where the two differ."""
    if field.is_relation:
        return _reader(field.target_field)
    if hasattr(field, "from_db_value"):
        return lambda value: field.from_db_value(value, None, connections[DEFAULT_DB_ALIAS])
    if isinstance(field, models.DateTimeField):
        return lambda value: value if value.tzinfo else value.replace(tzinfo=UTC)
    if isinstance(field, models.BooleanField | models.UUIDField):
        return field.to_python
    if isinstance(field, models.DurationField | models.DecimalField):
        raise TypeError(f"a prepared query cannot read {field}")
    return None
