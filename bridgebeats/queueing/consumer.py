"""How a worker takes work from Redis: claiming it, keeping its leases, and sending back the outcomes."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache
from threading import Event, Lock, Thread
from typing import Any, cast

import redis
from dramatiq import Broker, BrokerConnectionError, Consumer, Message, MessageProxy, Middleware, Retry, Worker
from pydantic import TypeAdapter, ValidationError

from bridgebeats.queueing.delivery import Delivery, Outcome, StreamEntry, settlement
from bridgebeats.queueing.middleware import Lanes
from bridgebeats.queueing.outcomes import store_pause
from bridgebeats.queueing.policy import Limits, Policy
from bridgebeats.queueing.store import CONSUMER, GROUP, WAKE, QueueStore, Stream
from bridgebeats.redis import connect

logger = logging.getLogger(__name__)

RENEWALS_PER_LEASE = 4
RECLAIMS_PER_LEASE = 10
EMPTY_WAIT = 10  # time-outs between reads of an empty queue, which matter only if a wake-up is lost
LONGEST_BLOCK = 2.0  # seconds
LATE_AFTER = 0.25  # seconds between a claim and its call
CLOSEST_CALLS = 0.95  # intervals between two calls, where there is no burst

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
    """Claims from one queue only what can start now, and sends outcomes along with the next read.

    It is reused when Dramatiq restarts consuming after an error, so no outcome is lost while Redis is away.
    """

    def __init__(self, store: QueueStore, policy: Policy, lanes: Lanes, timeout: float) -> None:
        self.wakeup = Event()
        self.late_delivery_guard = LateDeliveryGuard(store)
        self._store = store
        self._policy = policy
        self._lanes = lanes
        self._queue = store.queue
        self._timeout = timeout
        self._order = lanes.order_for(store.queue)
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
                self._exchange(claiming=not self._lanes.stopping)
        return self._claimed.popleft() if self._claimed else None

    def ack(self, message: MessageProxy) -> None:
        with self._lock:
            self._finished.append(cast(Delivery, message))
        self._lanes.threads.release(self._queue, 1)
        self.wakeup.set()

    def nack(self, message: MessageProxy) -> None:
        for entry in cast(Delivery, message).undecided:
            entry.dead_letter(f"no actor named {message.actor_name!r} would take it")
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
        limits = self._policy.limits(self._queue)
        threads = self._lanes.threads
        share, lower = threads.reserve(self._queue, self.wakeup) if claiming and not limits.paused else (0, 0)
        self._next_look = 0.0
        try:
            self._claim(limits, share, lower)
        except Exception as error:  # any other kind, raised from `close`, would end Dramatiq's thread
            self._epoch = -1
            raise BrokerConnectionError(f"{type(error).__name__}: {error}") from error  # type: ignore[no-untyped-call]
        finally:
            threads.release(self._queue, share - len(self._claimed))

    def _claim(self, limits: Limits, share: int, lower: int) -> None:
        if self._epoch < 0:
            self._enter_epoch(limits)
        finished = self._finished.copy()
        for delivery in finished:
            store_pause(delivery, self._store, self._policy)
        done, outcomes = settlement(finished)
        now = time.monotonic()
        epoch, wait, empty, bulk_depth, bulk_age, bulk_batch_due, claimed = self._store.run(
            ["settle", "budget", "turns", "claim"],
            done=done,
            outcomes=self._poison + outcomes,
            epoch=self._epoch,
            orders=self._order.next(share, limits),
            lower_threads=lower,
            gate_open=self._order.gate_open,
            limits=limits.for_scripts(),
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
            longest = self._timeout * (EMPTY_WAIT if empty else 1)
            self._next_look = time.monotonic() + (min(wait / 1000, longest) if wait >= 0 else longest)

    def _enter_epoch(self, limits: Limits) -> None:
        """Give Redis back the pauses and spending that it may have lost.

        A wipe also loses the time of the last call, so the bucket starts empty.
        """
        epoch = self._store.epoch()
        self._store.merge(*self._policy.load(self._queue))
        if limits.requests_per_second and self._last_epoch not in (None, epoch):
            self._store.merge(next_call_in=limits.burst / limits.requests_per_second)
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
                entries.append(
                    StreamEntry(entry_id.decode(), message, value.decode(errors="replace"), failures)
                )
            else:
                reason = "its payload is not a message"
                self._poison.append(
                    {"action": "dead_letter", "stream": stream, "id": entry_id.decode(), "reason": reason}
                )
        return Delivery(_parse_stream(stream), entries, receipt.decode(), now) if entries else None


class LateDeliveryGuard:
    """Keeps to the pace when deliveries are held up between their claims and their calls.

    After a stall in the database or the process, all of a queue's claimed calls would be made together.
    One late delivery in each interval is still let through, so that a slow machine makes progress.
    """

    def __init__(self, store: QueueStore) -> None:
        self._store = store
        self._lock = Lock()
        self._last_call = float("-inf")

    def admit(self, delivery: Delivery, operation: str, limits: Limits) -> None:
        """Call this just before the call. Raises `Retry` if the delivery must queue for another turn."""
        late = time.monotonic() - delivery.claimed_at > LATE_AFTER
        paused = late and any(pause.covers(operation) for pause in self._store.pauses())
        interval = 1 / limits.requests_per_second if limits.requests_per_second else 0
        with self._lock:
            if paused or (late and time.monotonic() - self._last_call < interval):
                delivery.made_call = False
                raise Retry("its turn has passed", delay=1)
            # The call before may have been a little late, and a limit of one a second has no room for that.
            early = self._last_call + interval * CLOSEST_CALLS - time.monotonic() if limits.burst == 1 else 0
            wait = min(max(0, early), LATE_AFTER)
            self._last_call = time.monotonic() + wait
        time.sleep(wait)


class LeaseRenewer(Middleware):
    """Runs the one thread of a worker that blocks on Redis. It renews leases and wakes the consumers."""

    def __init__(
        self, url: str, consumers: Mapping[str, StreamsConsumer], get_policy: Callable[[], Policy]
    ) -> None:
        self._url = url
        self._consumers = consumers
        self._get_policy = get_policy
        self._stopped = Event()

    def before_worker_boot(self, broker: Broker, worker: Worker) -> None:
        self._stopped = Event()
        Thread(target=self._run, args=(broker, self._stopped), name="lease-renewer", daemon=True).start()

    def after_worker_shutdown(self, broker: Broker, worker: Worker) -> None:
        self._stopped.set()

    def _run(self, broker: Broker, stopped: Event) -> None:
        last_wakeup: bytes = b"0"
        next_renewal = 0.0
        while not stopped.is_set():
            try:
                if time.monotonic() >= next_renewal:
                    interval = self._renew_leases(broker.get_declared_queues())
                    next_renewal = time.monotonic() + interval
                last_wakeup = self._wake_consumers(last_wakeup, next_renewal - time.monotonic())
            except redis.RedisError as error:
                last_wakeup = b"0"
                if not stopped.wait(1):
                    logger.warning("Waiting for Redis: %s", error)

    def _renew_leases(self, queues: Iterable[str]) -> float:
        """Returns the seconds until they must be renewed again."""
        interval = LONGEST_BLOCK
        with connect(self._url).pipeline(transaction=False) as pipe:
            for queue in queues:
                interval = min(interval, self._get_policy().limits(queue).reclaim_after / RENEWALS_PER_LEASE)
                consumer = self._consumers.get(queue)
                for delivery in consumer.leased() if consumer else ():
                    ids: list[Any] = [entry.id for entry in delivery.entries]
                    pipe.xclaim(str(delivery.stream), GROUP, CONSUMER, 0, ids, justid=True)
            pipe.execute(raise_on_error=False)  # after a wipe there is no group, and nothing to renew
        return interval

    def _wake_consumers(self, last_wakeup: bytes, seconds: float) -> bytes:
        """Wait up to `seconds` for queues to get work. Returns the id of the last wake-up that was read."""
        reply: Any = connect(self._url).xread({WAKE: last_wakeup}, block=max(1, round(seconds * 1000)))
        for _, wakeups in reply:
            last_wakeup = wakeups[-1][0]
            for queue in {fields[b"queue"].decode() for _, fields in wakeups}:
                if consumer := self._consumers.get(queue):
                    consumer.wakeup.set()
        return last_wakeup
