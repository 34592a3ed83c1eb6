"""Writes one batch of probes: SQL first, and only then the cache, the channel and the acknowledgement.

A probe is compared with SQL to find new plays, so a wiped cache or a repeated batch adds none. The result
is compared with the cache to find what to publish, so a crash after the commit skips no change.
"""

import logging
import secrets
from collections.abc import Collection, Iterator, Sequence
from datetime import timedelta
from operator import attrgetter
from threading import Semaphore
from typing import Any, NamedTuple

import orjson
from django.db import DataError
from django.utils import timezone
from pydantic import ValidationError
from redis.commands.core import Script

from bridgebeats import db
from bridgebeats.db import release_connection, writing
from bridgebeats.queueing.broker import get_broker
from bridgebeats.radio import backlog, cache, webhooks
from bridgebeats.radio.backlog import BadProbe
from bridgebeats.radio.enrichment import inbox
from bridgebeats.radio.events import EVENT_FIELD, STREAMS, NowPlayingProbed
from bridgebeats.radio.models import EPOCH, NowPlaying, Play, Station, milliseconds
from bridgebeats.radio.plays import PlayTracker, Status, Timing, song_of
from bridgebeats.radio.reads import current_timing
from bridgebeats.radio.responses import track_of
from bridgebeats.redis import script

BATCH_SIZE = 500
LEASE_SECONDS = 5
CLOCK_SLACK = timedelta(minutes=5)

_turns = Semaphore(2)
"""More writers in one process would only take its threads and connections from lookups."""

logger = logging.getLogger(__name__)


class Settled(NamedTuple):
    more_probes: bool
    new_songs: bool


class ProbeBatch:
    """The oldest probes of the shards that no other writer holds."""

    def __init__(self) -> None:
        self._token = secrets.token_hex(8)
        self._heard: set[tuple[int, str]] = set()
        self._bad: list[BadProbe] = []
        claimed = _script("claim")(STREAMS, [self._token, round(LEASE_SECONDS * 1000), BATCH_SIZE])
        self._entries: dict[str, list[Any]] = {stream.decode(): entries for stream, entries in claimed}

    def __bool__(self) -> bool:
        return bool(self._entries)

    @property
    def is_full(self) -> bool:
        return sum(map(len, self._entries.values())) >= BATCH_SIZE

    def record(self) -> list[NowPlaying]:
        """Store what the probes change, and return their stations' states."""
        states = self._record(list(self._probes()))
        if self._bad:
            logger.warning("%s probes cannot be written. %s", len(self._bad), self._bad[0].reason)
            backlog.keep_as_dead_letters(self._bad)
        return states

    def settle(self, states: Collection[NowPlaying]) -> Settled:
        """Acknowledge the probes, cache these states and publish those that changed."""
        ids = {stream: [id.decode() for id, _ in entries] for stream, entries in self._entries.items()}
        current = (state for state in states if state.status in (Status.TRACK, Status.EXPIRED))
        ended = self._heard - {(state.pk, state.airings[0]["song"]) for state in current}
        timing = current_timing()
        settled = self._end(ids, [_cached(state, timing) for state in states], [song for _, song in ended])
        if self._bad:
            get_broker().client.hincrby(backlog.LOSSES, "dead", len(self._bad))
        return settled

    def release(self) -> None:
        self._end({}, [], [])

    def _probes(self) -> Iterator[tuple[str, NowPlayingProbed]]:
        latest = timezone.now() + CLOCK_SLACK
        for stream, entries in self._entries.items():
            for id, fields in entries:
                entry_id = f"{stream.rpartition(':')[2]}:{id.decode()}"
                entry = dict(zip(fields[::2], fields[1::2], strict=True))
                try:
                    probe = NowPlayingProbed.from_entry(entry)
                except ValidationError:
                    self._bad.append(BadProbe(entry_id, entry.get(EVENT_FIELD, b""), "This is not a probe."))
                    continue
                if probe.probed_at > latest:  # every correct probe would then be ignored as older
                    self._reject(entry_id, probe, "The probe is from the future. Check the prober's clock.")
                    continue
                if probe.parsed_track:
                    self._heard.add((probe.radio_id, song_of(probe)))
                yield entry_id, probe

    def _record(self, probes: Sequence[tuple[str, NowPlayingProbed]]) -> list[NowPlaying]:
        """A probe that SQL refuses is set aside, or it would stay at the head of its shard for ever."""
        try:
            return _record_together([probe for _, probe in probes])
        except (DataError, OverflowError) as error:
            if len(probes) == 1:
                self._reject(*probes[0], f"The probe cannot be stored: {error}")
                return []
        middle = len(probes) // 2
        return self._record(probes[:middle]) + self._record(probes[middle:])

    def _reject(self, entry_id: str, probe: NowPlayingProbed, reason: str) -> None:
        without_address = probe.model_copy(update={"stream_url": ""})  # it may hold a secret
        self._bad.append(BadProbe(entry_id, without_address.to_entry()[EVENT_FIELD], reason))

    def _end(
        self, acknowledged: dict[str, list[str]], states: list[dict[str, str]], ended_songs: list[str]
    ) -> Settled:
        """`ended_songs` were heard in this batch but are no longer on air. They need their links too."""
        request = {
            "token": self._token,
            "acknowledged": acknowledged,
            "states": states,
            "ended_songs": ended_songs,
            "channel": cache.CHANNEL,
            "songs": inbox.STREAM,
            "most_songs": inbox.MOST_NOTES,
        }
        more_probes, new_songs = _script("settle")(STREAMS, [orjson.dumps(request)])
        return Settled(bool(more_probes), bool(new_songs))


