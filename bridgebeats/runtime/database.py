"""Short write transactions, and connections that are held only while they are used."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from threading import RLock

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection, connections, transaction

DATABASE_OUTAGES = (OperationalError, InterfaceError)
"""It is away, busy or full."""

_sqlite_writer = RLock()


@contextmanager
def writing() -> Iterator[None]:
    """A transaction. Make no network call inside it.

    SQLite lets waiting writers in by sleeping and trying again, so a process's threads queue here instead.
    """
    with _sqlite_writer if connection.vendor == "sqlite" else nullcontext(), transaction.atomic():
        yield


def release_connection() -> None:
    """Give this thread's connections, the replica's too, back to their pools before waiting on anything."""
    for alias in _pooled():
        if not (held := connections[alias]).in_atomic_block:
            held.close()


@cache
def _pooled() -> list[str]:
    return [alias for alias, database in settings.DATABASES.items() if "pool" in database["OPTIONS"]]
