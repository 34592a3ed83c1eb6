"""Answers about stations, from the cache or the read database. Nothing here writes."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import timedelta

import redis
from django.conf import settings
from django.db.models import Count, Max, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from bridgebeats import db, lookups
from bridgebeats.music.inputs import tidy
from bridgebeats.radio import cache
from bridgebeats.radio.cache import OnAir
from bridgebeats.radio.models import NowPlaying, Play, Song, Station, milliseconds, play_id, start_of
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
from bridgebeats.runtime import tunables

Status = NowPlaying.Status

MOST_SEARCH_WORDS = 8
MOST_MISSED = 50
GREATEST_ID = 2**63 - 1


def stations(search: str = "") -> QuerySet[Station]:
    """Those that are enabled and match every word, or whose id in their own list is the search."""
    found = Station.objects.using(settings.READ_DATABASE).filter(enabled=True).order_by("id")
    words = Q()
    for word in tidy(search).split()[:MOST_SEARCH_WORDS]:
        words &= Q(name__icontains=word) | Q(genre__icontains=word) | Q(country__icontains=word)
    return found.filter(words | Q(external_id=tidy(search))) if words else found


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


def history(station_id: int, limit: int, before: int | None = None, after: int = 0) -> list[PastPlay]:
    """The latest plays between these ids, newest first."""
    plays = _plays(station_id).filter(id__gt=after)
    page = list((plays if before is None else plays.filter(id__lt=before)).order_by("-id")[:limit])
    links = _links(play.song_id for play in page)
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
    """Counted from the plays themselves. Spellings of one share page's music count together."""
    since = play_id(milliseconds(timezone.now() - timedelta(days)))
    groups = (
        _plays(station_id)
        .filter(id__gte=since)
        .values(recording=Coalesce("song__page", "song", output_field=Song._meta.pk))
        .annotate(plays=Count("id"), last=Max("id"))
        .order_by("-plays", "-last")[:limit]
    )
    counts = {group["last"]: group["plays"] for group in groups}
    latest = _plays(station_id).in_bulk(counts)
    links = _links(play.song_id for play in latest.values())
    return [
        {
            "artist": play.artist,
            "title": play.title,
            "plays": count,
            "last_played_at": iso_time(play.started_at),
            **(links.get(play.song_id) or no_links()),
        }
        for id, count in counts.items()
        if (play := latest.get(id))
    ]


def _plays(station_id: int) -> QuerySet[Play]:
    return Play.objects.using(settings.READ_DATABASE).filter(station_id=station_id)


def stored(station_ids: Collection[int]) -> dict[int, OnAir]:
    """`on_air`, without the cache."""
    enabled = stations().filter(id__in=[id for id in station_ids if 0 < id <= GREATEST_ID])
    found = {
        id: OnAir(0, empty_track(id, Status.UNKNOWN.value)) for id in enabled.values_list("id", flat=True)
    }
    states = db.select(NowPlaying, "id", found, using=settings.READ_DATABASE)
    links = _links(state.song_id for state in states)
    too_old = timezone.now() - timedelta(seconds=tunables.TITLE_EXPIRY.value)
    for state in states:
        if state.probed_at < too_old and not state.failures:  # nobody is probing it
            found[state.pk] = OnAir(0, empty_track(state.pk, Status.UNKNOWN.value, state.probed_at))
        else:
            track = track_of(state, links.get(state.song_id or ""))
            found[state.pk] = OnAir(milliseconds(state.changed_at), track)
    return found


def _links(song_ids: Iterable[str | None]) -> dict[str, Links]:
    """By song, for those that have been found."""
    songs = db.select(Song, "id", set(filter(None, song_ids)), using=settings.READ_DATABASE)
    pages = lookups.view_pages((song.page_id for song in songs), settings.COUNTRY, settings.READ_DATABASE)
    return {song.id: links_of(pages[song.page_id]) for song in songs if song.page_id}
