"""The stations to probe, as the database has them."""

import time
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

from django.db.models import Count, Max, Q

from bridgebeats.radio.models import Station
from bridgebeats.radio.streams.addresses import Address
from bridgebeats.radio.streams.outcomes import ProbeFailed
from bridgebeats.radio.titles.types import Order, Rules, is_charset

RELOAD_SECONDS = 300
"""For edits that left `edited_at` alone, or were committed after later ones."""


@dataclass(frozen=True, slots=True)
class Assignment:
    id: int
    url: str
    server: str
    rules: Rules


class Roster:
    def __init__(self) -> None:
        self.stations: list[Assignment] = []
        self._version: object = None
        self._reload_at = 0.0

    def refresh(self) -> None:
        """`stations` is the same object for as long as nothing changes. This blocks: use a thread."""
        version = Station.objects.aggregate(
            edited=Max("edited_at"), count=Count("id", filter=Q(enabled=True))
        )
        if version == self._version and time.monotonic() < self._reload_at:
            return
        rows = Station.objects.filter(enabled=True).order_by("id")
        stations = [
            _assignment(*row) for row in rows.values_list("id", "url", "name", "order", "charset", "ignore")
        ]
        self._version, self._reload_at = version, time.monotonic() + RELOAD_SECONDS
        if stations != self.stations:
            self.stations = stations


def _assignment(id: int, url: str, name: str, order: str, charset: str, ignore: str) -> Assignment:
    server = ""
    with suppress(ProbeFailed):  # each probe will say what is wrong with the address
        server = Address.parse(url).server.netloc
    charset = charset if charset and is_charset(charset) else ""
    return Assignment(
        id, url, server, Rules((name,), cast(Order, order), charset, tuple(ignore.splitlines()))
    )
