"""Decides which songs are looked up, and where. Stations play more new songs than the providers can take."""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from bridgebeats import db
from bridgebeats.db import writing
from bridgebeats.lookups import Caller, LookupRequest, PageView
from bridgebeats.lookups.admission import DAY, MOST_WAITING, AdmissionQueue, room, start_discovered
from bridgebeats.music.models import Music, Query
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.lanes import Lane
from bridgebeats.radio.enrichment import inbox
from bridgebeats.radio.events import ENRICHMENT_QUEUE
from bridgebeats.radio.models import Song
from bridgebeats.redis import Lease
from bridgebeats.runtime import providers, tunables
from bridgebeats.runtime.periodic import wake
from bridgebeats.runtime.provider_status import ProviderStatus

PACED_UNTIL = "radio:admitted-until"
LEASE_SECONDS = 10
ROUND_SECONDS = 1.0
MOST_PER_ROUND = 200
RECENCY = 1e-12
"""A play's weight grows by this share of its Unix time, so the later of two equal songs goes first."""


@dataclass(frozen=True)
class SongQueue:
    """Songs that wait for a lookup: those that have a listener, or all the others."""

    name: str
    for_listeners: bool
    window: int
    """A provider with this many of radio's lookups waiting is given no more of these."""

    @property
    def providers(self) -> list[str]:
        searchable = (one for one in providers.for_feeds().values() if not one.source_only)
        return [one.name for one in searchable if self.for_listeners or not one.slow]

    @property
    def caller(self) -> Caller:
        return Caller("radio", "listeners" if self.for_listeners else "")

    @property
    def waiting(self) -> AdmissionQueue:
        return AdmissionQueue(self.name)

    def needs_lookup(self, song: Song, page: PageView | None) -> bool:
        """Whether a lookup could tell more than the song's page does."""
        return not (page and page.settled.issuperset(self.providers)) and not self._looked_up_lately(song)

    def add(self, plays: Mapping[str, int]) -> None:
        if plays:
            weight = 1 + time.time() * RECENCY
            self.waiting.add({id: max(1, count) * weight for id, count in plays.items()}, self.providers)
            wake_admission()

    def admit(self, most: int) -> int:
        """Start lookups for the most wanted songs, on the providers that have room. Returns how many."""
        if not (most and len(self.waiting)):
            return 0
        rooms = {name: room(name, self.window, self.caller) for name in self.providers}
        names = tuple(name for name in rooms if rooms[name])
        if not (lead := _lead(names)):
            return 0
        return self.waiting.admit(min(most, rooms[lead]), lambda ids: self._look_up(ids, names))

    def _looked_up_lately(self, song: Song) -> bool:
        lately = timezone.now() - timedelta(tunables.MISS_DAYS.value)
        return (
            bool(song.asked_at and song.asked_at > lately) and song.asked_for_listener >= self.for_listeners
        )

    def _look_up(self, song_ids: list[str], names: tuple[str, ...]) -> int:
        """Returns how many of these songs still needed a lookup."""
        songs = [song for song in db.select(Song, "id", song_ids) if not self._looked_up_lately(song)]
        requests = [
            LookupRequest(
                Query("text", artist=song.artist, title=song.title),
                names,
                settings.COUNTRY,
                Lane.BACKGROUND,
                hint=_hint(song),
                discovered=True,
                caller=self.caller,
            )
            for song in songs
        ]
        for song, saga_id in zip(songs, start_discovered(requests), strict=True):
            if saga_id:  # or else its next play queues it again
                song.saga_id, song.asked_at = saga_id, timezone.now()
                song.asked_for_listener = self.for_listeners
        with writing():
            db.upsert(songs, columns=["saga_id", "asked_at", "asked_for_listener"])
        inbox.add([song.id for song in songs])  # a lookup may have moved before its id was stored here
        return len(songs)


QUEUES = (
    SongQueue("radio-listeners", for_listeners=True, window=MOST_WAITING),
    SongQueue("radio", for_listeners=False, window=200),
)
"""In the order in which they are served."""


def wake_admission(delay: float = 0) -> None:
    wake("admit_songs", queue=ENRICHMENT_QUEUE, lane=Lane.BACKGROUND, delay=delay)


def has_waiting_songs() -> bool:
    return any(len(queue.waiting) for queue in QUEUES)


def admit_round() -> None:
    """Start as many lookups as the pace allows now, and come back while songs wait."""
    client, rate = get_broker().client, tunables.ENRICHMENT_RATE.value
    with Lease(client, "radio:admission", LEASE_SECONDS) as ours:
        if ours:
            now = time.time()
            since = max(min(now, float(client.get(PACED_UNTIL) or 0)), now - max(ROUND_SECONDS, 1 / rate))
            allowed, admitted = min(MOST_PER_ROUND, max(0, int((now - since) * rate + 0.001))), 0
            for queue in QUEUES:
                admitted += queue.admit(allowed - admitted)
            client.set(PACED_UNTIL, since + admitted / rate, ex=DAY)
    if has_waiting_songs():
        wake_admission(ROUND_SECONDS / 2)


def _hint(song: Song) -> Music | None:
    return Music(code=song.isrc, album=song.album) if song.isrc or song.album else None


def _lead(candidates: Collection[str]) -> str | None:
    """The provider that is searched first. None if all are paused, and songs then stay here."""
    paused, enabled = ProviderStatus(), providers.music_services()
    free = [name for name in candidates if name not in paused]
    return min(free, key=lambda name: enabled[name].slow, default=None)
