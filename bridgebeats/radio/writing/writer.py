"""Writes one batch of probes: SQL first, and only then the cache, the news and the acknowledgement.

Plays are decided against SQL, so a wiped cache or a batch that comes again adds none. News is decided
against the cache, so a crash after the commit skips none.
"""

import logging
from collections.abc import Collection, Sequence
from operator import attrgetter

from django.db import DataError

from bridgebeats import db
from bridgebeats.db import release_connection, writing
from bridgebeats.radio.enrichment import inbox
from bridgebeats.radio.events import QUEUE, NowPlayingProbed
from bridgebeats.radio.ids import EPOCH
from bridgebeats.radio.models import NowPlaying, Play, Song, Station
from bridgebeats.radio.writing.batch import Batch
from bridgebeats.radio.writing.rules import Logbook
from bridgebeats.runtime import tunables
from bridgebeats.runtime.periodic import wake

logger = logging.getLogger(__name__)


def write_batch() -> None:
    if not (batch := Batch()):
        return
    try:
        states = record(list(batch.probes()))
    except Exception:
        batch.give_back()
        raise
    release_connection()
    settled = batch.settle(states)
    if settled.more_probes:
        wake("write_probes", queue=QUEUE)
    if settled.new_songs:
        inbox.wake_enricher()


def record(probes: Sequence[NowPlayingProbed]) -> Collection[NowPlaying]:
    """Store what these probes change, and return how their stations stand.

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
    logbook = Logbook(tunables.TITLE_EXPIRY.value)
    with writing():
        states = _lock_states({probe.radio_id for probe in probes})
        for probe in sorted(probes, key=attrgetter("probed_at")):
            if state := states.get(probe.radio_id):
                logbook.hear(state, probe)
        _store_songs(logbook.plays.values())
        db.upsert(logbook.plays.values())
        if logbook.withdrawn:
            Play.objects.filter(id__in=logbook.withdrawn).delete()
        db.upsert(states.values())
    return states.values()


def _lock_states(station_ids: set[int]) -> dict[int, NowPlaying]:
    """Stations that have been deleted are left out."""
    states = {state.pk: state for state in db.select(NowPlaying, "id", station_ids, lock=True)}
    if newcomers := station_ids - states.keys():
        NowPlaying.objects.bulk_create(
            (
                NowPlaying(station_id=id, changed_at=EPOCH, probed_at=EPOCH)
                for id in Station.objects.filter(id__in=newcomers).order_by("id").values_list("id", flat=True)
            ),
            ignore_conflicts=True,
        )
        states |= {state.pk: state for state in db.select(NowPlaying, "id", newcomers, lock=True)}
    return states


def _store_songs(plays: Collection[Play]) -> None:
    latest = {play.song_id: play for play in plays}
    songs = [Song(id, play.artist, play.title, play.started_at) for id, play in latest.items()]
    db.upsert(songs, columns=["played_at"])
