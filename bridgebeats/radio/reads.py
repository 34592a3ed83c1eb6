"""Answers about stations, from the cache or the read database. Nothing here writes."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from heapq import nlargest
from typing import Any

import redis
from django.conf import settings
from django.db.models import Count, Max, Q, QuerySet, Sum
from django.utils import timezone

from bridgebeats import db, lookups
from bridgebeats.music.inputs import tidy
from bridgebeats.radio import cache
from bridgebeats.radio.cache import OnAir
from bridgebeats.radio.models import (
    IgnoredSong,
    NowPlaying,
    Play,
    PlayCount,
    Song,
    Station,
    first_id_at,
    milliseconds,
    play_id,
    start_of,
    time_of,
)
from bridgebeats.radio.plays import Timing
from bridgebeats.radio.responses import (
    Links,
    PastPlay,
    TopSong,
    Track,
    empty_track,
    iso_time,
    links_of,
    no_links,
    past_play,
    track_of,
    track_of_play,
)
from bridgebeats.radio.titles.text import fold
from bridgebeats.runtime import tunables

Status = NowPlaying.Status

MOST_SEARCH_WORDS = 8
MOST_MISSED = 50
GREATEST_ID = 2**63 - 1


def current_timing() -> Timing:
    return Timing(tunables.TITLE_EXPIRY.value, tunables.PROBE_INTERVAL.value, tunables.PROBE_BACK_OFF.value)


def stations(search: str = "") -> QuerySet[Station]:
    """Those that are enabled and match the search."""
    return Station.objects.using(settings.READ_DATABASE).filter(matching(search), enabled=True).order_by("id")


def matching(search: str) -> Q:
    """Stations with every word in their name, genre or country, or whose id in their own list it is."""
    words = Q(*(Q(search_text__contains=word) for word in fold(tidy(search)).split()[:MOST_SEARCH_WORDS]))
    return words | Q(external_id=tidy(search)) if words else Q()


def on_air(station_ids: Collection[int]) -> dict[int, OnAir]:
    """Stations that are unknown or disabled are left out."""
    found: dict[int, OnAir] = {}
    with suppress(redis.RedisError):
        found = cache.read(station_ids)
    missing = set(station_ids) - found.keys()
    return found | stored(missing) if missing else found


def with_tracks(some_stations: Iterable[Station]) -> list[tuple[Station, Track]]:
    by_id = {station.id: station for station in some_stations}
    found = on_air(by_id)
    return [(station, found[id].track) for id, station in by_id.items() if id in found]


def in_words(station: Station) -> str:
    """What is on air, for an operator. The station should come with its `now_playing`."""
    state: NowPlaying | None = getattr(station, "now_playing", None)
    if not station.enabled:
        return "Disabled"
    if not state or milliseconds(timezone.now()) >= current_timing().stale_at(state):
        return Status.UNKNOWN.label if state else "Not heard yet"
    return str(state)


def history(station_id: int, limit: int, before: int | None = None, after: int = 0) -> list[PastPlay]:
    """The latest plays between these ids, newest first."""
    plays = plays_of(station_id).filter(id__gt=after)
    page = list((plays if before is None else plays.filter(id__lt=before)).order_by("-id")[:limit])
    links = _links(_songs(play.song_id for play in page))
    return [past_play(play, links.get(play.song_id) or no_links()) for play in page]


def missed(station_id: int, since: int, current: OnAir) -> list[OnAir]:
    """The songs that began after the revision `since` and are over, oldest first."""
    if not 0 < since < current.revision:
        return []
    before = int(current.track["play_id"] or play_id(current.revision))
    plays = history(station_id, MOST_MISSED, before, after=play_id(since, station_id))
    return [
        OnAir(start_of(int(play["play_id"])), track_of_play(station_id, play)) for play in reversed(plays)
    ]


def top(station_id: int, days: float, limit: int) -> list[TopSong]:
    """Spellings of one share page's music count together, under the one that was played last."""
    since = timezone.now() - timedelta(days)
    recent = plays_of(station_id).filter(id__gte=first_id_at(since)).values_list("song", "song__page")
    deleted = counts_since(station_id, since).values_list("song", "song__page")
    plays: Counter[str] = Counter()
    last: dict[str, tuple[int, str]] = {}
    for song, page, count, last_play in (
        *recent.annotate(Count("id"), Max("id")),
        *deleted.annotate(Sum("plays"), Max("last_play")),
    ):
        recording = page or song
        plays[recording] += count
        last[recording] = max(last.get(recording, (0, "")), (last_play, song))
    best = nlargest(limit, plays, key=lambda recording: (plays[recording], last[recording]))
    counts = {last[recording]: plays[recording] for recording in best}
    kept = plays_of(station_id).in_bulk([id for id, _ in counts])
    songs = _songs(song for _, song in counts)
    links = _links(songs)
    return [
        {
            "artist": named.artist,
            "title": named.title,
            "plays": count,
            "last_played_at": iso_time(time_of(start_of(id))),
            **(links.get(song) or no_links()),
        }
        for (id, song), count in counts.items()
        if (named := kept.get(id) or songs.get(song))
    ]


