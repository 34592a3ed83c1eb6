"""Keeps the pace when deliveries are held up between their claims and their calls."""

import time
from threading import Lock

from dramatiq import Retry

from bridgebeats.queueing.delivery import Delivery
from bridgebeats.queueing.policy import EVERY_OPERATION, Limits
from bridgebeats.queueing.store import QueueStore

LATE = 0.25  # seconds


class Latecomers:
    """A stalled database or process would otherwise release all of one queue's waiting calls together.

    One latecomer in each interval still goes, so a machine on which all are late makes progress.
    """

    def __init__(self, store: QueueStore) -> None:
        self._store = store
        self._lock = Lock()
        self._last_call = float("-inf")

    def admit(self, delivery: Delivery, operation: str, limits: Limits) -> None:
        """Call this just before the call. Raises `Retry` if the delivery must queue for another turn."""
        late = time.monotonic() - delivery.claimed_at > LATE
        paused = late and any(p.operation in (EVERY_OPERATION, operation) for p in self._store.pauses())
        interval = 1 / limits.requests_per_second if limits.requests_per_second else 0
        with self._lock:
            if paused or (late and time.monotonic() - self._last_call < interval):
                delivery.made_call = False
                raise Retry("its turn has passed", delay=1)
            self._last_call = time.monotonic()
