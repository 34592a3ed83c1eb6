"""The middleware that owns the lane order, the bulk gate and a worker's threads."""

from collections import Counter
from threading import Event, Lock

from dramatiq import Broker, Middleware, Worker

from bridgebeats.queueing.lanes import Lane, lane_order
from bridgebeats.queueing.policy import Limits, should_flush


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
        """Record what a read found. True if more of the bulk lane is now open, so it should read again."""
        self._dequeues += dequeued
        was_open, was_ready = self.gate_open, self._bulk_ready
        self.gate_open = should_flush(depth, age, limits.gate_size, limits.gate_age)
        self._bulk_ready = self.gate_open or bool(batch_due)
        return self.gate_open > was_open or self._bulk_ready > was_ready


class ThreadShares:
    """Shares a worker's threads between its queues, so that a slow queue cannot take them all.

    A queue gets another thread only while it holds no more than are free. Its lower lanes may use one fewer
    than it gets, which keeps a thread for interactive work.
    """

    def __init__(self, count: int) -> None:
        self._free = count
        self._kept = 1 if count > 1 else 0
        self._held: Counter[str] = Counter()
        self._starved: dict[str, tuple[int, Event]] = {}
        self._lock = Lock()

    def reserve(self, queue: str, freed: Event) -> tuple[int, int]:
        """Take the queue's share: how many threads, and how many of them lower lanes may use.

        If lower lanes get none, `freed` is set once another queue has given enough back to change that.
        """
        with self._lock:
            share = self._share(queue)
            self._free -= share
            self._held[queue] += share
            if share <= self._kept:
                self._starved[queue] = (share, freed)
            return share, max(0, share - self._kept)

    def release(self, queue: str, count: int) -> None:
        with self._lock:
            self._free += count
            self._held[queue] -= count
            for other, (share, freed) in list(self._starved.items()):
                if other != queue and self._share(other) > share:
                    del self._starved[other]
                    freed.set()

    def _share(self, queue: str) -> int:
        return min(self._free, max(0, (self._free - self._held[queue]) // 2 + 1))


class Lanes(Middleware):
    """Dramatiq has no hook before a dequeue, so each consumer comes here for its order and its threads."""

    def __init__(self) -> None:
        self.threads = ThreadShares(1)
        self.stopping = False
        self._orders: dict[str, LaneOrder] = {}

    def order_for(self, queue: str) -> LaneOrder:
        return self._orders.setdefault(queue, LaneOrder())

    def before_worker_boot(self, broker: Broker, worker: Worker) -> None:
        self.threads = ThreadShares(worker.worker_threads)
        self.stopping = False

    def before_worker_shutdown(self, broker: Broker, worker: Worker) -> None:
        # Dramatiq lets consumers go on fetching while it waits for the running actors.
        self.stopping = True
