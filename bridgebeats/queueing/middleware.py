"""The middleware that owns the lane order, the bulk gate and a worker's threads."""

import logging
from typing import TYPE_CHECKING, cast

import redis
from dramatiq import Broker, Middleware, Worker

from bridgebeats.queueing.keeper import Keeper
from bridgebeats.queueing.lanes import Lane, lane_order
from bridgebeats.queueing.policy import Limits
from bridgebeats.queueing.threads import Threads
from bridgebeats.queueing.timing import should_flush
from bridgebeats.redis import problems

if TYPE_CHECKING:
    from bridgebeats.queueing.broker import StreamsBroker

logger = logging.getLogger(__name__)


class LaneOrder:
    """One queue's count of dequeues, and its bulk lane as last seen."""

    def __init__(self) -> None:
        self.gate_open = False
        self._bulk_ready = False
        self._dequeues = 0

    def next(self, count: int, limits: Limits) -> list[tuple[Lane, ...]]:
        """The orders of the next `count` dequeues."""
        dequeues = range(self._dequeues + 1, self._dequeues + 1 + count)
        return [lane_order(n, limits.aging_interval, bulk_ready=self._bulk_ready) for n in dequeues]

    def observe(self, dequeued: int, depth: int, age: float, batch_due: bool, limits: Limits) -> bool:
        """Take in what a read found. True if it would have been allowed more of the bulk lane."""
        self._dequeues += dequeued
        was_open, was_ready = self.gate_open, self._bulk_ready
        self.gate_open = should_flush(depth, age, limits.gate_size, limits.gate_age)
        self._bulk_ready = self.gate_open or bool(batch_due)
        return self.gate_open > was_open or self._bulk_ready > was_ready


class Lanes(Middleware):
    """Dramatiq has no hook before a dequeue, so each consumer comes here for its order and its threads."""

    def __init__(self) -> None:
        self.threads = Threads(1)
        self.stopping = False
        self._orders: dict[str, LaneOrder] = {}
        self._keeper: Keeper | None = None

    def order_for(self, queue: str) -> LaneOrder:
        return self._orders.setdefault(queue, LaneOrder())

    def before_worker_boot(self, broker: Broker, worker: Worker) -> None:
        streams = cast("StreamsBroker", broker)
        self.threads = Threads(worker.worker_threads)
        self.stopping = False
        self._keeper = Keeper(streams)
        self._keeper.start()
        try:
            for problem in problems(streams.client):
                logger.warning(problem)
        except redis.RedisError as error:
            logger.warning("Waiting for Redis: %s", error)

    def before_worker_shutdown(self, broker: Broker, worker: Worker) -> None:
        # Dramatiq lets consumers go on fetching while it waits for the running actors.
        self.stopping = True

    def after_worker_shutdown(self, broker: Broker, worker: Worker) -> None:
        if self._keeper:
            self._keeper.stop()
