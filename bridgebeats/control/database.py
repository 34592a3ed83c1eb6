"""Short write transactions, and connections that are held only while they are used."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from threading import RLock

from django.db import connection, connections, transaction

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
    for held in connections.all(initialized_only=True):
        if held.vendor != "sqlite" and not held.in_atomic_block:
            held.close()
