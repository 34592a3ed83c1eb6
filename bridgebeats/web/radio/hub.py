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
from bridgebeats.radio import cache, reads
from bridgebeats.radio.cache import CHANNEL, OnAir, StationChange
from bridgebeats.radio.enrichment.enricher import notice_listeners
from bridgebeats.radio.events import LISTENERS
from bridgebeats.radio.responses import GONE, empty_track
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
        self._checked: dict[int, int] = {}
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
        if message:
            self._route(StationChange.parse(message))
        else:
            for subscription in set().union(*self._subscriptions.values()):
                self._enqueue(subscription, Action.CATCH_UP)

    def _route(self, change: StationChange) -> None:
        for subscription in set(self._subscriptions.get(change.station_id, ())):
            self._enqueue(subscription, change)

    async def _check_stations(self) -> None:
        """Nothing is published when a station falls silent, so its state is read every few seconds."""
        with suppress(DatabaseError):
            states = await states_of(list(self._subscriptions))
            checked, self._checked = self._checked, {id: state.revision for id, state in states.items()}
            for id, state in states.items():
                if not state.revision or checked.get(id) != state.revision:
                    for change in state.as_changes():
                        self._route(change)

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
                if renewing:
                    await self._check_stations()
                with suppress(TimeoutError):
                    async with asyncio.timeout(renew_at - time.monotonic()):
                        await self._woken.wait()


async def on_air(station_ids: Collection[int]) -> dict[int, OnAir]:
    """`reads.on_air`, which leaves the event loop only for what the cache lacks."""
    found: dict[int, OnAir] = {}
    with suppress(redis.RedisError):
        async with hub.pubsub.client.pipeline(transaction=False) as pipe:
            for id in station_ids:
                pipe.hmget(cache.key(id), cache.FIELDS)
            found = cache.decode(station_ids, await pipe.execute())
    missing = set(station_ids) - found.keys()
    return found | await in_thread(reads.stored, missing) if missing else found


async def states_of(station_ids: Collection[int]) -> dict[int, OnAir]:
    """`on_air`, with the stations that have gone too."""
    found = await on_air(station_ids)
    return {id: found.get(id) or OnAir(0, empty_track(id, GONE)) for id in station_ids}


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
