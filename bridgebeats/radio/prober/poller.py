"""Probes each station once an interval, or follows it closely while it has listeners."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from weakref import WeakValueDictionary

from bridgebeats.radio.events import NowPlayingProbed, Source
from bridgebeats.radio.prober import pacing
from bridgebeats.radio.prober.assignment import Assignment
from bridgebeats.radio.prober.pacing import ProbeLimits
from bridgebeats.radio.prober.status_pages import StatusPage, StatusPageReader
from bridgebeats.radio.streams import status_formats
from bridgebeats.radio.streams.addresses import Server
from bridgebeats.radio.streams.http import Connector, ProbeConnection
from bridgebeats.radio.streams.reader import AudioStream, Metadata, OpenStream, StationReader, read_metadata
from bridgebeats.radio.streams.results import ProbeResult
from bridgebeats.radio.titles.text import alphabet_of_title
from bridgebeats.radio.titles.types import Alphabet, Rules

QUICK_POLL_SECONDS = 1
QUICK_POLL_BYTES = 16_000
"""A larger page costs more each second than listening does."""
REPEAT_SECONDS = 10
"""A followed station that has not changed is reported this often."""
RECONNECT_SECONDS = 2
TITLES_TO_KNOW_ALPHABET = 3

logger = logging.getLogger(__name__)


class ProberContext:
    """What all of a prober's stations share: its limits, connections, status pages and counters."""

    def __init__(
        self, connector: Connector, limits: ProbeLimits, send: Callable[[NowPlayingProbed], None]
    ) -> None:
        self.connector = connector
        self.slowdown = 1
        """Intervals between two probes of a station. It is more than 1 while the writers are behind."""
        self.totals: Counter[str] = Counter()
        self.lag = 0.0
        """The longest delay of a probe's start, in seconds, since this was last reset."""
        self._send = send
        self._status_pages: WeakValueDictionary[Server, StatusPage] = WeakValueDictionary()
        self.set_limits(limits)

    def set_limits(self, limits: ProbeLimits) -> None:
        self.limits = limits
        self.connections = asyncio.Semaphore(limits.at_once)
        self._servers: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def connection_slot(self, server: str) -> AsyncIterator[None]:
        """Takes the server's slot first, so that probes which wait for a busy server block no others."""
        server_slots = self._servers.setdefault(server, asyncio.Semaphore(self.limits.per_server))
        async with server_slots, self.connections:
            yield

    def status_page(self, server: Server, software: bytes) -> StatusPage:
        return self._status_pages.get(server) or self._status_pages.setdefault(
            server, StatusPage(server, software, self._fetch)
        )

    def publish(self, station: Assignment, result: ProbeResult, metadata: Metadata, source: Source) -> None:
        self.totals.update({"probes": 1, result.status: 1, source: 1, "bytes": result.bytes_read})
        self._send(
            NowPlayingProbed(
                radio_id=station.id,
                stream_url=station.url,
                status=result.status,
                kind=metadata.parsed.kind,
                raw_icy_title=metadata.raw or "",
                tag_digest=result.tag.digest if result.tag else None,
                parsed_artist=metadata.parsed.artist,
                parsed_track=metadata.parsed.title,
                station=metadata.station,
                genre=metadata.genre,
                bitrate=result.info.bitrate,
                probed_at=result.at,
                probe_latency_ms=result.latency_ms,
                bytes_read=result.bytes_read,
                source=source,
                preroll=bool(result.tag and result.tag.preroll),
                detail=result.detail,
            )
        )

    async def _fetch(
        self, server: Server, page_format: status_formats.PageFormat
    ) -> tuple[status_formats.Mounts, int]:
        connection = ProbeConnection(self.connector)
        try:
            with suppress(TimeoutError):
                async with self.connections, asyncio.timeout(self.limits.timeout):
                    return await status_formats.fetch(connection, server, page_format), connection.bytes_read
            return {}, connection.bytes_read
        finally:
            connection.close()


