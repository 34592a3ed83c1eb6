"""Adding and updating stations, so that importing a list twice changes nothing."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from bridgebeats.db import writing
from bridgebeats.radio.importing.listing import Listing
from bridgebeats.radio.models import Station
from bridgebeats.radio.streams.addresses import Address
from bridgebeats.radio.streams.outcomes import ProbeFailed


@dataclass
class Outcome:
    added: list[Station] = field(default_factory=list)
    updated: list[Station] = field(default_factory=list)
    unchanged: int = 0
    repeated: int = 0


class _Index:
    """A station is known by its id in its list, or else by its address."""

    def __init__(self, stations: Iterable[Station]) -> None:
        self._by_id: dict[str, Station] = {}
        self._by_url: dict[Address | str, Station] = {}
        for station in stations:
            self.add(station)

    def add(self, station: Station) -> None:
        if station.external_id:
            self._by_id[station.external_id] = station
        self._by_url.setdefault(_normalised(station.url), station)

    def find(self, listing: Listing) -> Station | None:
        if listing.external_id in self._by_id:
            return self._by_id[listing.external_id]
        station = self._by_url.get(_normalised(listing.url))
        # A directory can list one stream under two ids, and its clients ask for each of them.
        return None if station and station.external_id and listing.external_id else station


def save_stations(listings: Iterable[Listing]) -> Outcome:
    with writing():
        outcome = _compare(listings, _Index(Station.objects.order_by("id")))
        Station.objects.bulk_create(outcome.added, batch_size=500)
        Station.objects.bulk_create(
            outcome.updated,
            batch_size=500,
            update_conflicts=True,
            unique_fields=["id"],
            update_fields=[*Listing.model_fields, "edited_at"],
        )
    return outcome


def _compare(listings: Iterable[Listing], index: _Index) -> Outcome:
    outcome, seen = Outcome(), set()
    # Rows with an id go first, or a second import could pair the others differently.
    for listing in sorted(listings, key=lambda listing: not listing.external_id):
        station, given = index.find(listing), listing.given()
        if station is None:
            station = Station(**{"name": _name_from(listing.url), **given})
            outcome.added.append(station)
        elif id(station) in seen:
            outcome.repeated += 1
        elif any(getattr(station, name) != value for name, value in given.items()):
            vars(station).update(given)
            outcome.updated.append(station)
        else:
            outcome.unchanged += 1
        seen.add(id(station))
        index.add(station)
    return outcome


def _normalised(url: str) -> Address | str:
    try:
        return Address.parse(url)
    except ProbeFailed:
        return url


def _name_from(url: str) -> str:
    """Without the query or login, which may be secret."""
    address = Address.parse(url)
    return f"{address.server.netloc}{address.target.partition('?')[0]}".rstrip("/;")[:400]
