"""The database: short transactions, a fast row mapper, and group commit."""

import asyncio
import json
import secrets
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from operator import attrgetter, itemgetter
from threading import Condition, RLock
from typing import Any, Generic, TypeVar, TypeVarTuple

import orjson
import redis
from django.conf import settings
from django.db import (
    DEFAULT_DB_ALIAS,
    InterfaceError,
    OperationalError,
    connection,
    connections,
    models,
    transaction,
)
from django.db.models.base import ModelState

M = TypeVar("M", bound=models.Model)
T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

PAGE = 500  # rows in one transaction

DATABASE_OUTAGES = (OperationalError, InterfaceError)
"""It is away, busy or full."""
STORE_OUTAGES = (*DATABASE_OUTAGES, redis.RedisError)
"""The database or Redis is away, busy or full. The work in hand is not at fault, so it waits."""

LONGEST_WRITE = 10  # seconds that a caller on an event loop waits for one

_sqlite_writer = RLock()
# Apart from each other and from those of plain views, so that none starves another.
_readers = ThreadPoolExecutor(6, "reader")
_writers = ThreadPoolExecutor(4, "writer")


@contextmanager
def writing() -> Iterator[None]:
    """A transaction. Make no network call inside it."""
    with _turn_to_write() if connection.vendor == "sqlite" else nullcontext(), transaction.atomic():
        yield


@contextmanager
def _turn_to_write() -> Iterator[None]:
    """SQLite's waiting writers sleep and try again, so a process's threads queue here instead."""
    if not _sqlite_writer.acquire(timeout=connection.settings_dict["OPTIONS"]["timeout"]):
        raise OperationalError("database is locked")
    try:
        yield
    finally:
        _sqlite_writer.release()


def release_connection() -> None:
    """Give this thread's connections, the replica's too, back to their pools before waiting on anything."""
    for alias in _pooled():
        if not (held := connections[alias]).in_atomic_block:
            held.close()


@cache
def _pooled() -> list[str]:
    return [alias for alias, database in settings.DATABASES.items() if "pool" in database["OPTIONS"]]


