"""Short write transactions, and connections that are held only while they are used."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from threading import RLock

from django.db import connection, transaction

_sqlite_writer = RLock()


@contextmanager
def writing() -> Iterator[None]:
    """A transaction. Make no network call inside it.

    SQLite lets waiting writers in by sleeping and trying again, so a process's threads queue here instead.
    """
    with _sqlite_writer if connection.vendor == "sqlite" else nullcontext(), transaction.atomic():
        yield


def release_connection() -> None:
    """Give this thread's connection back to PostgreSQL's pool before waiting on anything else."""
    if connection.vendor != "sqlite" and not connection.in_atomic_block:
        connection.close()
