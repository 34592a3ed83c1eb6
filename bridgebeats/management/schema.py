"""Brings the database up to date, at the cost of one query when it already is."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection

from bridgebeats.supervisor.folder import DataFolder

MIGRATION_LOCK = int.from_bytes(b"bbschema")


def migrate_if_needed() -> None:
    # SQLite is looked at only with the lock: two connections that both switch a new file to WAL do not
    # wait for each other.
    if connection.vendor != "sqlite" and _shipped() <= _applied():
        return
    with _alone():
        if _shipped() - _applied():
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


@contextmanager
def _alone() -> Iterator[None]:
    """A database server holds the lock itself, since its hosts share no folder and may have none."""
    if connection.vendor == "sqlite":
        with DataFolder(settings.DATA_DIR).lock("migrate").acquire():
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])


def _shipped() -> set[tuple[str, str]]:
    return {
        (app.label, file.stem)
        for app in apps.get_app_configs()
        for file in Path(app.path, "migrations").glob("[0-9]*.py")
    }


def _applied() -> set[tuple[str, str]]:
    with connection.cursor() as cursor:
        try:
            cursor.execute("SELECT app, name FROM django_migrations")
        except DatabaseError:
            return set()
        return set(cursor.fetchall())
