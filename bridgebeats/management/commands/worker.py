import os
from io import StringIO
from typing import Any

from django.core.management import call_command
from django.core.management.base import CommandParser

from bridgebeats.management.base import BaseCommand
from bridgebeats.supervisor.child import CODE_ROOT

SHUTDOWN_TIMEOUT_MS = 20_000  # less than the 25 s that `up` waits, and the 30 s that hosts commonly do


class Command(BaseCommand):
    help = "Run a worker process."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--threads", type=int, default=32, help="How many messages it handles at once.")

    def handle(self, *, threads: int, **options: Any) -> None:
        # Otherwise glibc gives most threads a heap of their own, each as large as its largest batch.
        os.environ.setdefault("MALLOC_ARENA_MAX", "2")
        call_command(
            "rundramatiq",
            processes=1,
            threads=threads,
            path=[str(CODE_ROOT)],
            skip_logging=True,
            worker_shutdown_timeout=SHUTDOWN_TIMEOUT_MS,
            stdout=StringIO(),
        )
