"""One caller's stream of radio events."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterable

from bridgebeats.radio.cache import OnAir, StationChange
from bridgebeats.web import streams
from bridgebeats.web.radio.hub import Action, Subscription, hub, states_of


def subscription_for(caller: str, station_ids: Collection[int], *, follows: bool) -> Subscription:
    streams.check_room_for(caller)
    return Subscription(caller, station_ids, follows=follows)


class Stream:
    """Sends each thing once and in order, whether it comes from the channel or from reading the state.

    It ends when `may_go_on`, which is asked at each heartbeat and each edit, says no.
    """

    def __init__(self, subscription: Subscription, may_go_on: Callable[[], Awaitable[bool]]) -> None:
        self._may_go_on = may_go_on
        self._silences: dict[int, bytes] = {}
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
                    case Action.HEARTBEAT | StationChange(event="edited") if not await self._may_go_on():
                        return
                    case StationChange(event="edited", station_id=id):
                        states = await states_of([id])
                        yield self._frames_of(states.values()) + self._edited(id)
                    case StationChange() as change:
                        yield self._frame(change)
                    case Action.CATCH_UP:
                        yield await self._catch_up()
                    case Action.HEARTBEAT:
                        yield streams.HEARTBEAT

    async def _catch_up(self) -> bytes:
        return self._frames_of((await states_of(self._subscription.station_ids)).values())

    def _edited(self, station_id: int) -> bytes:
        revision = self._revisions[station_id]
        return b'event: edited\nid: %d\ndata: {"radio_id":"%d"}\n\n' % (revision, station_id)

    def _frames_of(self, states: Iterable[OnAir]) -> bytes:
        return b"".join(self._frame(change) for state in states for change in state.as_changes())

    def _frame(self, change: StationChange) -> bytes:
        id, sent = change.station_id, self._revisions.get(change.station_id, -1)
        if not change.revision:
            if not sent and change.body == self._silences.get(id):
                return b""
            self._revisions[id], self._silences[id] = 0, change.body
        elif change.event == "track" and change.revision > sent:
            self._revisions[id], self._links[id] = change.revision, b""
        elif change.event == "links" and change.revision == sent and change.body != self._links.get(id):
            self._links[id] = change.body
        else:
            return b""
        return b"event: %s\nid: %d\ndata: %s\n\n" % (change.event.encode(), change.revision, change.body)
