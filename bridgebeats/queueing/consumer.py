"""Takes from one queue only what can start now, and sends outcomes along with the next read."""

import time
from collections import deque
from collections.abc import Iterable
from functools import cache, lru_cache
from threading import Event, Lock
from typing import TYPE_CHECKING, Any, cast

from dramatiq import BrokerConnectionError, Consumer, Message, MessageProxy
from pydantic import TypeAdapter, ValidationError

from bridgebeats.queueing.delivery import Delivery, Entry, Outcome
from bridgebeats.queueing.keys import Stream
from bridgebeats.queueing.latecomers import Latecomers
from bridgebeats.queueing.policy import Limits

if TYPE_CHECKING:
    from bridgebeats.queueing.broker import StreamsBroker

RECLAIMS_PER_LEASE = 10
EMPTY_REST = 10  # time-outs between looks at an empty queue. New work wakes it; this is in case that is lost.

_parse_stream = lru_cache(maxsize=256)(Stream.parse)


@cache
def _messages() -> TypeAdapter[Message[Any]]:
    return TypeAdapter(Message)


def read_message(payload: bytes) -> Message[Any] | None:
    """None if these bytes are not a Dramatiq message."""
    try:
        return _messages().validate_json(payload)
    except ValidationError:
        return None


class StreamsConsumer(Consumer):
    """Outlives Dramatiq's restarts after an error, so no outcome is forgotten while Redis is away."""

    def __init__(self, broker: "StreamsBroker", queue: str, timeout: float) -> None:
        self.wakeup = Event()
        self._broker = broker
        self._store = broker.store(queue)
        self.latecomers = Latecomers(self._store)
        self._queue = queue
        self._timeout = timeout
        self._order = broker.lanes.order_for(queue)
        self._lock = Lock()
        self._claimed: deque[Delivery] = deque()
        self._leased: dict[int, Delivery] = {}
        self._finished: list[Delivery] = []
        self._poison: list[Outcome] = []
        self._epoch = -1
        self._last_epoch: int | None = None
        self._next_look = 0.0
        self._next_reclaim = 0.0

    def __next__(self) -> Delivery | None:
        if not self._claimed:
            woken = self.wakeup.wait(min(self._next_look - time.monotonic(), self._timeout))
            if woken or time.monotonic() >= self._next_look:
                self.wakeup.clear()
                self._exchange(claiming=not self._broker.lanes.stopping)
        return self._claimed.popleft() if self._claimed else None

    def ack(self, message: MessageProxy) -> None:
        with self._lock:
            self._finished.append(cast(Delivery, message))
        self._broker.lanes.threads.release(self._queue, 1)
        self.wakeup.set()

    def nack(self, message: MessageProxy) -> None:
        for entry in cast(Delivery, message).undecided:
            entry.bury(f"no actor named {message.actor_name!r} would take it")
        self.ack(message)

    def requeue(self, messages: Iterable[MessageProxy]) -> None:
        for message in messages:
            cast(Delivery, message).made_call = False
            self.ack(message)

    def close(self) -> None:
        while self._claimed:
            self.requeue([self._claimed.popleft()])
        if self._finished or self._poison:
            self._exchange(claiming=False)

    def leased(self) -> list[Delivery]:
        """The deliveries whose outcomes Redis does not have yet."""
        with self._lock:
            return list(self._leased.values())

    def _exchange(self, *, claiming: bool) -> None:
        """Send the outcomes so far and claim as much as there are threads for, in one step."""
        limits = self._broker.policy.limits(self._queue)
        threads = self._broker.lanes.threads
        share, lower = threads.reserve(self._queue, self.wakeup) if claiming and not limits.paused else (0, 0)
        self._next_look = 0.0
        try:
            self._claim(limits, share, lower)
        except Exception as error:  # the policy's too: any other kind ends Dramatiq's thread from `close`
            self._epoch = -1
            raise BrokerConnectionError(f"{type(error).__name__}: {error}") from error  # type: ignore[no-untyped-call]
        finally:
            threads.release(self._queue, share - len(self._claimed))

    def _claim(self, limits: Limits, share: int, lower: int) -> None:
        if self._epoch < 0:
            self._enter_epoch(limits)
        finished = self._finished.copy()
        for delivery in finished:
            self._broker.store_pause(delivery)
        now = time.monotonic()
        interval = 1000 / limits.requests_per_second if limits.requests_per_second else 0
        epoch, wait, empty, bulk_depth, bulk_age, bulk_batch_due, claimed = self._store.run(
            ["settle", "claim"],
            outcomes=self._poison + [outcome for delivery in finished for outcome in delivery.outcomes()],
            epoch=self._epoch,
            orders=self._order.next(share, limits),
            lower_threads=lower,
            gate_open=self._order.gate_open,
            limits={
                "interval": interval,
                "bulk_interval": interval / limits.bulk_share if limits.bulk_share < 1 else 0,
                "budget": limits.daily_budget,
                "sizes": limits.batch_sizes,
            },
            **self._reclaim_if_due(limits),
        )
        self._poison = []
        self._claimed.extend(filter(None, (self._unpack(now, *delivery) for delivery in claimed)))
        with self._lock:
            del self._finished[: len(finished)]
            for delivery in finished:
                del self._leased[id(delivery)]
            self._leased.update((id(delivery), delivery) for delivery in self._claimed)
        bulk_opened = self._order.observe(len(claimed), bulk_depth, bulk_age / 1000, bulk_batch_due, limits)
        if epoch != self._epoch:
            self._epoch = -1
        elif not (bulk_opened or self._poison):
            rest = self._timeout * (EMPTY_REST if empty else 1)
            self._next_look = time.monotonic() + (min(wait / 1000, rest) if wait >= 0 else rest)

    def _enter_epoch(self, limits: Limits) -> None:
        """A wipe also loses the time of the last call, which may have been a moment ago."""
        epoch = self._broker.restore(self._queue)
        if limits.requests_per_second and self._last_epoch not in (None, epoch):
            self._store.impose((), rest=1 / limits.requests_per_second)
        self._epoch = self._last_epoch = epoch

    def _reclaim_if_due(self, limits: Limits) -> dict[str, float]:
        if time.monotonic() < self._next_reclaim:
            return {}
        self._next_reclaim = time.monotonic() + limits.reclaim_after / RECLAIMS_PER_LEASE
        return {"reclaim_after": limits.reclaim_after * 1000}

    def _unpack(self, now: float, name: bytes, receipt: bytes, claimed: list[list[Any]]) -> Delivery | None:
        stream = name.decode()
        entries = []
        for entry_id, payload, value, failures in claimed:
            if message := read_message(payload):
                entries.append(Entry(entry_id.decode(), message, value.decode(errors="replace"), failures))
            else:
                reason = "its payload is not a message"
                self._poison.append(
                    {"action": "bury", "stream": stream, "id": entry_id.decode(), "reason": reason}
                )
        return Delivery(_parse_stream(stream), entries, receipt.decode(), now) if entries else None
