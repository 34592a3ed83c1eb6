import signal
from threading import Event
from typing import Any

from actors.schedule import ON_DEAD_LETTERS, SCHEDULE
from bridgebeats.management.base import BaseCommand
from bridgebeats.runtime.scheduler import Scheduler


class Command(BaseCommand):
    help = "Flushes aged batches and sends scheduled work. Any number may run; one at a time leads."

    def handle(self, **options: Any) -> None:
        stopped = Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stopped.set())
        with Scheduler(SCHEDULE, ON_DEAD_LETTERS):
            stopped.wait()
