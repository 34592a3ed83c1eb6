import os
from importlib import import_module
from io import StringIO
from typing import Any

from django.core.management import call_command
from django.core.management.base import CommandParser

from bridgebeats.management.base import BaseCommand, UsageError
from bridgebeats.queueing.broker import get_broker
from bridgebeats.supervisor.child import CODE_ROOT

SHUTDOWN_TIMEOUT_MS = 20_000  # less than the 25 s that `up` waits, and the 30 s that hosts commonly do


class Command(BaseCommand):
    help = "Run a worker process."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--threads", type=int, default=32, help="How many messages it handles at once.")
        parser.add_argument(
            "--queues", metavar="Q,Q", help="Serve only these queues, such as radio,enrichment."
        )

    def handle(self, *, threads: int, queues: str | None, **options: Any) -> None:
        # Otherwise glibc gives most threads a heap of their own, each as large as its largest batch.
        os.environ.setdefault("MALLOC_ARENA_MAX", "2")
        call_command(
            "rundramatiq",
            processes=1,
            threads=threads,
            queues=None if queues is None else read_queues(queues),
            path=[str(CODE_ROOT)],
            skip_logging=True,
            worker_shutdown_timeout=SHUTDOWN_TIMEOUT_MS,
            stdout=StringIO(),
        )


def read_queues(text: str) -> list[str]:
    import_module("actors.tasks")
    names, known = text.lower().replace(",", " ").split(), get_broker().get_declared_queues()
    for name in names or [text]:
        if name not in known:
            raise UsageError(f"There is no queue named {name!r}. Choose from {', '.join(sorted(known))}.")
    return names