def _cached(state: NowPlaying, timing: Timing) -> dict[str, str]:
    """Numbers go as text, which Lua does not round."""
    revision, airing = milliseconds(state.changed_at), state.airing
    return {
        "key": cache.key(state.pk),
        "probed": str(milliseconds(state.probed_at)),
        "stale_at": str(timing.stale_at(state)),
        "revision": str(revision),
        "heading": cache.heading(state.pk, "track", revision),
        "track": orjson.dumps(track_of(state)).decode(),
        "song": airing["song"] if airing else "",
        "plays": "1" if airing and revision in (airing["started"], airing.get("corrected")) else "0",
    }


def _script(name: str) -> Script:
    return script(get_broker().client, "bridgebeats.radio.lua", name)


def write_batch() -> None:
    if not _turns.acquire(blocking=False):
        return  # the writers at work wake another when they finish
    try:
        if not (batch := ProbeBatch()):
            return
        if batch.is_full:
            backlog.wake_writer()  # to take other shards meanwhile
        try:
            states = batch.record()
        except Exception:
            batch.release()
            raise
    finally:
        _turns.release()
    release_connection()
    settled = batch.settle(states)
    if settled.more_probes:
        backlog.wake_writer()
    if settled.new_songs:
        inbox.wake_enricher()


def _record_together(probes: Sequence[NowPlayingProbed]) -> list[NowPlaying]:
    tracker = PlayTracker(current_timing())
    with writing():
        states = _lock_states({probe.radio_id for probe in probes})
        for probe in sorted(probes, key=attrgetter("probed_at")):
            if state := states.get(probe.radio_id):
                tracker.apply(state, probe)
        db.upsert(tracker.songs.values(), columns=["played_at"])
        db.upsert(tracker.plays.values())
        if tracker.withdrawn:
            Play.objects.filter(id__in=tracker.withdrawn).delete()
        db.upsert(states.values())
        webhooks.announce(tracker.new_plays)
    return list(states.values())


def _lock_states(station_ids: set[int]) -> dict[int, NowPlaying]:
    """Stations that have been disabled or deleted are left out."""
    station_ids = set(Station.objects.filter(id__in=station_ids, enabled=True).values_list("id", flat=True))
    states = {state.pk: state for state in db.select(NowPlaying, "id", station_ids, lock=True)}
    if missing := station_ids - states.keys():
        NowPlaying.objects.bulk_create(
            (NowPlaying(station_id=id, changed_at=EPOCH, probed_at=EPOCH) for id in sorted(missing)),
            ignore_conflicts=True,
        )
        states |= {state.pk: state for state in db.select(NowPlaying, "id", missing, lock=True)}
    return states
