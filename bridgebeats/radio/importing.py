"""Saves the stations of a list, and estimates what probing them costs."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from bridgebeats.db import writing
from bridgebeats.radio import edits
from bridgebeats.radio.lists import ListedStation
from bridgebeats.radio.models import Station
from bridgebeats.radio.streams.addresses import Address
from bridgebeats.radio.streams.results import ProbeFailed

STREAM_PROBE_BYTES = 70_000
"""The usual opening burst of 64 KiB, and a little more."""
PAGE_PROBE_BYTES = 2_000
"""A station's share of a status page, and of the comparisons with its stream."""
PLAY_BYTES = 300
"""`benchmarks.disk` finds 230 on SQLite and 270 on PostgreSQL. The rest is a play's share of the songs."""
SECONDS_PER_SONG = 210
_DAY = 24 * 3600


@dataclass
class ImportResult:
    added: list[Station] = field(default_factory=list)
    updated: list[Station] = field(default_factory=list)
    unchanged: int = 0
    repeated: int = 0

    def summary(self, skipped: int) -> str:
        counts = [
            f"{len(self.added):,} added",
            f"{len(self.updated):,} updated",
            f"{self.unchanged:,} unchanged",
        ]
        counts += [
            f"{count:,} {what}"
            for count, what in [(self.repeated, "repeated"), (skipped, "skipped")]
            if count
        ]
        return f"Stations: {', '.join(counts)}."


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

    def find(self, listed: ListedStation) -> Station | None:
        if listed.external_id in self._by_id:
            return self._by_id[listed.external_id]
        station = self._by_url.get(_normalised(listed.url))
        # A directory can list one stream under two ids, and its clients ask for each of them.
        return None if station and station.external_id and listed.external_id else station


def with_address(url: str) -> Station | None:
    """The station that has this address, however it is spelt."""
    wanted, rows = _normalised(url), Station.objects.order_by("id").values_list("id", "url")
    return next((Station.objects.get(id=id) for id, known in rows if _normalised(known) == wanted), None)


def save_stations(listed_stations: Iterable[ListedStation]) -> ImportResult:
    """Adds and updates stations, so that importing a list twice changes nothing."""
    with writing():
        result = _compare(listed_stations, _Index(Station.objects.order_by("id")))
        Station.objects.bulk_create(result.added, batch_size=500)
        Station.objects.bulk_create(
            result.updated,
            batch_size=500,
            update_conflicts=True,
            unique_fields=["id"],
            update_fields=[*ListedStation.model_fields, "search_text", "edited_at"],
        )
        edits.after_update(result.updated)
    return result


def _compare(listed_stations: Iterable[ListedStation], index: _Index) -> ImportResult:
    result, seen = ImportResult(), set()
    # Rows with an id go first, or a second import could pair the others differently.
    for listed in sorted(listed_stations, key=lambda listed: not listed.external_id):
        station, given = index.find(listed), listed.given()
        if station is None:
            station = Station(**{"name": name_from(listed.url), **given})
            result.added.append(station)
        elif id(station) in seen:
            result.repeated += 1
        elif any(getattr(station, name) != value for name, value in given.items()):
            vars(station).update(given)
            result.updated.append(station)
        else:
            result.unchanged += 1
        seen.add(id(station))
        index.add(station)
    return result


def _normalised(url: str) -> Address | str:
    try:
        return Address.parse(url)
    except ProbeFailed:
        return url


def name_from(url: str) -> str:
    """Without the query or login, which may be secret."""
    address = Address.parse(url)
    return f"{address.server.netloc}{address.target.partition('?')[0]}".rstrip("/;")[:400]


class Costs(NamedTuple):
    traffic_per_day: int
    traffic_per_day_with_status_pages: int
    disk_per_day: int
    disk_at_most: int


def estimate(stations: int, interval: float, days_kept: float, plays_kept: int) -> Costs:
    """Roughly what probing this many stations costs, in bytes."""
    probes = stations * _DAY / interval
    plays = stations * _DAY / max(interval, SECONDS_PER_SONG)
    return Costs(
        round(probes * STREAM_PROBE_BYTES),
        round(probes * PAGE_PROBE_BYTES),
        round(min(plays, plays_kept) * PLAY_BYTES),
        round(min(plays * days_kept, plays_kept) * PLAY_BYTES),
    )
