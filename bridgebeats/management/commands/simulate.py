from argparse import Namespace
from typing import Any

from django.core.management.base import CommandParser

from bridgebeats.management.base import BaseCommand
from bridgebeats.simulator import cli


class Command(BaseCommand):
    help = "Serve stand-ins for the music services, over a catalogue of invented music."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        cli.add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        cli.run(Namespace(**options))
