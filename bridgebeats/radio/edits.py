"""What follows when stations are edited, disabled or deleted."""

from collections.abc import Collection
from contextlib import suppress

import redis
from django.db import transaction

from bridgebeats import db
from bridgebeats.radio.models import IgnoredSong, Play, PlayCount, Song, Station
from bridgebeats.radio.titles.parsing import is_ignored


def announce(enabled_by_id: dict[int, bool]) -> None:
    """Once the edit is committed. While Redis is away, nothing is read from it."""
    from bridgebeats.radio import cache  # which loads the engine, and every process imports this module

    def tell() -> None:
        with suppress(redis.RedisError):
            cache.announce_edits(enabled_by_id)

    transaction.on_commit(tell)


def on_saved(instance: Station, created: bool, **_: object) -> None:
    if not created:
        after_update([instance])


def on_deleted(instance: Station, **_: object) -> None:
    announce({instance.id: False})


def after_update(stations: Collection[Station]) -> None:
    with db.writing():
        had_some = set(IgnoredSong.objects.values_list("station", flat=True).distinct())
        for station in stations:
            if station.ignore or station.id in had_some:
                _apply_ignore_list(station)
        announce({station.id: station.enabled for station in stations})


def _apply_ignore_list(station: Station) -> None:
    """Hides the recorded songs that it matches, and shows again those that it no longer does."""
    phrases = tuple(station.ignore.splitlines())
    titles = list(Play.objects.filter(station=station).values_list("song", "raw").distinct())
    counted = PlayCount.objects.filter(station=station).values_list("song", flat=True).distinct()
    titles += [(song.id, str(song)) for song in db.select(Song, "id", {*counted, *(id for id, _ in titles)})]
    matching = {id for id, text in titles if is_ignored(text, phrases)}
    IgnoredSong.objects.filter(station=station).delete()
    IgnoredSong.objects.bulk_create(IgnoredSong(station=station, song_id=id) for id in matching)
