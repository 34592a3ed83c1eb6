"""One caller's stream of radio events."""

import time
from collections.abc import AsyncIterator, Collection, Iterable
from contextlib import suppress

import redis

from bridgebeats.db import in_thread
from bridgebeats.radio import cache, reads
from bridgebeats.radio.cache import OnAir, StationChange
from bridgebeats.web import streams
from bridgebeats.web.radio.hub import Action, Subscription, hub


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


def subscription_for(caller: str, station_ids: Collection[int], *, follows: bool) -> Subscription:
    streams.check_room_for(caller)
    return Subscription(caller, station_ids, follows=follows)


class Stream:
    """Sends each thing once and in order, whether it comes from the channel or from reading the state."""

    def __init__(self, subscription: Subscription) -> None:
        self._subscription = subscription
        self._revisions: dict[int, int] = {}
        self._links: dict[int, bytes] = {}

    def skip(self, station_id: int, revision: int) -> None:
        """The caller already has this track."""
        self._revisions[station_id] = revision

    async def events(self, first: Iterable[OnAir] = ()) -> AsyncIterator[bytes]:
        subscription, ends_at = self._subscription, time.monotonic() + streams.LONGEST_STREAM
        with streams.counted(subscription.caller), hub.serving(subscription):
            yield streams.OPENING + self._frames_of(first) + await self._catch_up()
            while not subscription.dropped and time.monotonic() < ends_at:
                match await subscription.unsent.get():
                    case StationChange() as change:
                        yield self._frame(change)
                    case Action.CATCH_UP:
                        yield await self._catch_up()
                    case Action.HEARTBEAT:
                        yield streams.HEARTBEAT

    async def _catch_up(self) -> bytes:
        return self._frames_of((await on_air(self._subscription.station_ids)).values())

    def _frames_of(self, states: Iterable[OnAir]) -> bytes:
        return b"".join(self._frame(change) for state in states for change in state.as_changes())

    def _frame(self, change: StationChange) -> bytes:
        id, sent = change.station_id, self._revisions.get(change.station_id, -1)
        if change.event == "track" and change.revision > sent:
            self._revisions[id], self._links[id] = change.revision, b""
        elif change.event == "links" and change.revision == sent and change.body != self._links.get(id):
            self._links[id] = change.body
        else:
            return b""
        return b"event: %s\nid: %d\ndata: %s\n\n" % (change.event.encode(), change.revision, change.body)
