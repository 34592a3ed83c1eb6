"""Reading a station from its server's status page, for as long as the page deserves trust."""

import math
import time
from dataclasses import replace

from bridgebeats.radio.prober.boards import Board
from bridgebeats.radio.prober.pacing import phase_of
from bridgebeats.radio.reports import read_report
from bridgebeats.radio.streams.addresses import Address
from bridgebeats.radio.streams.outcomes import About, Heard
from bridgebeats.radio.titles.types import Rules, Tag

TRUST_SECONDS = 3600
"""On average, between two comparisons with the stream."""
FROZEN_SECONDS = 600
"""A title that stands for this long is compared with the stream, in case the page has stopped."""
FIRST_RETRY_SECONDS = 30
"""A disagreement is often only a song that changed in between."""


class Shortcut:
    __slots__ = ("_about", "_frozen_at", "_retry_at", "_retry_seconds", "_tag", "_until", "board", "stream")

    def __init__(self, board: Board, stream: Address) -> None:
        self.board = board
        self.stream = stream
        self._about = About()
        self._tag: Tag | None = None
        self._until = self._frozen_at = self._retry_at = 0.0
        self._retry_seconds = FIRST_RETRY_SECONDS

    @property
    def is_trusted(self) -> bool:
        return time.monotonic() < min(self._until, self._frozen_at)

    async def read(self) -> Heard | None:
        """None means that the stream must be read."""
        heard = await self.board.read(self.stream) if self.is_trusted else None
        if heard is None:
            self._until = 0
            return None
        if heard.tag != self._tag:
            self._tag, self._frozen_at = heard.tag, time.monotonic() + FROZEN_SECONDS
        return replace(heard, about=self._about)

    async def compare(self, radio_id: int, on_air: Heard, rules: Rules) -> None:
        """Trusts the page if it says what the stream has just said, and is the cheaper of the two."""
        assert on_air.tag
        self.board.stations.add(radio_id)
        now = time.monotonic()
        if now < self._retry_at or not (on_air.tag.preroll or on_air.tag.tells_what_is_on_air):
            return
        listed = await self.board.read(self.stream)
        is_cheaper = self.board.size < on_air.bytes_read * len(self.board.stations)
        if not (listed and is_cheaper and _agrees(listed, on_air, rules)):
            self._until, self._retry_at = 0, now + self._retry_seconds
            self._retry_seconds = min(2 * self._retry_seconds, TRUST_SECONDS)
            return
        self._frozen_at = math.inf if listed.tag == self._tag else now + FROZEN_SECONDS
        self._until = now + TRUST_SECONDS * (0.75 + phase_of(radio_id) / 2)
        self._tag, self._about, self._retry_seconds = listed.tag, on_air.about, FIRST_RETRY_SECONDS


def _agrees(listed: Heard, on_air: Heard, rules: Rules) -> bool:
    meaning = read_report(replace(listed, about=on_air.about), rules).meaning
    if on_air.tag and on_air.tag.preroll:
        return meaning.kind == "track"  # the stream has nothing to set against it
    # A page that only ever shows the station's name would agree with any jingle.
    return meaning.kind == "track" and meaning == read_report(on_air, rules).meaning
