"""The Dramatiq broker."""

import pkgutil
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, cast

import dramatiq
import orjson
import redis
from dramatiq import Message, Middleware

from bridgebeats.queueing import keys
from bridgebeats.queueing.consumer import StreamsConsumer
from bridgebeats.queueing.delivery import Delivery, Work
from bridgebeats.queueing.keys import Stream
from bridgebeats.queueing.lanes import Lane
from bridgebeats.queueing.middleware import Lanes
from bridgebeats.queueing.outcomes import Outcomes
from bridgebeats.queueing.policy import Policy
from bridgebeats.queueing.store import QueueStore
from bridgebeats.redis import connect, server_info

MOST_PER_SCRIPT = 500  # entries; a longer script would hold up every other client


class StreamsBroker(dramatiq.Broker):
    """`policy` may be the dotted name of a `Policy` class, which is then imported at first use.

    `Lanes` and `Outcomes` are always installed, ahead of any other middleware. They replace Dramatiq's
    `Retries`. `actor.send()` goes to the background lane; `send_with_options(lane=...)` picks another.
    """

    def __init__(
        self, *, url: str, policy: Policy | str | None = None, middleware: Iterable[Middleware] = ()
    ) -> None:
        self.url = url
        self.lanes = Lanes()
        self.consumers: dict[str, StreamsConsumer] = {}
        self._policy = policy or Policy()
        super().__init__([self.lanes, Outcomes(), *middleware])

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

    def used_queues(self) -> list[str]:
        """Every queue that any process has sent to in this epoch."""
        names: Any = self.client.smembers(keys.NAMES)
        return sorted(name.decode() for name in names)

    def epoch(self) -> int:
        """A number that changes whenever Redis may have lost entries: at a restart or a wipe."""
        server = str(server_info(self.client).get("run_id", ""))
        return int(self.store("").run(["epoch"], server=server))

    def restore(self, queue: str) -> int:
        """Give Redis back the pauses and spending that it may have lost. Returns the epoch."""
        epoch = self.epoch()
        self.store(queue).impose(*self.policy.recall(queue))
        return epoch

    def confirm_turn(self, delivery: Delivery, operation: str) -> None:
        """For an actor about to make its call. Raises `Retry` if the delivery was held up too long."""
        queue = delivery.queue_name
        self.consume(queue).latecomers.admit(delivery, operation, self.policy.limits(queue))

    def store_pause(self, delivery: Delivery) -> None:
        """In Redis at once, since the policy may be slow, and again after it, in case of a wipe between."""
        if pause := delivery.pause:
            store = self.store(delivery.queue_name)
            with suppress(redis.RedisError):
                store.impose([pause])
            self.policy.remember(delivery.queue_name, pause)
            store.impose([pause])
            delivery.pause = None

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

    def _submit(self, queue: str, works: list[Work]) -> int:
        batch_sizes = self.policy.limits(queue).batch_sizes
        entries = [
            {
                "stream": str(_stream_for(work, batch_sizes)),
                "delay": work.delay * 1000,
                "fields": _fields(work),
            }
            for work in works
        ]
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
            self.consumers[queue_name] = StreamsConsumer(self, queue_name, timeout / 1000)
        return self.consumers[queue_name]

    def flush(self, queue_name: str) -> None:
        for key in self.client.scan_iter(keys.key(queue_name, "*"), count=1000):
            self.client.delete(key)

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


def _stream_for(work: Work, batch_sizes: Mapping[str, int]) -> Stream:
    if work.lane is Lane.INTERACTIVE or work.operation not in batch_sizes:
        return Stream(work.message.queue_name, work.lane)
    return Stream(work.message.queue_name, work.lane, work.operation, work.partition.lower())


def _fields(work: Work) -> dict[str, str]:
    fields = {
        "operation": work.operation,
        "value": work.value,
        "followUp": "1" * work.follow_up,
        "discovered": "1" * work.discovered,
        "enqueuedAt": str(round(work.since * 1000)) if work.since else "",
        "once": f"{work.message.actor_name}{work.message.args}" if work.once else "",
    }
    return {name: value for name, value in fields.items() if value}
