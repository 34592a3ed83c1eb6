"""Everything that the firehose does with the database and Redis, away from the read loop."""

import logging
import time
from collections import Counter
from threading import Event

from bridgebeats.db import release_connection
from bridgebeats.firehose import asking, ledger
from bridgebeats.firehose.backlog import Backlog
from bridgebeats.lookups.admission import shed_counts
from bridgebeats.queueing.broker import get_broker
from bridgebeats.runtime import providers

logger = logging.getLogger(__name__)

EVERY = 1.0  # seconds
COUNT_EVERY = 3.0
TRENDING_EVERY = 30.0
AFTER_OUTAGE = 3.0


class Clerk:
    def __init__(self, backlog: Backlog, stopped: Event) -> None:
        self.cursor = backlog.position
        self.counts = Counter(lookups=0, waiting_links=0, shed_links=0)
        self._backlog = backlog
        self._stopped = stopped
        self._epoch: int | None = None
        self._next_count = self._next_trending = 0.0

    def run(self) -> None:
        while not self._stopped.wait(EVERY):
            if not self.step():
                self._stopped.wait(AFTER_OUTAGE)

    def step(self) -> bool:
        """False if a store is away. Shares are stored first, so they do not need Redis."""
        try:
            self._ask(self.store())
        except asking.OUTAGES as error:
            logger.warning("The firehose's work waits: %s", error)
            self._epoch = None
            return False
        finally:
            release_connection()
        return True

    def store(self) -> Counter[str]:
        """Returns how many times each link was seen."""
        sightings, cursor = self._backlog.unstored()
        if sightings or cursor != self.cursor:
            ledger.record(sightings, cursor)
            self._backlog.stored(len(sightings))
            self.cursor = cursor
        return Counter(sighting.link for sighting in sightings)

    def _ask(self, shares: Counter[str]) -> None:
        if (epoch := get_broker().epoch()) == self._epoch:
            asking.wish(shares)
        else:
            asking.wish_afresh(shares)
            self._epoch = epoch
        self.counts["lookups"] += asking.ask_for_wishes()
        now = time.monotonic()
        if now >= self._next_count:
            self._next_count = now + COUNT_EVERY
            ledger.count_resolved()
            self._survey()
        if now >= self._next_trending:
            self._next_trending = now + TRENDING_EVERY
            self.counts["lookups"] += asking.ask_for_trending()

    def _survey(self) -> None:
        wishlists, shed = [asking.wishlist(name) for name in providers.music_services()], shed_counts()
        self.counts["waiting_links"] = sum(map(len, wishlists))
        self.counts["shed_links"] = sum(shed.get(wishlist.name, 0) for wishlist in wishlists)
