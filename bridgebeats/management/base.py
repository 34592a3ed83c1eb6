"""What every command shares: exit statuses, JSON Lines, migrating first, and messages for outages."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import orjson
import redis
from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.core.management.base import BaseCommand as DjangoCommand
from django.core.management.base import CommandError, CommandParser
from django.db import DatabaseError, OperationalError, connection, connections

from bridgebeats.supervisor import demo
from bridgebeats.supervisor.folder import DataFolder

DJANGO_OPTIONS = {"--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--force-color"}
MIGRATION_LOCK = int.from_bytes(b"bbschema")
MIGRATION_POLL_SECONDS = 0.2


class UsageError(CommandError):
    """A wrong call: the message is printed and the exit status is 2."""

    def __init__(self, message: str) -> None:
        super().__init__(message, returncode=2)


class Unfinished(CommandError):
    """Some input has no final answer, or a check failed: the message is printed and the exit status is 1."""


class BaseCommand(DjangoCommand):
    requires_system_checks = []
    suppressed_base_arguments = DJANGO_OPTIONS

    needs_database = True
    """False for a command that works offline. Otherwise it migrates first."""

    offers_json = False
    """Adds `--json`. Standard output must then hold nothing but what `write_json` writes."""

    _called_from_command_line: bool

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, allow_abbrev=False, **kwargs)
        if self.offers_json:
            parser.add_argument("--json", action="store_true", help="Print JSON Lines.")
        # `cli` has already taken the flag out and acted on it.
        in_demo = demo.SIMULATOR_URL in settings.ENVIRONMENT
        parser.add_argument(
            "--demo", action="store_true", default=in_demo, help="Use the demo's simulator and data."
        )
        parser.add_argument("--keyless", action="store_true", help="With --demo: as it is with no keys.")
        return parser

    def execute(self, *args: Any, **options: Any) -> str | None:
        if self.needs_database and self._called_from_command_line:
            migrate_if_needed()
        return super().execute(*args, **options)

    def write_json(self, record: object) -> None:
        self.stdout.write(orjson.dumps(record, option=orjson.OPT_UTC_Z).decode())


def migrate_if_needed() -> None:
    """Brings the database up to date, at the cost of one query when it already is."""
    # SQLite is looked at only with the lock: two connections that both switch a new file to WAL do not
    # wait for each other.
    if connection.vendor != "sqlite" and _shipped_migrations() <= _applied_migrations():
        return
    with _migration_lock():
        if _shipped_migrations() - _applied_migrations():
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


@contextmanager
def _migration_lock() -> Iterator[None]:
    """A database server holds the lock itself, since its hosts share no folder and may have none."""
    if connection.vendor == "sqlite":
        with DataFolder(settings.DATA_DIR).lock("migrate").acquire():
            yield
        return
    # PgBouncer lends a server connection for one transaction, so the lock lasts for one on a second
    # connection. Those who wait hold none, or they could leave the migration without.
    with closing(connections.create_connection(connection.alias)) as holder:
        holder.ensure_connection()
        while True:
            with holder.connection.transaction(), holder.cursor() as cursor:
                cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
                cursor.execute("SELECT pg_try_advisory_xact_lock(%s)", [MIGRATION_LOCK])
                if cursor.fetchone()[0]:
                    yield
                    return
            time.sleep(MIGRATION_POLL_SECONDS)


def _shipped_migrations() -> set[tuple[str, str]]:
    return {
        (app.label, file.stem)
        for app in apps.get_app_configs()
        for file in Path(app.path, "migrations").glob("[0-9]*.py")
    }


def _applied_migrations() -> set[tuple[str, str]]:
    with connection.cursor() as cursor:
        try:
            cursor.execute("SELECT app, name FROM django_migrations")
        except DatabaseError:
            return set()
        return set(cursor.fetchall())


def describe_outage(error: Exception) -> str | None:
    """A message to print in place of a traceback, if the error means that a store cannot be used."""
    if isinstance(error, redis.ConnectionError | redis.TimeoutError):
        if "REDIS_URL" in settings.ENVIRONMENT:
            return f"Cannot reach Redis: {error} Check REDIS_URL."
        return "BridgeBeats is not running. Start it with `up`."
    # SQLite reports a damaged file with the bare base class.
    if isinstance(error, OperationalError) or type(error) is DatabaseError:
        where = "DATABASE_URL" if "DATABASE_URL" in settings.ENVIRONMENT else settings.DATA_DIR
        return f"Cannot use the database: {error}. Check {where}."
    return None
