"""Gives songs the pages that their lookups find, shows their links, and queues those that need a lookup."""

import time
from collections.abc import Collection, Mapping
from typing import Any

from django.conf import settings
from django.db.models import Exists, OuterRef

from bridgebeats import db, lookups
from bridgebeats.db import writing
from bridgebeats.lookups.models import Saga
from bridgebeats.queueing.broker import get_broker
from bridgebeats.radio import cache, webhooks
from bridgebeats.radio.enrichment import admission, inbox
from bridgebeats.radio.events import LISTENERS
from bridgebeats.radio.models import NowPlaying, Song
from bridgebeats.radio.responses import links_of
from bridgebeats.redis import Lease

LEASE_SECONDS = 10
MOST_PER_SWEEP = 1000  # songs


def enrich_batch() -> None:
    with Lease(get_broker().client, "radio:enricher", LEASE_SECONDS) as ours:
        if not ours:
            inbox.wake_enricher()
            return
        with inbox.oldest() as plays:
            if plays:
                _enrich(plays)


def notice_listeners(station_ids: Collection[int]) -> None:
    """These stations' songs now go first, and are looked up on the slow providers too."""
    states = db.select(NowPlaying, "id", station_ids)
    inbox.add({state.song_id for state in states if state.song_id})


def sweep() -> None:
    """Catches up on changes that sent no signal: lookups that have ended, and listeners."""
    running = Saga.objects.filter(id=OuterRef("saga_id"), status=Saga.Status.OPEN)
    ended = Song.objects.filter(~Exists(running), saga_id__gt="").values_list("id", flat=True)
    inbox.add(set(ended[:MOST_PER_SWEEP]))
    notice_listeners(_stations_with_listeners())
    if get_broker().client.xlen(inbox.STREAM):
        inbox.wake_enricher()
    if admission.has_waiting_songs():
        admission.wake_admission()


def _enrich(plays: Mapping[str, int]) -> None:
    songs = db.select(Song, "id", plays)
    _store(_follow_lookups(songs))
    pages = lookups.view_pages((song.page_id for song in songs), settings.COUNTRY)
    states = db.select(NowPlaying, "song_id", plays)
    links = {song.id: links_of(pages[song.page_id]) for song in songs if song.page_id}
    cache.show_links((state for state in states if state.song_id in links), links)
    webhooks.add_links({song.id: links[song.id] for song in songs if song.page_id and not song.saga_id})

    audience = _stations_with_listeners()
    listened_to = {state.song_id for state in states if state.pk in audience}
    for queue in admission.QUEUES:
        queue.add(
            {
                song.id: plays[song.id]
                for song in songs
                if (song.id in listened_to if queue.for_listeners else plays[song.id])
                and queue.needs_lookup(song, pages.get(song.page_id or ""))
            }
        )


def _follow_lookups(songs: Collection[Song]) -> list[Song]:
    """Copy their lookups' results to the songs. Returns the songs that changed."""
    sagas = {saga.id: saga for saga in db.select(Saga, "id", {song.saga_id for song in songs} - {""})}
    changed = []
    for song in songs:
        saga, before = sagas.get(song.saga_id), (song.page_id, song.saga_id)
        if saga and saga.page_id:
            song.page_id = saga.page_id
        if not saga or saga.status != Saga.Status.OPEN:
            song.saga_id = ""
        if saga and saga.status == Saga.Status.FAILED:
            song.asked_at = None  # an error is not a miss, so the next play looks it up again
        if before != (song.page_id, song.saga_id):
            changed.append(song)
    return changed


def _store(songs: Collection[Song]) -> None:
    if not songs:
        return
    with writing():
        db.upsert(songs, columns=["page_id", "saga_id", "asked_at"])


def _stations_with_listeners() -> set[int]:
    members: Any = get_broker().client.zrangebyscore(LISTENERS, time.time(), "+inf")
    return {int(member) for member in members}
