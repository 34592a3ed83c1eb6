"""What all of a prober's stations share: its limits, its connections and its way to the writer."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Literal
from weakref import WeakValueDictionary

from bridgebeats.radio.events import NowPlayingProbed
from bridgebeats.radio.prober.boards import Board
from bridgebeats.radio.prober.pacing import Limits
from bridgebeats.radio.prober.roster import Assignment
from bridgebeats.radio.reports import Report
from bridgebeats.radio.streams import status_pages
from bridgebeats.radio.streams.addresses import Server
from bridgebeats.radio.streams.dialer import Dialer
from bridgebeats.radio.streams.http import Visit
from bridgebeats.radio.streams.outcomes import Heard

Source = Literal["stream", "status_page"]


class Desk:
    def __init__(self, dialer: Dialer, limits: Limits, send: Callable[[NowPlayingProbed], None]) -> None:
        self.dialer = dialer
        self.slowdown = 1
        """How many turns each station takes between probes, because the writers are behind."""
        self.totals: Counter[str] = Counter()
        self.lag = 0.0
        """The latest that a probe has started, in seconds, since this was last reset."""
        self._send = send
        self._boards: WeakValueDictionary[Server, Board] = WeakValueDictionary()
        self.set_limits(limits)

    def set_limits(self, limits: Limits) -> None:
        self.limits = limits
        self.connections = asyncio.Semaphore(limits.at_once)
        self._servers: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def turn_at(self, server: str) -> AsyncIterator[None]:
        """The server's own limit comes first, so that its queue keeps nobody else waiting."""
        turns = self._servers.setdefault(server, asyncio.Semaphore(self.limits.per_server))
        async with turns, self.connections:
            yield

    def board(self, server: Server, software: bytes) -> Board:
        return self._boards.get(server) or self._boards.setdefault(
            server, Board(server, software, self._fetch)
        )

    def publish(self, station: Assignment, heard: Heard, report: Report, source: Source) -> None:
        self.totals.update({"probes": 1, heard.status: 1, source: 1, "bytes": heard.bytes_read})
        self._send(
            NowPlayingProbed(
                radio_id=station.id,
                stream_url=station.url,
                status=heard.status,
                kind=report.meaning.kind,
                raw_icy_title=report.raw or "",
                parsed_artist=report.meaning.artist,
                parsed_track=report.meaning.title,
                station=report.station,
                genre=report.genre,
                bitrate=heard.about.bitrate,
                probed_at=heard.at,
                probe_latency_ms=heard.latency_ms,
                bytes_read=heard.bytes_read,
                source=source,
                preroll=bool(heard.tag and heard.tag.preroll),
                detail=heard.detail,
            )
        )

    async def _fetch(self, server: Server, page: status_pages.Page) -> tuple[status_pages.Mounts, int]:
        visit = Visit(self.dialer)
        try:
            with suppress(TimeoutError):
                async with self.connections, asyncio.timeout(self.limits.timeout):
                    return await status_pages.fetch(visit, server, page), visit.bytes_read
            return {}, visit.bytes_read
        finally:
            visit.close()
