"""Probes each station once an interval, or follows it closely while it has listeners."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Literal
from weakref import WeakValueDictionary

from bridgebeats.radio.events import NowPlayingProbed
from bridgebeats.radio.prober import pacing
from bridgebeats.radio.prober.assignment import Assignment
from bridgebeats.radio.prober.pacing import Limits
from bridgebeats.radio.prober.status_pages import Board, Shortcut
from bridgebeats.radio.streams import status_formats
from bridgebeats.radio.streams.addresses import Server
from bridgebeats.radio.streams.http import Dialer, Visit
from bridgebeats.radio.streams.reader import AudioFeed, Feed, Report, Tuner, read_report
from bridgebeats.radio.streams.results import Heard

Source = Literal["stream", "status_page"]

QUICK_POLL_SECONDS = 1
QUICK_POLL_BYTES = 16_000
"""A larger page costs more each second than listening does."""
REPEAT_SECONDS = 10
"""A followed station that has not changed is reported this often."""
RECONNECT_SECONDS = 2

logger = logging.getLogger(__name__)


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

    async def _fetch(self, server: Server, page: status_formats.Page) -> tuple[status_formats.Mounts, int]:
        visit = Visit(self.dialer)
        try:
            with suppress(TimeoutError):
                async with self.connections, asyncio.timeout(self.limits.timeout):
                    return await status_formats.fetch(visit, server, page), visit.bytes_read
            return {}, visit.bytes_read
        finally:
            visit.close()


class Watch:
    __slots__ = ("_desk", "_failures", "_has_titles", "_last", "_report", "_shortcut", "_task", "station")

    def __init__(self, station: Assignment, desk: Desk) -> None:
        self.station = station
        self._desk = desk
        self._task: asyncio.Task[None] | None = None
        self._shortcut: Shortcut | None = None
        self._last: Heard | None = None
        self._report: Report | None = None
        self._failures = 0
        self._has_titles = False

    def poll(self, newcomers: int = 0) -> None:
        """`newcomers` is how many stations are starting together; 0 for one that goes back to its turn."""
        now, interval = time.time(), self._desk.limits.interval
        due = pacing.first_due(now, self._phase, interval, newcomers) if newcomers else self._next_due()
        self.stop()
        self._task = asyncio.create_task(self._keep_polling(due))

    def follow(self) -> None:
        self.stop()
        self._task = asyncio.create_task(self._keep_following())

    def stop(self) -> None:
        if self._task:
            self._task.cancel()

    @property
    def _phase(self) -> float:
        if self._shortcut and self._shortcut.is_trusted:
            return self._shortcut.board.phase
        return pacing.phase_of(self.station.id)

    def _next_due(self) -> float:
        limits = self._desk.limits
        turns = max(pacing.back_off_turns(self._failures, limits), self._desk.slowdown)
        return pacing.next_due(time.time(), self._phase, limits.interval, turns)

    async def _keep_polling(self, due: float) -> None:
        while True:
            await asyncio.sleep(due - time.time())
            await self._survive(self._probe(due))
            due = self._next_due()

    async def _keep_following(self) -> None:
        while True:
            await self._survive(self._follow())
            pause = RECONNECT_SECONDS << min(self._failures, 5)
            await asyncio.sleep(min(pause, max(RECONNECT_SECONDS, self._desk.limits.interval)))

    async def _survive(self, look: Awaitable[None]) -> None:
        try:
            await look
        except Exception:
            logger.exception("Station %s could not be read", self.station.id)
            self._publish(Heard("unsupported", detail="The stream could not be read. See the log."), "stream")

    async def _probe(self, due: float) -> None:
        if self._shortcut and (heard := await self._shortcut.read()):
            self._publish(heard, "status_page")
            return
        async with self._desk.turn_at(self.station.server):
            self._note_lag(due)
            with Tuner(self._desk.dialer, self._desk.limits.timeout) as tuner:
                heard = await tuner.tune_in(self.station.url)
        self._publish(heard, "stream")
        await self._try_shortcut(tuner.feed, heard)

    async def _follow(self) -> None:
        await self._poll_quickly()
        async with self._desk.connections:
            with Tuner(self._desk.dialer, self._desk.limits.timeout) as tuner:
                first = await tuner.tune_in(self.station.url)
                self._publish(first, "stream")
                await self._try_shortcut(tuner.feed, first)
                while (
                    tuner.feed and not self._can_poll_quickly and (heard := await tuner.listen(self._repeat))
                ):
                    self._publish(heard, "stream")
        await self._poll_quickly()

    @property
    def _repeat(self) -> float:
        return min(REPEAT_SECONDS, self._desk.limits.interval)

    @property
    def _can_poll_quickly(self) -> bool:
        shortcut = self._shortcut
        return bool(shortcut and shortcut.is_trusted and shortcut.board.size <= QUICK_POLL_BYTES)

    async def _poll_quickly(self) -> None:
        while self._shortcut and self._can_poll_quickly and (heard := await self._shortcut.read()):
            last = self._last
            if not last or heard.tag != last.tag or (heard.at - last.at).total_seconds() >= self._repeat:
                self._publish(heard, "status_page")
            # On the server's own beat, so that its followed stations share each request.
            await asyncio.sleep(pacing.next_due(time.time(), self._phase, QUICK_POLL_SECONDS) - time.time())

    async def _try_shortcut(self, feed: Feed | None, heard: Heard) -> None:
        if not (isinstance(feed, AudioFeed) and heard.tag):
            return
        board = self._desk.board(feed.address.server, feed.software)
        if self._shortcut is None or self._shortcut.board is not board:
            self._shortcut = Shortcut(board, feed.address)
        self._shortcut.stream = feed.address
        await self._shortcut.compare(self.station.id, heard, self.station.rules)

    def _note_lag(self, due: float) -> None:
        lag = time.time() - due
        self._desk.lag = max(self._desk.lag, lag)
        self._desk.totals["overruns"] += lag >= self._desk.limits.interval

    def _publish(self, heard: Heard, source: Source) -> None:
        last, self._last = self._last, heard
        if not (self._report and last and (last.tag, last.about) == (heard.tag, heard.about)):
            self._report = read_report(heard, self.station.rules)
        self._has_titles |= self._report.meaning.kind != "empty"
        self._failures = 0 if heard.status == "ok" and self._has_titles else self._failures + 1
        self._desk.publish(self.station, heard, self._report, source)