async def in_thread(function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """Make a short blocking call, such as a query, from an event loop. It must not write to the database."""
    return await asyncio.get_running_loop().run_in_executor(_readers, releasing, function, *arguments)


async def in_writer_thread(function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """The same for a call that may wait for the write lock. One that is given up may still take effect."""
    try:
        async with asyncio.timeout(LONGEST_WRITE):
            return await asyncio.get_running_loop().run_in_executor(_writers, releasing, function, *arguments)
    except TimeoutError:
        raise OperationalError(f"a write took more than {LONGEST_WRITE} seconds") from None


def releasing(function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """Call it, and leave this thread holding no pooled connection."""
    try:
        return function(*arguments)
    finally:
        release_connection()


def delete_in_pages(doomed: models.QuerySet[Any]) -> int:
    """In short transactions, so that lookups are never kept from the write lock for long."""
    deleted = 0
    while ids := list(doomed.values_list("pk", flat=True)[:PAGE]):
        with writing():
            doomed.filter(pk__in=ids).delete()
        deleted += len(ids)
    return deleted


def public_id() -> str:
    """The minute, so that new rows go to the end of their index, and then 52 random bits."""
    return f"{int(time.time()) // 60:07x}{secrets.randbits(52):013x}"


# The row mapper. Every step of every lookup passes through it, and the ORM's compiling of SQL for each
# row would cost several times more than the rest of the step.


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
    if unknown := values.keys() - table.defaults.keys():
        raise TypeError(f"{model.__name__} has no field named {min(unknown)}")
    made = {name: make() for name, make in table.makers.items() if name not in values}
    instance.__dict__ = {**table.defaults, **made, **values, "_state": ModelState()}
    return instance


def select(
    model: type[M],
    by: str,
    values: Collection[str | int],
    *,
    lock: bool = False,
    using: str = DEFAULT_DB_ALIAS,
) -> list[M]:
    """The rows whose column `by` is one of `values`. Locks are always taken in the order of their ids."""
    if not values:
        return []
    table, source = _table(model), connections[using]
    condition, wanted = among(by, values, using)
    suffix = " ORDER BY id FOR UPDATE" if lock and source.features.has_select_for_update else ""
    with source.cursor() as cursor:
        cursor.execute(f"{table.select} WHERE {condition}{suffix}", [wanted])
        return [_instance(model, table, row, using) for row in cursor.fetchall()]


def column(model: type[models.Model], name: str, ids: Collection[str]) -> dict[str, Any]:
    """One column of these rows, by id."""
    condition, wanted = among("id", ids)
    with connection.cursor() as cursor:
        cursor.execute(f'SELECT id, "{name}" FROM {model._meta.db_table} WHERE {condition}', [wanted])
        rows = cursor.fetchall()
    return {id: orjson.loads(value) for id, value in rows} if name in _table(model).json else dict(rows)


def among(name: str, values: Iterable[str | int], using: str = DEFAULT_DB_ALIAS) -> tuple[str, Any]:
    """A condition and its one parameter. Unlike `IN (...)`, it reads the same for any number of values."""
    if connections[using].vendor == "sqlite":
        return f'"{name}" IN (SELECT value FROM json_each(%s))', json.dumps(list(values))
    return f'"{name}" = ANY(%s)', list(values)


def lock_names(names: Collection[str]) -> None:
    """Until the transaction ends, for rows that may not exist yet. SQLite has one writer anyway."""
    if names and connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT pg_advisory_xact_lock(hashtextextended(name, 0)) FROM unnest(%s::text[]) name",
                [sorted(names)],
            )


def upsert(
    rows: Iterable[models.Model],
    *,
    columns: Sequence[str] = (),
    only_if: str = "",
    at: datetime | None = None,
) -> None:
    """Store rows of one model. With `columns`, a row that exists has only those changed.

    `only_if` is SQL about the `old` row, which otherwise stays as it is. `at` is the value of its `%s`.
    """
    ordered = sorted(rows, key=attrgetter("pk"))
    if not ordered:
        return
    table = _table(type(ordered[0]))
    updates = _updates(columns) if columns else table.updates
    statement = f"{table.insert} ON CONFLICT (id) DO UPDATE SET {updates} WHERE {only_if or 'TRUE'}"
    adapt_time = cache(connection.ops.adapt_datetimefield_value)  # most rows bear their transaction's time
    extra = (adapt_time(at),) if at else ()
    with connection.cursor() as cursor:
        cursor.executemany(statement, [_parameters(row, table, adapt_time) + extra for row in ordered])


def _instance(model: type[M], table: _Table, row: Sequence[Any], using: str) -> M:
    instance = model.__new__(model)
    values = instance.__dict__ = dict(zip(table.names, row, strict=True))
    for name in table.json:
        values[name] = values[name] and orjson.loads(values[name])
    for name in table.times:
        at: datetime | None = values[name]
        values[name] = at if not at or at.tzinfo else datetime.combine(at.date(), at.time(), UTC)
    instance._state = ModelState()
    instance._state.adding, instance._state.db = False, using
    return instance


def _parameters(
    row: models.Model, table: _Table, adapt_time: Callable[[datetime], object]
) -> tuple[Any, ...]:
    values = row.__dict__.copy()
    for name in table.json:
        values[name] = None if values[name] is None else orjson.dumps(values[name]).decode()
    for name in table.times:
        values[name] = adapt_time(values[name])
    return tuple(table.values(values))


@dataclass(eq=False)
class _Write(Generic[T]):
    rows: Sequence[T]
    stored: bool = False


class GroupCommit(Generic[T]):
    """Lets threads share a transaction instead of queueing for one each.

    One thread at a time calls `store`, with its own rows and those of the threads that are waiting.
    If that fails it tries its own alone, so one thread's trouble is never raised in another.
    """

    def __init__(self, store: Callable[[list[T]], object], most: int) -> None:
        self._store = store
        self._most = most
        self._waiting: list[_Write[T]] = []
        """The first is that of the thread whose turn it is."""
        self._turn = Condition()

    def store(self, rows: Sequence[T]) -> None:
        own = _Write(rows)
        with self._turn:
            self._waiting.append(own)
            try:
                self._turn.wait_for(lambda: own.stored or self._waiting[0] is own)
            except BaseException:  # its actor's time is up, and the turn must not stop with it
                self._waiting = [write for write in self._waiting if write is not own]
                self._turn.notify_all()
                raise
            if own.stored:
                return
            writes = self._longest_waiting()
        try:
            if len(writes) > 1:
                with suppress(Exception):
                    self._store_all(writes)
            if not own.stored:
                self._store_all([own])
        finally:
            with self._turn:
                self._waiting = [write for write in self._waiting[1:] if not write.stored]
                self._turn.notify_all()

    def _longest_waiting(self) -> list[_Write[T]]:
        writes, count = [], 0
        for write in self._waiting:
            if count >= self._most:
                break
            writes.append(write)
            count += len(write.rows)
        return writes

    def _store_all(self, writes: list[_Write[T]]) -> None:
        self._store([row for write in writes for row in write.rows])
        for write in writes:
            write.stored = True
