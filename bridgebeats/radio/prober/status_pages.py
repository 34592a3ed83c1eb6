"""Reads stations from their server's status page, which costs far less than their streams."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from zlib import crc32

from bridgebeats.radio.prober.pacing import phase_of
from bridgebeats.radio.streams.addresses import Address, Server
from bridgebeats.radio.streams.reader import read_metadata
from bridgebeats.radio.streams.results import ProbeResult, StreamInfo
from bridgebeats.radio.streams.status_formats import Mounts, PageFormat, find_mount, likely_formats
from bridgebeats.radio.titles.types import Rules, Tag

FRESH_SECONDS = 0.5
FIRST_RETRY_SECONDS = 300
LONGEST_RETRY_SECONDS = 6 * 3600

Fetch = Callable[[Server, PageFormat], Awaitable[tuple[Mounts, int]]]
"""Gives the page's streams and its size in bytes."""

TRUST_SECONDS = 3600
"""The average time between two comparisons with the stream."""
FROZEN_SECONDS = 600
"""A title that is unchanged for this long is compared with the stream, in case the page has stopped."""
FIRST_RECHECK_SECONDS = 30
"""The page is soon compared again, since a disagreement is often only a song that had just changed."""


class StatusPage:
    """A server's status page, fetched once for all of its stations."""

    def __init__(self, server: Server, software: bytes, fetch: Fetch) -> None:
        self.phase = phase_of(crc32(server.netloc.encode()))
        """The stations that use the page are all due at the same moment."""
        self.size = 0
        self.stations: set[int] = set()
        self._server = server
        self._formats = likely_formats(software)
        self._fetch = fetch
        self._mounts: Mounts = {}
        self._result: ProbeResult | None = None
        self._fetching: asyncio.Task[None] | None = None
        self._stale_at = 0.0
        self._retry_seconds = FIRST_RETRY_SECONDS

    async def read(self, stream: Address) -> ProbeResult | None:
        """None if there is no page, or it does not list this stream."""
        if self._fetching is None and time.monotonic() >= self._stale_at:
            self._fetching = asyncio.create_task(self._refresh())
        if self._fetching:
            await asyncio.shield(self._fetching)
        tag = find_mount(self._mounts, stream)
        if tag is None or self._result is None:
            return None
        # The page's bytes are counted once, by whichever station reads it first.
        result, self._result = replace(self._result, tag=tag), replace(self._result, bytes_read=0)
        return result

    async def _refresh(self) -> None:
        started = time.monotonic()
        try:
            for page_format in self._formats:
                self._mounts, self.size = await self._fetch(self._server, page_format)
                if self._mounts:
                    latency_ms = round(1000 * (time.monotonic() - started))
                    self._result = ProbeResult("ok", bytes_read=self.size, latency_ms=latency_ms)
                    self._formats, self._retry_seconds = (page_format,), FIRST_RETRY_SECONDS
                    self._stale_at = time.monotonic() + FRESH_SECONDS
                    return
            self._stale_at = time.monotonic() + self._retry_seconds
            self._retry_seconds = min(2 * self._retry_seconds, LONGEST_RETRY_SECONDS)
        finally:
            self._fetching = None


class StatusPageReader:
    """Reads one station from a status page, for as long as the page agrees with its stream."""

    __slots__ = (
        "_frozen_at",
        "_info",
        "_retry_at",
        "_retry_seconds",
        "_tag",
        "_trusted_until",
        "page",
        "stream",
    )

    def __init__(self, page: StatusPage, stream: Address) -> None:
        self.page = page
        self.stream = stream
        self._info = StreamInfo()
        self._tag: Tag | None = None
        self._trusted_until = self._frozen_at = self._retry_at = 0.0
        self._retry_seconds = FIRST_RECHECK_SECONDS

    @property
    def is_trusted(self) -> bool:
        return time.monotonic() < min(self._trusted_until, self._frozen_at)

    async def read(self) -> ProbeResult | None:
        """None means that the stream must be read."""
        result = await self.page.read(self.stream) if self.is_trusted else None
        if result is None:
            self._trusted_until = 0
            return None
        if result.tag != self._tag:
            self._tag, self._frozen_at = result.tag, time.monotonic() + FROZEN_SECONDS
        return replace(result, info=self._info)

    async def compare(self, radio_id: int, on_air: ProbeResult, rules: Rules) -> None:
        """Trusts the page if it says what the stream has just said, and is the cheaper of the two."""
        assert on_air.tag
        self.page.stations.add(radio_id)
        now = time.monotonic()
        if now < self._retry_at or not (on_air.tag.preroll or on_air.tag.tells_what_is_on_air):
            return
        listed = await self.page.read(self.stream)
        is_cheaper = self.page.size < on_air.bytes_read * len(self.page.stations)
        if not (listed and is_cheaper and _agrees(listed, on_air, rules)):
            self._trusted_until, self._retry_at = 0, now + self._retry_seconds
            self._retry_seconds = min(2 * self._retry_seconds, TRUST_SECONDS)
            return
        self._frozen_at = math.inf if listed.tag == self._tag else now + FROZEN_SECONDS
        self._trusted_until = now + TRUST_SECONDS * (0.75 + phase_of(radio_id) / 2)
        self._tag, self._info, self._retry_seconds = listed.tag, on_air.info, FIRST_RECHECK_SECONDS


def _agrees(listed: ProbeResult, on_air: ProbeResult, rules: Rules) -> bool:
    parsed = read_metadata(replace(listed, info=on_air.info), rules).parsed
    if on_air.tag and on_air.tag.preroll:
        return parsed.kind == "track"  # the stream gave no title to compare it with
    # A page that only ever shows the station's name would agree with any jingle.
    return parsed.kind == "track" and parsed == read_metadata(on_air, rules).parsed
