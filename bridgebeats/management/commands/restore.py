import sqlite3
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from bridgebeats.management.base import BaseCommand, Unfinished, UsageError
from bridgebeats.management.commands.backup import embedded_stores
from bridgebeats.supervisor import backups


class Command(BaseCommand):
    help = "Put a backup into the data folder."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, metavar="PATH", help="A file that `backup` wrote.")
        parser.add_argument("--replace", action="store_true", help="Delete the data that the folder holds.")

    def handle(self, *, path: Path, replace: bool, **options: Any) -> None:
        folder = embedded_stores()
        service, queue = folder.lock("up").try_acquire(), folder.lock("queue").try_acquire()
        if not (service and queue) or folder.is_running("redis"):
            raise UsageError(f"BridgeBeats is running on {folder.path}. Stop it first.")
        with service, queue:
            if backups.holds_data(folder) and not replace:
                raise UsageError(f"{folder.path} already holds data. --replace deletes it.")
            try:
                backups.restore(folder, path)
            except (OSError, sqlite3.Error) as error:
                raise Unfinished(f"Cannot restore {path}: {error}.") from None
        self.stdout.write(f"Restored {path} to {folder.path}.")
        if "REDIS_URL" in settings.ENVIRONMENT:
            self.stdout.write(
                'Before you start the service, empty its Redis: redis-cli -u "$REDIS_URL" FLUSHDB'
            )
