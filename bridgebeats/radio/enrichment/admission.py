"""Decides which songs are looked up, and where. Stations play more new songs than the providers can take."""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from bridgebeats import db
from bridgebeats.db import writing
from bridgebeats.lookups import admission as discovery
from bridgebeats.lookups.catalogue import Catalogue
from bridgebeats.lookups.intake import start
from bridgebeats.lookups.models import Listing
from bridgebeats.lookups.requests import LookupRequest
from bridgebeats.music.models import Query
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.lanes import Lane
from bridgebeats.radio import pokes
from bridgebeats.radio.enrichment import inbox
from bridgebeats.radio.models import Song
from bridgebeats.redis import Lease
from bridgebeats.runtime import providers, tunables
from bridgebeats.runtime.provider_status import ProviderStatus

LEADS = ("spotify", "deezer")
PACED_UNTIL = "radio:admitted-until"
LEASE_SECONDS = 10
ROUND_SECONDS = 1.0
MOST_PER_ROUND = 200
RECENCY = 1e-12
"""Of a play's Unix time, added to its weight: between songs played as often, the later goes first."""


@dataclass(frozen=True)
class Wishes:
    name: str
    for_listeners: bool
    window: int
    """A provider with this many background lookups waiting, whoever's they are, is given no more of these."""

    @property
    def providers(self) -> list[str]:
        enabled = providers.music_services()
        return [name for name in providers.searchable() if self.for_listeners or not enabled[name].slow]

    @property
    def wishlist(self) -> discovery.AdmissionQueue:
        return discovery.AdmissionQueue(self.name)

    def lacks(self, song: Song, listings: Mapping[str, Listing], catalogue: Catalogue) -> bool:
        """Whether a lookup could tell more than the catalogue does."""
        known = {name for name, listing in listings.items() if catalogue.is_fresh(listing)}
        return not known.issuperset(self.providers) and not self._has_asked(song)

    def add(self, plays: Mapping[str, int]) -> None:
        if plays:
            weight = 1 + time.time() * RECENCY
            self.wishlist.add({id: max(1, count) * weight for id, count in plays.items()}, self.providers)
            pokes.poke_admission()

    def admit(self, most: int) -> int:
        """Start lookups for the most wanted songs, on the providers that have room. Returns how many."""
        if not (most and len(self.wishlist)):
            return 0
        rooms = {name: discovery.room(name, self.window, Lane.BACKGROUND) for name in self.providers}
        names = tuple(name for name, room in rooms.items() if room)
        if not (lead := _lead(names)):
            return 0
        songs: list[Song] = []
        while taken := self.wishlist.take(min(most, rooms[lead]) - len(songs)):
            songs += [song for song in db.select(Song, "id", taken) if not self._has_asked(song)]
        self._ask(songs, names, lead)
        return len(songs)

    def _has_asked(self, song: Song) -> bool:
        lately = timezone.now() - timedelta(tunables.MISS_DAYS.value)
        return (
            bool(song.asked_at and song.asked_at > lately) and song.asked_for_listener >= self.for_listeners
        )

    def _ask(self, songs: list[Song], names: tuple[str, ...], lead: str) -> None:
        queries = [Query("text", artist=song.artist, title=song.title) for song in songs]
        asks = [
            LookupRequest(q, names, settings.COUNTRY, Lane.BACKGROUND, discovered=True, lead=lead)
            for q in queries
        ]
        for song, answer in zip(songs, start(asks), strict=True):
            song.saga_id, song.asked_at = answer.saga_id or "", timezone.now()
            song.asked_for_listener = self.for_listeners
        with writing():
            db.upsert(songs, columns=["saga_id", "asked_at", "asked_for_listener"])
        inbox.add([song.id for song in songs])  # a lookup may have moved before its song knew of it


WISHES = (
    Wishes("radio-listeners", for_listeners=True, window=discovery.MOST_WISHES),
    Wishes("radio", for_listeners=False, window=200),
)
"""In the order in which they are served."""


def has_wishes() -> bool:
    return any(len(wishes.wishlist) for wishes in WISHES)


def admit_round() -> None:
    """Start as many lookups as the pace allows now, and come back while there are wishes."""
    client, rate = get_broker().client, tunables.ENRICHMENT_RATE.value
    with Lease(client, "radio:admission", LEASE_SECONDS) as ours:
        if ours:
            now = time.time()
            since = max(float(client.get(PACED_UNTIL) or 0), now - max(ROUND_SECONDS, 1 / rate))
            allowed, admitted = min(MOST_PER_ROUND, max(0, int((now - since) * rate + 0.001))), 0
            for wishes in WISHES:
                admitted += wishes.admit(allowed - admitted)
            client.set(PACED_UNTIL, since + admitted / rate, ex=discovery.DAY)
    if has_wishes():
        pokes.poke_admission(ROUND_SECONDS / 2)


def _lead(candidates: Collection[str]) -> str | None:
    """The provider to search first. None if all are held: wishes keep their order better than queues."""
    holds, enabled = ProviderStatus(), providers.music_services()
    free = [name for name in (*LEADS, *candidates) if name in candidates and name not in holds]
    return min(free, key=lambda name: enabled[name].slow, default=None)
