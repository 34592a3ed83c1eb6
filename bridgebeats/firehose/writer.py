"""Everything that the firehose does with the database and Redis, away from the read loop."""

import logging
import time
from collections import Counter
from threading import Event

from bridgebeats.db import STORE_OUTAGES, release_connection
from bridgebeats.firehose import admission, shares
from bridgebeats.firehose.buffer import PostBuffer
from bridgebeats.lookups.admission import shed_counts
from bridgebeats.queueing.broker import get_broker
from bridgebeats.runtime import providers

logger = logging.getLogger(__name__)

EVERY = 1.0  # seconds
COUNT_EVERY = 3.0
TRENDING_EVERY = 30.0
AFTER_OUTAGE = 3.0


class ShareWriter:
    def __init__(self, buffer: PostBuffer, stopped: Event) -> None:
        self.cursor = buffer.position
        self.counts = Counter(lookups=0, waiting_links=0, shed_links=0)
        self._buffer = buffer
        self._stopped = stopped
        self._epoch: int | None = None
        self._next_count = self._next_trending = 0.0

    def run(self) -> None:
        while not self._stopped.wait(EVERY):
            if not self.step():
                self._stopped.wait(AFTER_OUTAGE)

    def step(self) -> bool:
        """False if the database or Redis is away. Shares are stored first, so they do not need Redis."""
        try:
            self._admit(self.store())
        except STORE_OUTAGES as error:
            logger.warning("The firehose's work waits: %s", error)
            self._epoch = None
            return False
        finally:
            release_connection()
        return True

    def store(self) -> Counter[str]:
        """Returns how many times each link was shared."""
        unstored, cursor = self._buffer.unstored()
        if unstored or cursor != self.cursor:
            shares.record(unstored, cursor)
            self._buffer.stored(len(unstored))
            self.cursor = cursor
        return Counter(share.link for share in unstored)

    def _admit(self, new_shares: Counter[str]) -> None:
        if (epoch := get_broker().epoch()) == self._epoch:
            admission.enqueue(new_shares)
        else:
            admission.rebuild_queues(new_shares)
            self._epoch = epoch
        self.counts["lookups"] += admission.start_lookups()
        now = time.monotonic()
        if now >= self._next_count:
            self._next_count = now + COUNT_EVERY
            shares.count_resolved()
            self._count_waiting()
        if now >= self._next_trending:
            self._next_trending = now + TRENDING_EVERY
            self.counts["lookups"] += admission.start_trending_lookups()

    def _count_waiting(self) -> None:
        queues, shed = [admission.queue_of(name) for name in providers.music_services()], shed_counts()
        self.counts["waiting_links"] = sum(map(len, queues))
        self.counts["shed_links"] = sum(shed.get(queue.name, 0) for queue in queues)
