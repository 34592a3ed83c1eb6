"""Writes one batch of probes: SQL first, and only then the cache, the channel and the acknowledgement.

A probe is compared with SQL to find new plays, so a wiped cache or a repeated batch adds none. The result
is compared with the cache to find what to publish, so a crash after the commit skips no change.
"""

import logging
import random
import secrets
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import timedelta
from operator import attrgetter
from typing import Any, NamedTuple

import orjson
from django.db import DataError
from django.utils import timezone
from pydantic import ValidationError
from redis.commands.core import Script

from bridgebeats import db
from bridgebeats.db import release_connection, writing
from bridgebeats.queueing.broker import get_broker
from bridgebeats.radio import cache
from bridgebeats.radio.enrichment import inbox
from bridgebeats.radio.events import QUEUE, SHARDS, NowPlayingProbed, probe_stream
from bridgebeats.radio.models import EPOCH, NowPlaying, Play, Song, Station, milliseconds
from bridgebeats.radio.plays import PlayTracker
from bridgebeats.radio.responses import track_of
from bridgebeats.redis import script
from bridgebeats.runtime import tunables
from bridgebeats.runtime.periodic import wake

BATCH_SIZE = 500
LEASE_SECONDS = 5
CLOCK_SLACK = timedelta(minutes=5)
STREAMS = [probe_stream(shard) for shard in range(SHARDS)]

logger = logging.getLogger(__name__)


class Settled(NamedTuple):
    more_probes: bool
    new_songs: bool


class ProbeBatch:
    """The oldest probes of the shards that no other writer holds."""

    def __init__(self) -> None:
        self._token = secrets.token_hex(8)
        streams = random.sample(STREAMS, SHARDS)  # or a long backlog would starve the last shard
        claimed = _script("claim")(streams, [self._token, round(LEASE_SECONDS * 1000), BATCH_SIZE])
        self._entries: dict[str, list[Any]] = {stream.decode(): entries for stream, entries in claimed}

    def __bool__(self) -> bool:
        return bool(self._entries)

    def probes(self) -> Iterator[NowPlayingProbed]:
        latest = timezone.now() + CLOCK_SLACK
        for entries in self._entries.values():
            for _, fields in entries:
                try:
                    probe = NowPlayingProbed.from_entry(dict(zip(fields[::2], fields[1::2], strict=True)))
                except ValidationError:
                    logger.warning("Dropping an entry that is not a probe")
                    continue
                if probe.probed_at <= latest:
                    yield probe
                else:  # every correct probe would then be ignored as older
                    logger.warning("Dropping a probe from %s: check the prober's clock", probe.probed_at)

    def settle(self, states: Iterable[NowPlaying]) -> Settled:
        """Acknowledge the probes, cache these states and publish those that changed."""
        ids = {stream: [id.decode() for id, _ in entries] for stream, entries in self._entries.items()}
        return self._end(ids, [_cached(state) for state in states])

    def release(self) -> None:
        self._end({}, [])

    def _end(self, acknowledged: dict[str, list[str]], states: list[dict[str, str]]) -> Settled:
        request = {
            "token": self._token,
            "acknowledged": acknowledged,
            "states": states,
            "cache_seconds": cache.SECONDS,
            "channel": cache.CHANNEL,
            "songs": inbox.STREAM,
            "most_songs": inbox.MOST_NOTES,
        }
        more_probes, new_songs = _script("settle")(STREAMS, [orjson.dumps(request)])
        return Settled(bool(more_probes), bool(new_songs))


def _cached(state: NowPlaying) -> dict[str, str]:
    """Numbers go as text, which Lua does not round."""
    revision, airing = milliseconds(state.changed_at), state.airing
    return {
        "key": cache.key(state.pk),
        "probed": str(milliseconds(state.probed_at)),
        "revision": str(revision),
        "heading": cache.heading(state.pk, "track", revision),
        "track": orjson.dumps(track_of(state)).decode(),
        "song": airing["song"] if airing else "",
        "plays": "1" if airing and airing["started"] == revision else "0",
    }


def _script(name: str) -> Script:
    return script(get_broker().client, "bridgebeats.radio.lua", name)


def write_batch() -> None:
    if not (batch := ProbeBatch()):
        return
    try:
        states = record(list(batch.probes()))
    except Exception:
        batch.release()
        raise
    release_connection()
    settled = batch.settle(states)
    if settled.more_probes:
        wake("write_probes", queue=QUEUE)
    if settled.new_songs:
        inbox.wake_enricher()


def record(probes: Sequence[NowPlayingProbed]) -> Collection[NowPlaying]:
    """Store what these probes change, and return their stations' states.

    A probe that SQL refuses is dropped, or it would stay at the head of its shard for ever.
    """
    try:
        return _record_together(probes)
    except (DataError, OverflowError) as error:
        if len(probes) <= 1:
            logger.warning("Dropping a probe that cannot be stored: %s", error)
            return []
    middle = len(probes) // 2
    return [*record(probes[:middle]), *record(probes[middle:])]


def _record_together(probes: Sequence[NowPlayingProbed]) -> Collection[NowPlaying]:
    tracker = PlayTracker(tunables.TITLE_EXPIRY.value)
    with writing():
        states = _lock_states({probe.radio_id for probe in probes})
        for probe in sorted(probes, key=attrgetter("probed_at")):
            if state := states.get(probe.radio_id):
                tracker.apply(state, probe)
        _store_songs(tracker.plays.values())
        db.upsert(tracker.plays.values())
        if tracker.withdrawn:
            Play.objects.filter(id__in=tracker.withdrawn).delete()
        db.upsert(states.values())
    return states.values()


def _lock_states(station_ids: set[int]) -> dict[int, NowPlaying]:
    """Stations that have been deleted are left out."""
    states = {state.pk: state for state in db.select(NowPlaying, "id", station_ids, lock=True)}
    if missing := station_ids - states.keys():
        NowPlaying.objects.bulk_create(
            (
                NowPlaying(station_id=id, changed_at=EPOCH, probed_at=EPOCH)
                for id in Station.objects.filter(id__in=missing).order_by("id").values_list("id", flat=True)
            ),
            ignore_conflicts=True,
        )
        states |= {state.pk: state for state in db.select(NowPlaying, "id", missing, lock=True)}
    return states


def _store_songs(plays: Collection[Play]) -> None:
    latest = {play.song_id: play for play in plays}
    songs = [Song(id, play.artist, play.title, play.started_at) for id, play in latest.items()]
    db.upsert(songs, columns=["played_at"])