def plays_of(station_id: int) -> QuerySet[Play]:
    plays = Play.objects.using(settings.READ_DATABASE).filter(station_id=station_id)
    return plays.exclude(song__in=_ignored(station_id))


def counts_since(station_id: int, since: datetime) -> QuerySet[PlayCount]:
    """Of the plays that retention has deleted. A count is taken whole if its last play is in the period."""
    counts = PlayCount.objects.using(settings.READ_DATABASE).filter(
        station_id=station_id, period__gte=(since - timedelta(32)).date(), last_play__gte=first_id_at(since)
    )
    return counts.exclude(song__in=_ignored(station_id))


def _ignored(station_id: int) -> QuerySet[IgnoredSong, Any]:
    return IgnoredSong.objects.using(settings.READ_DATABASE).filter(station_id=station_id).values("song")


def songs_of_plays(station_id: int, shown: Iterable[str]) -> dict[str, Song]:
    """By the play's id."""
    plays = plays_of(station_id).filter(id__in=[int(id) for id in shown]).select_related("song")
    return {str(play.id): play.song for play in plays}


def stored(station_ids: Collection[int]) -> dict[int, OnAir]:
    """`on_air`, without the cache."""
    enabled = stations().filter(id__in=[id for id in station_ids if 0 < id <= GREATEST_ID])
    found = {
        id: OnAir(0, empty_track(id, Status.UNKNOWN.value)) for id in enabled.values_list("id", flat=True)
    }
    states = db.select(NowPlaying, "id", found, using=settings.READ_DATABASE)
    links = _links(_songs(state.song_id for state in states))
    now, timing = milliseconds(timezone.now()), current_timing()
    for state in states:
        if now >= timing.stale_at(state):
            found[state.pk] = OnAir(0, empty_track(state.pk, Status.UNKNOWN.value, state.probed_at))
        else:
            track = track_of(state, links.get(state.song_id or ""))
            found[state.pk] = OnAir(milliseconds(state.changed_at), track)
    return found


def _songs(ids: Iterable[str | None]) -> dict[str, Song]:
    songs = db.select(Song, "id", set(filter(None, ids)), using=settings.READ_DATABASE)
    return {song.id: song for song in songs}


def _links(songs: Mapping[str, Song]) -> dict[str, Links]:
    """By song, for those that have been found."""
    page_ids = {id: song.page_id for id, song in songs.items() if song.page_id}
    pages = lookups.view_pages(page_ids.values(), settings.COUNTRY, settings.READ_DATABASE)
    return {id: links_of(pages[page_id]) for id, page_id in page_ids.items()}
