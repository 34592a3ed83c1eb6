"""A server's status page, fetched once for all of its stations."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from zlib import crc32

from bridgebeats.radio.prober.pacing import phase_of
from bridgebeats.radio.streams.addresses import Address, Server
from bridgebeats.radio.streams.outcomes import Heard
from bridgebeats.radio.streams.status_pages import Mounts, Page, find_mount, likely_pages

FRESH_SECONDS = 0.5
FIRST_RETRY_SECONDS = 300
LONGEST_RETRY_SECONDS = 6 * 3600

Fetch = Callable[[Server, Page], Awaitable[tuple[Mounts, int]]]
"""Gives the page's streams and its size in bytes."""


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
