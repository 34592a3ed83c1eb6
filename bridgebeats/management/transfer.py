"""Copies an SQLite database into PostgreSQL: in one transaction, and in constant memory."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from graphlib import TopologicalSorter
from itertools import chain, islice
from pathlib import Path

import psycopg
from django.apps import apps
from django.db import connection, transaction
from django.db.models import Model

from bridgebeats.management.base import UsageError

ROWS_PER_COPY = 50_000  # the server queues a check of each reference until the statement ends
FILLED_BY_MIGRATING = {"auth_group", "auth_group_permissions", "auth_permission", "django_content_type"}


def transfer(file: Path, *, replace: bool) -> Iterator[tuple[str, int]]:
    """Yields each table with its number of rows. Nothing is stored until the last has been taken."""
    models = _in_order_of_reference()
    tables = [model._meta.db_table for model in models]
    with _opened_exclusively(file) as source, transaction.atomic():
        target = connection.connection
        _check_versions(source, target)
        target.execute(f"LOCK {', '.join(tables)}")
        if not replace:
            _check_empty(target, tables)
        target.execute(f"TRUNCATE {', '.join(tables)}")
        target.execute("SET CONSTRAINTS ALL IMMEDIATE")
        for model in models:
            yield model._meta.db_table, _copy(model, source, target)
        # The counters rather than the largest ids, so that a deleted key's or station's id is never reused.
        for table, last in source.execute("SELECT name, seq FROM sqlite_sequence WHERE seq > 0"):
            if table in tables:
                target.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, last])
        target.execute(f"ANALYZE {', '.join(tables)}")


@contextmanager
def _opened_exclusively(file: Path) -> Iterator[sqlite3.Connection]:
    """Refuses a database that is in use, since what was written to it during the copy would be lost."""
    if not (file.is_file() and file.stat().st_size):
        raise UsageError(f"There is no database at {file}.")
    try:
        with closing(sqlite3.connect(file, timeout=0)) as source:
            source.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE")
            yield source
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise UsageError(f"{file} is in use. Stop BridgeBeats first.") from None
        raise UsageError(f"Cannot read {file} as a BridgeBeats database: {error}.") from None


def _in_order_of_reference() -> list[type[Model]]:
    referred_to = {
        model: [field.related_model for field in model._meta.concrete_fields if field.is_relation]
        for model in apps.get_models(include_auto_created=True)
        if model._meta.managed and not model._meta.proxy
    }
    return list(TopologicalSorter(referred_to).static_order())  # type: ignore[arg-type]


def _check_versions(source: sqlite3.Connection, target: psycopg.Connection) -> None:
    query = "SELECT app, name FROM django_migrations"
    if set(source.execute(query)) != set(target.execute(query)):
        raise UsageError("The SQLite database is of another version. Run this version's `up` on it once.")


def _check_empty(target: psycopg.Connection, tables: list[str]) -> None:
    for table in tables:
        if table not in FILLED_BY_MIGRATING and target.execute(f"SELECT 1 FROM {table} LIMIT 1").rowcount:
            raise UsageError(f"PostgreSQL already has rows in {table}. --replace deletes all that it holds.")


def _copy(model: type[Model], source: sqlite3.Connection, target: psycopg.Connection) -> int:
    """PostgreSQL reads SQLite's forms of times, flags and JSON as they are."""
    table, count = model._meta.db_table, 0
    columns = ", ".join(f'"{field.column}"' for field in model._meta.concrete_fields)
    rows = source.execute(f"SELECT {columns} FROM {table}")
    try:
        for first in rows:
            with target.cursor().copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                for row in chain([first], islice(rows, ROWS_PER_COPY - 1)):
                    copy.write_row(row)
                    count += 1
    except psycopg.Error as error:
        reason = error.diag.message_primary or error
        raise UsageError(f"Nothing was copied, because PostgreSQL refused {table}: {reason}.") from None
    return count
