"""Reads stations from their server's status page, which costs far less than their streams."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from zlib import crc32

from bridgebeats.radio.prober.pacing import phase_of
from bridgebeats.radio.streams.addresses import Address, Server
from bridgebeats.radio.streams.reader import read_report
from bridgebeats.radio.streams.results import About, Heard
from bridgebeats.radio.streams.status_formats import Mounts, Page, find_mount, likely_pages
from bridgebeats.radio.titles.types import Rules, Tag

FRESH_SECONDS = 0.5
FIRST_RETRY_SECONDS = 300
LONGEST_RETRY_SECONDS = 6 * 3600

Fetch = Callable[[Server, Page], Awaitable[tuple[Mounts, int]]]
"""Gives the page's streams and its size in bytes."""

TRUST_SECONDS = 3600
"""On average, between two comparisons with the stream."""
FROZEN_SECONDS = 600
"""A title that stands for this long is compared with the stream, in case the page has stopped."""
FIRST_RECHECK_SECONDS = 30
"""A disagreement is often only a song that changed in between."""


class Board:
    def __init__(self, server: Server, software: bytes, fetch: Fetch) -> None:
        self.phase = phase_of(crc32(server.netloc.encode()))
        """The stations that use the page are all due at the same moment."""
        self.size = 0
        self.stations: set[int] = set()
        self._server = server
        self._pages = likely_pages(software)
        self._fetch = fetch
        self._mounts: Mounts = {}
        self._heard: Heard | None = None
        self._fetching: asyncio.Task[None] | None = None
        self._stale_at = 0.0
        self._retry_seconds = FIRST_RETRY_SECONDS

    async def read(self, stream: Address) -> Heard | None:
        """None if there is no page, or it does not list this stream."""
        if self._fetching is None and time.monotonic() >= self._stale_at:
            self._fetching = asyncio.create_task(self._refresh())
        if self._fetching:
            await asyncio.shield(self._fetching)
        tag = find_mount(self._mounts, stream)
        if tag is None or self._heard is None:
            return None
        # The page's bytes are counted once, by whichever station reads it first.
        heard, self._heard = replace(self._heard, tag=tag), replace(self._heard, bytes_read=0)
        return heard

    async def _refresh(self) -> None:
        started = time.monotonic()
        try:
            for page in self._pages:
                self._mounts, self.size = await self._fetch(self._server, page)
                if self._mounts:
                    latency_ms = round(1000 * (time.monotonic() - started))
                    self._heard = Heard("ok", bytes_read=self.size, latency_ms=latency_ms)
                    self._pages, self._retry_seconds = (page,), FIRST_RETRY_SECONDS
                    self._stale_at = time.monotonic() + FRESH_SECONDS
                    return
            self._stale_at = time.monotonic() + self._retry_seconds
            self._retry_seconds = min(2 * self._retry_seconds, LONGEST_RETRY_SECONDS)
        finally:
            self._fetching = None


class Shortcut:
    __slots__ = ("_about", "_frozen_at", "_retry_at", "_retry_seconds", "_tag", "_until", "board", "stream")

    def __init__(self, board: Board, stream: Address) -> None:
        self.board = board
        self.stream = stream
        self._about = About()
        self._tag: Tag | None = None
        self._until = self._frozen_at = self._retry_at = 0.0
        self._retry_seconds = FIRST_RECHECK_SECONDS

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
        self._tag, self._about, self._retry_seconds = listed.tag, on_air.about, FIRST_RECHECK_SECONDS


def _agrees(listed: Heard, on_air: Heard, rules: Rules) -> bool:
    meaning = read_report(replace(listed, about=on_air.about), rules).meaning
    if on_air.tag and on_air.tag.preroll:
        return meaning.kind == "track"  # the stream has nothing to set against it
    # A page that only ever shows the station's name would agree with any jingle.
    return meaning.kind == "track" and meaning == read_report(on_air, rules).meaning