class StationPoller:
    """One station's task, and what it remembers between probes."""

    __slots__ = (
        "_alphabets",
        "_context",
        "_failures",
        "_has_titles",
        "_last",
        "_metadata",
        "_page_reader",
        "_task",
        "station",
    )

    def __init__(self, station: Assignment, context: ProberContext) -> None:
        self.station = station
        self._context = context
        self._task: asyncio.Task[None] | None = None
        self._page_reader: StatusPageReader | None = None
        self._last: ProbeResult | None = None
        self._metadata: Metadata | None = None
        self._failures = 0
        self._has_titles = False
        self._alphabets: dict[int, Alphabet] = {}

    def poll(self, starting: int = 0) -> None:
        """`starting` is how many stations start together, or 0 to resume the usual schedule."""
        now, interval = time.time(), self._context.limits.interval
        due = pacing.first_due(now, self._phase, interval, starting) if starting else self._next_due()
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
        if self._page_reader and self._page_reader.is_trusted:
            return self._page_reader.page.phase
        return pacing.phase_of(self.station.id)

    def _next_due(self) -> float:
        limits = self._context.limits
        turns = max(pacing.back_off_turns(self._failures, limits), self._context.slowdown)
        return pacing.next_due(time.time(), self._phase, limits.interval, turns)

    async def _keep_polling(self, due: float) -> None:
        while True:
            await asyncio.sleep(due - time.time())
            await self._catch_errors(self._probe(due))
            due = self._next_due()

    async def _keep_following(self) -> None:
        while True:
            await self._catch_errors(self._follow())
            pause = RECONNECT_SECONDS << min(self._failures, 5)
            await asyncio.sleep(min(pause, max(RECONNECT_SECONDS, self._context.limits.interval)))

    async def _catch_errors(self, probing: Awaitable[None]) -> None:
        try:
            await probing
        except Exception:
            logger.exception("Station %s could not be read", self.station.id)
            self._publish(
                ProbeResult("unsupported", detail="The stream could not be read. See the log."), "stream"
            )

    async def _probe(self, due: float) -> None:
        if self._page_reader and (result := await self._page_reader.read()):
            self._publish(result, "status_page")
            return
        async with self._context.connection_slot(self.station.server):
            self._note_lag(due)
            with StationReader(self._context.connector, self._context.limits.timeout) as reader:
                result = await reader.probe(self.station.url)
        self._publish(result, "stream")
        await self._check_status_page(reader.stream, result)

    async def _follow(self) -> None:
        await self._poll_quickly()
        async with self._context.connections:
            with StationReader(self._context.connector, self._context.limits.timeout) as reader:
                first = await reader.probe(self.station.url)
                self._publish(first, "stream")
                await self._check_status_page(reader.stream, first)
                while (
                    reader.stream
                    and not self._can_poll_quickly
                    and (result := await reader.follow(self._repeat_seconds))
                ):
                    self._publish(result, "stream")
        await self._poll_quickly()

    @property
    def _repeat_seconds(self) -> float:
        return min(REPEAT_SECONDS, self._context.limits.interval)

    @property
    def _can_poll_quickly(self) -> bool:
        page_reader = self._page_reader
        return bool(page_reader and page_reader.is_trusted and page_reader.page.size <= QUICK_POLL_BYTES)

    async def _poll_quickly(self) -> None:
        while self._page_reader and self._can_poll_quickly and (result := await self._page_reader.read()):
            last, repeat = self._last, self._repeat_seconds
            if not last or result.tag != last.tag or (result.at - last.at).total_seconds() >= repeat:
                self._publish(result, "status_page")
            # A server's followed stations wake at the same moment, so they share each request.
            await asyncio.sleep(pacing.next_due(time.time(), self._phase, QUICK_POLL_SECONDS) - time.time())

    async def _check_status_page(self, stream: OpenStream | None, result: ProbeResult) -> None:
        if not (isinstance(stream, AudioStream) and result.tag):
            return
        page = self._context.status_page(stream.address.server, stream.software)
        if self._page_reader is None or self._page_reader.page is not page:
            self._page_reader = StatusPageReader(page, stream.address)
        self._page_reader.stream = stream.address
        await self._page_reader.compare(self.station.id, result, self._rules)

    @property
    def _rules(self) -> Rules:
        """With no language to go by, the alphabet is that of the earlier titles, once enough agree."""
        rules, seen = self.station.rules, list(self._alphabets.values())
        if rules.alphabet or len(seen) < TITLES_TO_KNOW_ALPHABET or len(set(seen)) > 1:
            return rules
        return replace(rules, alphabet=seen[0])

    def _note_alphabet(self, title: str) -> None:
        if alphabet := alphabet_of_title(title):
            self._alphabets[hash(title)] = alphabet
            if len(self._alphabets) > TITLES_TO_KNOW_ALPHABET:
                del self._alphabets[next(iter(self._alphabets))]

    def _note_lag(self, due: float) -> None:
        lag = time.time() - due
        self._context.lag = max(self._context.lag, lag)
        self._context.totals["overruns"] += lag >= self._context.limits.interval

    def _publish(self, result: ProbeResult, source: Source) -> None:
        last, self._last = self._last, result
        if not (self._metadata and last and (last.tag, last.info) == (result.tag, result.info)):
            self._metadata = read_metadata(result, self._rules)
            self._note_alphabet(self._metadata.raw or "")
        self._has_titles |= self._metadata.parsed.kind != "empty"
        self._failures = 0 if result.status == "ok" and self._has_titles else self._failures + 1
        self._context.publish(self.station, result, self._metadata, source)
