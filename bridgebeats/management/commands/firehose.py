import signal
from typing import Any

from bridgebeats.db import release_connection
from bridgebeats.firehose.service import Firehose
from bridgebeats.management.base import BaseCommand
from bridgebeats.runtime.heartbeats import Heartbeat


class Command(BaseCommand):
    help = "Read Bluesky's firehose, count the music that is shared, and queue lookups for it."

    def handle(self, **options: Any) -> None:
        firehose = Firehose()
        release_connection()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: firehose.stopped.set())
        with Heartbeat("firehose", firehose.details):
            firehose.run()
