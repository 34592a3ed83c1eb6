"""Routes stations' changes to this process's event streams, and tells the prober which have listeners."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto

import redis
from django.db import Error as DatabaseError

from bridgebeats.db import in_thread
from bridgebeats.radio.cache import CHANNEL, StationChange
from bridgebeats.radio.enrichment.enricher import notice_listeners
from bridgebeats.radio.events import LISTENERS
from bridgebeats.redis import PubSub
from bridgebeats.web.streams import HEARTBEAT_SECONDS

MOST_UNSENT = 256
RENEW_SECONDS = 5
INTEREST_SECONDS = 15

logger = logging.getLogger(__name__)


class Action(Enum):
    CATCH_UP = auto()  # some changes may have been missed
    HEARTBEAT = auto()


class Subscription:
    """`follows` makes its caller a listener."""

    next_heartbeat: asyncio.TimerHandle

    def __init__(self, caller: str, station_ids: Collection[int], *, follows: bool) -> None:
        self.caller = caller
        self.station_ids = station_ids
        self.follows = follows
        self.unsent: asyncio.Queue[StationChange | Action] = asyncio.Queue(MOST_UNSENT)
        self.dropped = False


class Hub:
    """Subscribes to Redis only while it has subscriptions of its own."""

    pubsub: PubSub
    """Set by the server as it starts."""

    def __init__(self) -> None:
        self._subscriptions: dict[int, set[Subscription]] = {}
        self._listeners: Counter[int] = Counter()
        self._newly_followed: set[int] = set()
        self._task: asyncio.Task[None] | None = None

    @contextmanager
    def serving(self, subscription: Subscription) -> Iterator[None]:
        if not self._task or self._task.done():
            self._woken = asyncio.Event()
            self._task = asyncio.create_task(self._run())
        self._add(subscription)
        try:
            yield
        finally:
            self._drop(subscription)

    def _add(self, subscription: Subscription) -> None:
        self._plan_heartbeat(subscription)
        for id in subscription.station_ids:
            self._subscriptions.setdefault(id, set()).add(subscription)
            if subscription.follows:
                self._listeners[id] += 1
                if self._listeners[id] == 1:
                    self._newly_followed.add(id)
                    self._woken.set()

    def _drop(self, subscription: Subscription) -> None:
        if subscription.dropped:
            return
        subscription.dropped = True
        subscription.next_heartbeat.cancel()
        for id in subscription.station_ids:
            self._subscriptions[id].remove(subscription)
            if not self._subscriptions[id]:
                del self._subscriptions[id]
            if subscription.follows:
                _subtract(self._listeners, id)

    def _on_message(self, message: bytes | None) -> None:
        if change := StationChange.parse(message) if message else None:
            concerned = set(self._subscriptions.get(change.station_id, ()))
        else:
            concerned = set().union(*self._subscriptions.values())
        for subscription in concerned:
            self._enqueue(subscription, change or Action.CATCH_UP)

    def _enqueue(self, subscription: Subscription, change: StationChange | Action) -> None:
        try:
            subscription.unsent.put_nowait(change)
        except asyncio.QueueFull:
            self._drop(subscription)

    def _plan_heartbeat(self, subscription: Subscription) -> None:
        """A timer costs far less than a timeout on every wait for a change."""
        loop = asyncio.get_running_loop()
        subscription.next_heartbeat = loop.call_later(HEARTBEAT_SECONDS, self._send_heartbeat, subscription)

    def _send_heartbeat(self, subscription: Subscription) -> None:
        self._plan_heartbeat(subscription)
        self._enqueue(subscription, Action.HEARTBEAT)

    async def _run(self) -> None:
        renew_at = 0.0
        with self.pubsub.listen(CHANNEL, self._on_message):
            while self._subscriptions:
                self._woken.clear()
                new, self._newly_followed = self._newly_followed, set()
                if renewing := time.monotonic() >= renew_at:
                    renew_at = time.monotonic() + RENEW_SECONDS
                await _declare_interest(list(self._listeners) if renewing else new, new)
                with suppress(TimeoutError):
                    async with asyncio.timeout(renew_at - time.monotonic()):
                        await self._woken.wait()


async def _declare_interest(station_ids: Collection[int], new: Collection[int]) -> None:
    try:
        if station_ids:
            lapses_at = time.time() + INTEREST_SECONDS
            await hub.pubsub.client.zadd(LISTENERS, {str(id): lapses_at for id in station_ids})
        if new:
            await in_thread(notice_listeners, new)
    except (redis.RedisError, DatabaseError) as error:
        logger.warning("Could not say which stations have listeners: %s", error)


def _subtract(counts: Counter[int], key: int) -> None:
    counts[key] -= 1
    if not counts[key]:
        del counts[key]


hub = Hub()
