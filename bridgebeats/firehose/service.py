"""The firehose process."""

import time
from collections.abc import Callable
from threading import Event, Thread
from typing import Any

from django.conf import settings
from django.db import connections

from bridgebeats.firehose import ledger
from bridgebeats.firehose.backlog import Backlog
from bridgebeats.firehose.clerk import Clerk
from bridgebeats.firehose.events import MICROSECONDS
from bridgebeats.firehose.hydration import Hydrator
from bridgebeats.firehose.jetstream import Reader

PARTING = 1.0  # seconds; whatever a stalled call would have brought is read again from the cursor


class Firehose:
    def __init__(self) -> None:
        self.stopped = Event()
        self._backlog = Backlog(ledger.saved_cursor())
        self._reader = Reader(settings.JETSTREAM_URLS, self._backlog, self.stopped)
        self._hydrator = Hydrator(settings.BLUESKY_API_URL, self._backlog, self.stopped)
        self._clerk = Clerk(self._backlog, self.stopped)
        self._failure: Exception | None = None

    def run(self) -> None:
        """Until `stopped` is set. If one part fails all stop, so the process never runs half dead."""
        parts = (self._reader.run, self._hydrator.run)
        threads = [Thread(target=self._run, args=[part], daemon=True) for part in parts]
        for thread in threads:
            thread.start()
        self._run(self._clerk.run)
        self._reader.interrupt()
        for thread in threads:
            thread.join(PARTING)
        if self._failure:
            raise self._failure
        self._clerk.step()

    def details(self) -> dict[str, Any]:
        """For the heartbeat."""
        position = self._backlog.position
        return {
            "host": self._reader.host,
            "lag_seconds": position and round(max(0, time.time() - position / MICROSECONDS), 1),
            "reconnects": self._reader.reconnects,
            **self._backlog.counts,
            "waiting_reposts": self._backlog.waiting,
            **self._clerk.counts,
        }

    def _run(self, part: Callable[[], None]) -> None:
        try:
            part()
        except Exception as error:
            self._failure = error
        finally:
            self.stopped.set()
            connections.close_all()
