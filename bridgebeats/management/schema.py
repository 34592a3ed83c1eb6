"""Brings the database up to date, at the cost of one query when it already is."""

from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection

from bridgebeats.hosting.folder import DataFolder


def migrate_if_needed() -> None:
    # A database server is looked at without the lock, because its hosts may have no data folder. SQLite
    # is not: two connections that both switch a new file to WAL do not wait for each other.
    if connection.vendor != "sqlite" and _shipped() <= _applied():
        return
    with DataFolder(settings.DATA_DIR).lock("migrate").acquire():
        if _shipped() - _applied():
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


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
