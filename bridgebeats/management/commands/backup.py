import sqlite3
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from bridgebeats.management.base import BaseCommand, Unfinished, UsageError
from bridgebeats.supervisor import backups
from bridgebeats.supervisor.folder import DataFolder


class Command(BaseCommand):
    help = "Save the database and the secret key to one file, while the service runs."
    needs_database = False  # a backup that is made before an upgrade must not migrate

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, metavar="PATH", help="An older backup there is replaced.")

    def handle(self, *, path: Path, **options: Any) -> None:
        try:
            backups.back_up(embedded_stores(), path)
        except (OSError, sqlite3.Error) as error:
            raise Unfinished(f"Cannot back up to {path}: {error}.") from None
        self.stdout.write(f"Backed up {settings.DATA_DIR} to {path}.")


def embedded_stores() -> DataFolder:
    if "DATABASE_URL" in settings.ENVIRONMENT:
        raise UsageError(
            "DATABASE_URL is set, so the data is not in the data folder. "
            "Use that database's own tools, such as pg_dump and pg_restore."
        )
    return DataFolder(settings.DATA_DIR)
