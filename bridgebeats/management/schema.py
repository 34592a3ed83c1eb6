"""Brings the database up to date, at the cost of one query when it already is."""

from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection

from bridgebeats.hosting.folder import DataFolder


def migrate_if_needed() -> None:
    # Even the look takes its turn: SQLite does not wait for a rival while it switches a new file to WAL.
    with DataFolder(settings.DATA_DIR).locked("migrate"):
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
