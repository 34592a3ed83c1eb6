"""The JSON objects in which the API and the pages show a station's songs."""

from datetime import datetime
from typing import cast

from typing_extensions import TypedDict

from bridgebeats.lookups import LinkResult, PageView
from bridgebeats.music.matching import BY_NAME
from bridgebeats.radio.models import NowPlaying, Play, play_id, time_of

GONE = "gone"
"""The status that an open stream gives a station that has been disabled or deleted."""


class Links(TypedDict):
    links: dict[str, LinkResult]
    artwork_url: str | None
    page_path: str | None


class Track(Links):
    """The now-playing object. Only the status `track` comes with a play."""

    radio_id: str
    status: str
    play_id: str | None
    artist: str | None
    title: str | None
    started_at: str | None
    updated_at: str | None


class PastPlay(Links):
    play_id: str
    artist: str
    title: str
    raw: str
    started_at: str


class TopSong(Links):
    artist: str
    title: str
    plays: int
    last_played_at: str


def no_links() -> Links:
    return {"links": {}, "artwork_url": None, "page_path": None}


def links_of(page: PageView) -> Links:
    """A link that was the source of someone's lookup is not one here: a station gives only a name."""
    links: dict[str, LinkResult] = {
        name: {**link, "matched_by": "search", "confidence": BY_NAME}
        if link["matched_by"] == "source"
        else link
        for name, link in page.links.items()
    }
    return {"links": links, "artwork_url": page.music.artwork_url, "page_path": page.path}


def empty_track(station_id: int, status: str, updated_at: datetime | None = None) -> Track:
    return {
        "radio_id": str(station_id),
        "status": status,
        "play_id": None,
        "artist": None,
        "title": None,
        "started_at": None,
        "updated_at": iso_time(updated_at) if updated_at else None,
        **no_links(),
    }


def track_of(state: NowPlaying, links: Links | None = None) -> Track:
    track: Track = {**empty_track(state.pk, state.status, state.probed_at), **(links or no_links())}
    if airing := state.airing:
        track["play_id"] = str(play_id(airing["started"], state.pk))
        track["artist"], track["title"] = airing["artist"], airing["title"]
        track["started_at"] = iso_time(time_of(airing["started"]))
    return track


def past_play(play: Play, links: Links) -> PastPlay:
    return {
        "play_id": str(play.id),
        "artist": play.artist,
        "title": play.title,
        "raw": play.raw,
        "started_at": iso_time(play.started_at),
        **links,
    }


def track_of_play(station_id: int, play: PastPlay) -> Track:
    track = empty_track(station_id, NowPlaying.Status.TRACK.value)
    shared = {name: value for name, value in play.items() if name in track}
    return cast(Track, track | shared | {"updated_at": play["started_at"]})


def iso_time(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
