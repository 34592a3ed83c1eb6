from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import connection

from bridgebeats.management.base import BaseCommand, UsageError
from bridgebeats.supervisor.folder import DataFolder


class Command(BaseCommand):
    help = "Copy the SQLite database into the PostgreSQL that DATABASE_URL names."

    def add_arguments(self, parser: CommandParser) -> None:
        default = DataFolder(settings.DATA_DIR).database
        parser.add_argument(
            "file", nargs="?", type=Path, default=default, help="The data folder's by default."
        )
        parser.add_argument("--replace", action="store_true", help="Delete all that PostgreSQL holds.")

    def handle(self, *, file: Path, replace: bool, **options: Any) -> None:
        if connection.vendor != "postgresql":
            raise UsageError("Set DATABASE_URL to the PostgreSQL database to move to.")
        from bridgebeats.management.transfer import transfer

        total = 0
        for table, rows in transfer(file, replace=replace):
            self.stdout.write(f"{rows:>13,}  {table}")
            total += rows
        self.stdout.write(f"Copied {total:,} rows. {file} is unchanged.")
