from typing import Any

from django.core.management.base import CommandParser

from bridgebeats.management.base import BaseCommand


class Command(BaseCommand):
    """Takes the place of Django's own, which hosts such as Heroku run in every build."""

    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--noinput", "--no-input", "--clear", "--dry-run", action="store_true")

    def handle(self, **options: Any) -> None:
        self.stdout.write("There is nothing to collect: static files are served from where they are.")
