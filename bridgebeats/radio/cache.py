"""What each station is playing, as Redis holds it, and the channel on which changes are published.

`now-playing:{id}` is a hash. `track` and `links` are JSON; `probed` and `revision` are the Unix times, in
milliseconds, of the last probe and the last change. The hash expires when the station has not been heard
lately, and readers then use SQL.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal, NamedTuple, Self

import orjson

from bridgebeats.queueing.broker import get_broker
from bridgebeats.radio.models import NowPlaying, milliseconds
from bridgebeats.radio.responses import Links, Track, track_of
from bridgebeats.redis import script

CLOSED_SECONDS = 30
"""For this long after a station is disabled, a writer that was already at work cannot cache it again."""
FIELDS = ["revision", "track", "links"]
CHANNEL = "radio:changed"
_IN_LINKS_EVENT = {"radio_id", "play_id", *Links.__annotations__}


class StationChange(NamedTuple):
    """A message on the channel. `body` is JSON: a `Track`, or the `Links` of that revision's play.

    The event `edited` has no body, and says that the station's settings have changed.
    """

    station_id: int
    event: str
    revision: int
    body: bytes

    @classmethod
    def parse(cls, message: bytes) -> Self:
        station_id, event, revision, body = message.split(b" ", 3)
        return cls(int(station_id), event.decode(), int(revision), body)


class OnAir(NamedTuple):
    revision: int
    """0 for a state that no probe made: the station is not heard lately, or has gone."""
    track: Track

    def as_changes(self) -> list[StationChange]:
        """This state as the messages that the channel carries for it."""
        id = int(self.track["radio_id"])
        track = StationChange(id, "track", self.revision, orjson.dumps(self.track))
        links = StationChange(id, "links", self.revision, _links_event(self.track))
        return [track, links] if self.track["page_path"] else [track]


def key(station_id: int) -> str:
    return f"now-playing:{station_id}"


def heading(station_id: int, event: Literal["track", "links", "edited"], revision: int) -> str:
    return f"{station_id} {event} {revision} "


def read(station_ids: Collection[int]) -> dict[int, OnAir]:
    """Stations that are not cached are left out."""
    with get_broker().client.pipeline(transaction=False) as pipe:
        for id in station_ids:
            pipe.hmget(key(id), FIELDS)
        return decode(station_ids, pipe.execute())


def decode(station_ids: Collection[int], replies: Iterable[Any]) -> dict[int, OnAir]:
    """Each reply has a station's `FIELDS`."""
    return {
        id: OnAir(int(revision), orjson.loads(track) | orjson.loads(links or b"{}"))
        for id, (revision, track, links) in zip(station_ids, replies, strict=True)
        if track
    }


def _links_event(track: Track) -> bytes:
    return orjson.dumps({name: value for name, value in track.items() if name in _IN_LINKS_EVENT})


def show_links(states: Iterable[NowPlaying], links_by_song: Mapping[str, Links]) -> None:
    """Give these stations' songs their links, and publish those that are new."""
    keys, arguments = [], []
    for state in states:
        revision = milliseconds(state.changed_at)
        body = _links_event(track_of(state, links_by_song[state.song_id or ""]))
        keys.append(key(state.pk))
        arguments += [str(revision).encode(), heading(state.pk, "links", revision).encode(), body]
    if keys:
        script(get_broker().client, "bridgebeats.radio.lua", "links")(keys, [CHANNEL, *arguments])


def announce_edits(enabled_by_id: Mapping[int, bool]) -> None:
    """Has open pages look at these stations again. One that is not enabled stops answering."""
    with get_broker().client.pipeline(transaction=False) as pipe:
        for id, enabled in enabled_by_id.items():
            if enabled:
                pipe.hdel(key(id), "probed")
            else:
                pipe.delete(key(id))
                pipe.hset(key(id), "probed", 2**53)
                pipe.expire(key(id), CLOSED_SECONDS)
            pipe.publish(CHANNEL, heading(id, "edited", 0))
        pipe.execute()
