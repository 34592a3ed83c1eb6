"""The firehose process."""

import time
from collections.abc import Callable
from threading import Event, Thread
from typing import Any

from django.conf import settings
from django.db import connections

from bridgebeats.firehose import shares
from bridgebeats.firehose.buffer import PostBuffer
from bridgebeats.firehose.events import MICROSECONDS
from bridgebeats.firehose.hydration import Hydrator
from bridgebeats.firehose.jetstream import Reader
from bridgebeats.firehose.writer import ShareWriter

STOP_SECONDS = 1.0  # to wait for a thread; what it had not finished is read again from the cursor


class Firehose:
    def __init__(self) -> None:
        self.stopped = Event()
        self._buffer = PostBuffer(shares.saved_cursor())
        self._reader = Reader(settings.JETSTREAM_URLS, self._buffer, self.stopped)
        self._hydrator = Hydrator(settings.BLUESKY_API_URL, self._buffer, self.stopped)
        self._writer = ShareWriter(self._buffer, self.stopped)
        self._failure: Exception | None = None

    def run(self) -> None:
        """Until `stopped` is set. If one thread fails, all stop."""
        parts = (self._reader.run, self._hydrator.run)
        threads = [Thread(target=self._run, args=[part], daemon=True) for part in parts]
        for thread in threads:
            thread.start()
        self._run(self._writer.run)
        self._reader.interrupt()
        for thread in threads:
            thread.join(STOP_SECONDS)
        if self._failure:
            raise self._failure
        self._writer.step()

    def details(self) -> dict[str, Any]:
        """For the heartbeat."""
        position = self._buffer.position
        return {
            "host": self._reader.host,
            "lag_seconds": position and round(max(0, time.time() - position / MICROSECONDS), 1),
            "reconnects": self._reader.reconnects,
            **self._buffer.counts,
            "waiting_reposts": self._buffer.waiting,
            **self._writer.counts,
        }

    def _run(self, part: Callable[[], None]) -> None:
        try:
            part()
        except Exception as error:
            self._failure = error
        finally:
            self.stopped.set()
            connections.close_all()
