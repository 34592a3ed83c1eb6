"""The Dramatiq broker."""

import pkgutil
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, cast

import dramatiq
import orjson
import redis
from dramatiq import Message, Middleware

from bridgebeats.queueing.consumer import LeaseRenewer, StreamsConsumer
from bridgebeats.queueing.delivery import Delivery, Work
from bridgebeats.queueing.inspection import QueueState, inspect_queue
from bridgebeats.queueing.lanes import Lane
from bridgebeats.queueing.middleware import Lanes
from bridgebeats.queueing.outcomes import Outcomes
from bridgebeats.queueing.policy import Policy
from bridgebeats.queueing.store import NAMES, QueueStore, Stream, key
from bridgebeats.redis import connect

MOST_PER_SCRIPT = 500  # entries; a longer script would hold up every other client


class StreamsBroker(dramatiq.Broker):
    """`policy` may be the dotted name of a `Policy` class, which is then imported at first use.

    `Lanes`, `LeaseRenewer` and `Outcomes` are always installed, ahead of any other middleware. `Outcomes`
    replaces Dramatiq's `Retries`. `actor.send()` goes to the background lane, and
    `send_with_options(lane=...)` picks another.
    """

    def __init__(
        self, *, url: str, policy: Policy | str | None = None, middleware: Iterable[Middleware] = ()
    ) -> None:
        self.url = url
        self.lanes = Lanes()
        self.consumers: dict[str, StreamsConsumer] = {}
        self._policy = policy or Policy()
        renewer = LeaseRenewer(url, self.consumers, lambda: self.policy)
        outcomes = Outcomes(self.store, lambda: self.policy, self.submit)
        super().__init__([self.lanes, renewer, outcomes, *middleware])

    @cached_property
    def policy(self) -> Policy:
        if isinstance(self._policy, str):
            return cast(Policy, pkgutil.resolve_name(self._policy)())
        return self._policy

    @property
    def client(self) -> redis.Redis:
        return connect(self.url)

    def store(self, queue: str) -> QueueStore:
        return QueueStore(self.client, queue)

    def inspect(self, queue: str) -> QueueState:
        return inspect_queue(self.store(queue), self.policy.limits(queue))

    def used_queues(self) -> list[str]:
        """Every queue that any process has sent to in this epoch."""
        names: Any = self.client.smembers(NAMES)
        return sorted(name.decode() for name in names)

    def epoch(self) -> int:
        """A number that changes whenever Redis may have lost entries: at a restart or a wipe."""
        return self.store("").epoch()

    def confirm_turn(self, delivery: Delivery, operation: str) -> None:
        """For an actor about to make its call. Raises `Retry` if the delivery was held up too long."""
        queue = delivery.queue_name
        self.consume(queue).late_delivery_guard.admit(delivery, operation, self.policy.limits(queue))

    def send(self, queue: str, actor: str, *args: object, **how: Any) -> None:
        """Send to an actor by name. `how` takes the fields of `Work`."""
        self.submit([Work(Message(queue, actor, args, {}, {}), **how)])

    def submit(self, works: Iterable[Work]) -> int:
        """Add work to any queues. Returns the earliest epoch in which some of it was added."""
        by_queue = defaultdict(list)
        for work in works:
            by_queue[work.message.queue_name].append(work)
        epochs = [
            self._submit(queue, queued[start : start + MOST_PER_SCRIPT])
            for queue, queued in by_queue.items()
            for start in range(0, len(queued), MOST_PER_SCRIPT)
        ]
        return min(epochs, default=0)

    def turns(self, queue: str, works: Sequence[Work]) -> list[float]:
        """The Unix time at which each of these interactive works is due its call; 0 if it need not wait."""
        limits, now = self.policy.limits(queue), time.time()
        entries = [_entry(work, limits.batch_sizes) for work in works]
        waits = self.store(queue).run(["turns", "forecast"], entries=entries, limits=limits.for_scripts())
        return [wait and now + wait / 1000 for wait in waits]

    def _submit(self, queue: str, works: list[Work]) -> int:
        batch_sizes = self.policy.limits(queue).batch_sizes
        entries = [_entry(work, batch_sizes) for work in works]
        payloads = [orjson.dumps(work.message, option=orjson.OPT_NON_STR_KEYS) for work in works]
        while not (epoch := self.store(queue).run(["enqueue"], *payloads, entries=entries)):
            self.epoch()
        return int(epoch)

    def enqueue(self, message: Message[Any], *, delay: int | None = None) -> Message[Any]:
        lane = Lane(message.options.get("lane", Lane.BACKGROUND))
        self.emit_before("enqueue", message, delay)
        self.submit([Work(message, lane, delay=(delay or 0) / 1000)])
        self.emit_after("enqueue", message, delay)
        return message

    def declare_queue(self, queue_name: str) -> None:
        if queue_name not in self.queues:
            self.emit_before("declare_queue", queue_name)
            self.queues[queue_name] = None
            self.emit_after("declare_queue", queue_name)

    def consume(self, queue_name: str, prefetch: int = 1, timeout: int = 30000) -> StreamsConsumer:
        """There is no prefetch: a consumer claims only what a free thread can start."""
        if queue_name not in self.consumers:
            store = self.store(queue_name)
            self.consumers[queue_name] = StreamsConsumer(store, self.policy, self.lanes, timeout / 1000)
        return self.consumers[queue_name]

    def flush(self, queue_name: str) -> None:
        for name in self.client.scan_iter(key(queue_name, "*"), count=1000):
            self.client.delete(name)

    def flush_all(self) -> None:
        for queue in {*self.queues, *self.used_queues()}:
            self.flush(queue)

    def join(self, queue_name: str, *, timeout: int | None = None) -> None:
        deadline = time.monotonic() + timeout / 1000 if timeout else float("inf")
        while self.store(queue_name).run(["size"]):
            if time.monotonic() > deadline:
                raise dramatiq.QueueJoinTimeout(queue_name)  # type: ignore[no-untyped-call]
            time.sleep(0.01)


def get_broker() -> StreamsBroker:
    return cast(StreamsBroker, dramatiq.get_broker())


def _entry(work: Work, batch_sizes: Mapping[str, int]) -> dict[str, object]:
    return {
        "stream": str(_stream_for(work, batch_sizes)),
        "delay": work.delay * 1000,
        "fields": _fields(work),
    }


def _stream_for(work: Work, batch_sizes: Mapping[str, int]) -> Stream:
    if work.operation not in batch_sizes:
        return Stream(work.message.queue_name, work.lane)
    return Stream(work.message.queue_name, work.lane, work.operation, work.partition.lower())


def _fields(work: Work) -> dict[str, str]:
    fields = {
        "operation": work.operation,
        "value": work.value,
        "followUp": "1" * work.follow_up,
        "caller": work.operation and work.caller.name,
        "part": work.operation and work.caller.part,
        "began": str(round(work.began * 1000)) if work.began else "",
        "enqueuedAt": str(round(work.since * 1000)) if work.since else "",
        "once": _once_name(work.message) if work.once else "",
    }
    return {name: value for name, value in fields.items() if value}


def _once_name(message: Message[Any]) -> str:
    """Equal for messages with the same actor and arguments. Each entry stores its own."""
    return orjson.dumps([message.actor_name, *message.args], option=orjson.OPT_NON_STR_KEYS).decode()
