"""Reads and writes many model rows in one statement that is compiled once.

Every step of every lookup passes through here, and the ORM's per-row SQL compilation would cost
several times more than the rest of the step.
"""

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import UTC, datetime
from functools import cache
from operator import attrgetter, itemgetter
from typing import Any, TypeVar

import orjson
from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models.base import ModelState

M = TypeVar("M", bound=models.Model)


class _Table:
    def __init__(self, model: type[models.Model]) -> None:
        fields = model._meta.concrete_fields
        self.names = [field.attname for field in fields]
        columns = [f'"{field.column}"' for field in fields]
        self.select = f"SELECT {', '.join(columns)} FROM {model._meta.db_table}"
        self.insert = (
            f"INSERT INTO {model._meta.db_table} AS old ({', '.join(columns)})"
            f" VALUES ({', '.join(['%s'] * len(columns))})"
        )
        self.updates = _updates([field.column for field in fields[1:]])
        self.json = [field.attname for field in fields if isinstance(field, models.JSONField)]
        self.times = [field.attname for field in fields if isinstance(field, models.DateTimeField)]
        self.values = itemgetter(*self.names)
        self.defaults = {field.attname: field.get_default() for field in fields}
        self.makers = {f.attname: f.default for f in fields if f.has_default() and callable(f.default)}


_table = cache(_Table)


def _updates(columns: Sequence[str | None]) -> str:
    return ", ".join(f'"{column}" = excluded."{column}"' for column in columns)


def new(model: type[M], **values: object) -> M:
    """An unsaved row, as `model(**values)` would give."""
    table, instance = _table(model), model.__new__(model)
    made = {name: make() for name, make in table.makers.items() if name not in values}
    instance.__dict__ = {**table.defaults, **made, **values, "_state": ModelState()}
    return instance


def select(
    model: type[M],
    column: str,
    values: Collection[str | int],
    *,
    lock: bool = False,
    using: str = DEFAULT_DB_ALIAS,
) -> list[M]:
    """The rows whose `column` is one of `values`. Locks are always taken in the order of their ids."""
    if not values:
        return []
    table, connection = _table(model), connections[using]
    condition, wanted = among(column, values, using)
    suffix = " ORDER BY id FOR UPDATE" if lock and connection.features.has_select_for_update else ""
    with connection.cursor() as cursor:
        cursor.execute(f"{table.select} WHERE {condition}{suffix}", [wanted])
        return [_instance(model, table, row, using) for row in cursor.fetchall()]


def among(column: str, values: Iterable[str | int], using: str = DEFAULT_DB_ALIAS) -> tuple[str, Any]:
    """A condition and its one parameter. Unlike `IN (...)`, it reads the same for any number of values."""
    if connections[using].vendor == "sqlite":
        return f'"{column}" IN (SELECT value FROM json_each(%s))', json.dumps(list(values))
    return f'"{column}" = ANY(%s)', list(values)


def lock_names(names: Collection[str]) -> None:
    """Until the transaction ends, for rows that may not exist yet. SQLite has one writer anyway."""
    connection = connections[DEFAULT_DB_ALIAS]
    if names and connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT pg_advisory_xact_lock(hashtextextended(name, 0)) FROM unnest(%s::text[]) name",
                [sorted(names)],
            )


def upsert(rows: Iterable[models.Model], *, only_if: str = "", columns: Sequence[str] = ()) -> None:
    """Store rows of one model. `only_if` is SQL about the `old` row, which otherwise stays as it is.

    With `columns`, a row that exists has only those changed.
    """
    ordered = sorted(rows, key=attrgetter("pk"))
    if not ordered:
        return
    table, connection = _table(type(ordered[0])), connections[DEFAULT_DB_ALIAS]
    updates = _updates(columns) if columns else table.updates
    statement = f"{table.insert} ON CONFLICT (id) DO UPDATE SET {updates} WHERE {only_if or 'TRUE'}"
    adapt_time = cache(connection.ops.adapt_datetimefield_value)  # most rows bear their transaction's time
    with connection.cursor() as cursor:
        cursor.executemany(statement, [_parameters(row, table, adapt_time) for row in ordered])


def _instance(model: type[M], table: _Table, row: Sequence[Any], using: str) -> M:
    instance = model.__new__(model)
    values = instance.__dict__ = dict(zip(table.names, row, strict=True))
    for name in table.json:
        values[name] = values[name] and orjson.loads(values[name])
    for name in table.times:
        time: datetime | None = values[name]
        values[name] = time if not time or time.tzinfo else datetime.combine(time.date(), time.time(), UTC)
    instance._state = ModelState()
    instance._state.adding, instance._state.db = False, using
    return instance


def _parameters(row: models.Model, table: _Table, adapt_time: Callable[[datetime], object]) -> Sequence[Any]:
    values = row.__dict__.copy()
    for name in table.json:
        values[name] = None if values[name] is None else orjson.dumps(values[name]).decode()
    for name in table.times:
        values[name] = adapt_time(values[name])
    return tuple(table.values(values))
