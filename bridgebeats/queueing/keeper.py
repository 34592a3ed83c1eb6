"""The one thread of a worker that blocks on Redis: it wakes consumers and renews their leases."""

import logging
import time
from threading import Event, Thread
from typing import TYPE_CHECKING, Any

import redis

from bridgebeats.queueing import keys

if TYPE_CHECKING:
    from bridgebeats.queueing.broker import StreamsBroker

logger = logging.getLogger(__name__)

LONGEST_BLOCK = 2.0  # seconds
RENEWALS_PER_LEASE = 4


class Keeper(Thread):
    def __init__(self, broker: "StreamsBroker") -> None:
        super().__init__(name="queue-keeper", daemon=True)
        self._broker = broker
        self._stopped = Event()
        self._last_wake = "0"
        self._next_renewal = 0.0

    def run(self) -> None:
        while not self._stopped.is_set():
            try:
                self._renew_leases()
                self._relay_wakeups()
            except redis.RedisError as error:
                self._last_wake = "0"
                if not self._stopped.wait(1):
                    logger.warning("Waiting for Redis: %s", error)

    def stop(self) -> None:
        self._stopped.set()

    def _relay_wakeups(self) -> None:
        block = max(1, round((self._next_renewal - time.monotonic()) * 1000))
        reply: Any = self._broker.client.xread({keys.WAKE: self._last_wake}, block=block)
        for _, wakeups in reply:
            self._last_wake = wakeups[-1][0]
            for queue in {fields[b"queue"].decode() for _, fields in wakeups}:
                if consumer := self._broker.consumers.get(queue):
                    consumer.wakeup.set()

    def _renew_leases(self) -> None:
        if time.monotonic() < self._next_renewal:
            return
        pause = LONGEST_BLOCK
        with self._broker.client.pipeline(transaction=False) as pipe:
            for queue in list(self._broker.queues):
                pause = min(pause, self._broker.policy.limits(queue).reclaim_after / RENEWALS_PER_LEASE)
                consumer = self._broker.consumers.get(queue)
                for delivery in consumer.leased() if consumer else ():
                    ids: list[Any] = [entry.id for entry in delivery.entries]
                    pipe.xclaim(str(delivery.stream), keys.GROUP, keys.CONSUMER, 0, ids, justid=True)
            pipe.execute(raise_on_error=False)  # after a wipe there is no group, and nothing to renew
        self._next_renewal = time.monotonic() + pause
