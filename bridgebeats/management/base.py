"""What every command shares: exit statuses, JSON Lines and a database that is ready."""

from typing import Any

import orjson
from django.conf import settings
from django.core.management.base import BaseCommand as DjangoCommand
from django.core.management.base import CommandError, CommandParser

from bridgebeats.management.schema import migrate_if_needed
from bridgebeats.supervisor import demo

DJANGO_OPTIONS = {"--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--force-color"}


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
        return parser

    def execute(self, *args: Any, **options: Any) -> str | None:
        if self.needs_database and self._called_from_command_line:
            migrate_if_needed()
        return super().execute(*args, **options)

    def write_json(self, record: object) -> None:
        self.stdout.write(orjson.dumps(record, option=orjson.OPT_UTC_Z).decode())
