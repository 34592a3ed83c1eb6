"""From a station's address to what it is playing, through any redirects and playlists."""

import asyncio
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Protocol, Self

from bridgebeats.radio.streams.addresses import Address
from bridgebeats.radio.streams.http import MAX_BYTES, MAX_REQUESTS, Connector, ProbeConnection, Response
from bridgebeats.radio.streams.playlists import read_playlist, starts_like_playlist
from bridgebeats.radio.streams.results import ProbeFailed, ProbeResult, Status, StreamInfo
from bridgebeats.radio.streams.tags import OGG_MAGIC, IcyTags, OggTags
from bridgebeats.radio.titles.parsing import raw_text, read_title
from bridgebeats.radio.titles.text import decode, repair
from bridgebeats.radio.titles.types import ParsedTitle, Rules, Tag

SECONDS_PER_MIRROR = 3
"""How long to wait before trying the next entry of a playlist."""
MIRRORS_LENGTH = 32 * 1024
"""Only the first entries of a playlist can be tried."""
_SNIFF_BYTES = 32
_NOT_AUDIO = (b"html", b"json", b"xml", b"image/")

LULL_SECONDS = 0.3
"""The opening burst is over once audio has come no faster than it plays for this long."""
BLANK_SECONDS = 3
"""How long after the burst a stream with no title yet is given to send one."""
ASSUMED_BITRATE = 320

# What servers and encoders say until somebody fills the field in.
_DEFAULT_HEADER = re.compile(
    r"no name|unspecified(?: name)?|unknown|null|undefined|n/a|-|genre|various|unnamed (?:server|stream)"
    r"|(?:this is )?my (?:server|station|stream)(?: name)?",
    re.IGNORECASE,
)


class OpenStream(Protocol):
    """An `AudioStream` or an `HlsStream`."""

    @property
    def tag(self) -> Tag | None: ...

    async def catch_up(self, linger: float) -> None: ...

    async def advance(self) -> bool: ...


class StationReader:
    """Reads one station: `probe` connects and gives its title, and `follow` then waits for the next."""

    def __init__(self, connector: Connector, timeout: float) -> None:
        self._connection = ProbeConnection(connector)
        self._timeout = timeout
        self._info = StreamInfo()
        self.stream: OpenStream | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._connection.close()

    async def probe(self, url: str, linger: float = 0) -> ProbeResult:
        started = time.monotonic()
        failure = ProbeFailed("no_metadata", "The stream sends no titles.")
        try:
            async with asyncio.timeout(self._timeout):
                self.stream = await self._open(Address.parse(url))
                await self.stream.catch_up(linger)
        except TimeoutError:
            if not isinstance(self.stream, AudioStream):
                failure = ProbeFailed("offline", f"No audio within {self._timeout:g} s.")
        except ProbeFailed as error:
            failure = error
        return self._result(failure.status, str(failure), round(1000 * (time.monotonic() - started)))

    async def follow(self, seconds: float) -> ProbeResult | None:
        """Returns at the next change of tag, or after about `seconds`. None once the stream is lost."""
        assert self.stream
        tag, until, bytes_read = self.stream.tag, time.monotonic() + seconds, 0
        try:
            while self.stream.tag == tag and time.monotonic() < until:
                self._connection.reset_counts()
                async with asyncio.timeout(self._timeout):
                    if not await self.stream.advance():
                        return None
                bytes_read += self._connection.bytes_read
        except (TimeoutError, ProbeFailed):
            return None
        self._connection.bytes_read = bytes_read
        return self._result("no_metadata", "The stream sends no titles.")

    def _result(self, otherwise: Status, detail: str, latency_ms: int = 0) -> ProbeResult:
        """A title that came before a failure still counts."""
        tag = self.stream.tag if self.stream else None
        status: Status = "ok" if tag else otherwise
        return ProbeResult(
            status, tag, self._info, "" if tag else detail, self._connection.bytes_read, latency_ms
        )

    async def _open(self, address: Address) -> OpenStream:
        response = await self._connection.get(address)
        self._info = describe(response)
        start = await response.read_up_to(_SNIFF_BYTES)
        if not start:
            raise ProbeFailed("offline", "The server sent no audio.")
        interval, is_ogg = response.number(b"icy-metaint"), start.startswith(OGG_MAGIC)
        if interval or is_ogg:
            tags = IcyTags(interval, is_ogg) if interval else OggTags()
            tags.feed(start)
            return AudioStream(response, tags)
        if b"mpegurl" in response.content_type or starts_like_playlist(start):
            return await self._open_playlist(response, start + await response.read_up_to(MAX_BYTES))
        if any(kind in response.content_type for kind in _NOT_AUDIO):
            raise ProbeFailed("unsupported", "The address leads to a page, not to a stream.")
        raise ProbeFailed("no_metadata", "The stream sends no titles.")

    async def _open_playlist(self, response: Response, body: bytes) -> OpenStream:
        text = body.decode(errors="replace")
        if "#EXT-X-" in text:
            # Few stations need its libraries.
            from bridgebeats.radio.streams.hls import HlsStream

            return HlsStream(self._connection, response.address, text)
        mirrors = read_playlist(text[:MIRRORS_LENGTH])[:MAX_REQUESTS]
        failures = []
        for mirror in mirrors:
            try:
                async with asyncio.timeout(None if mirror is mirrors[-1] else SECONDS_PER_MIRROR):
                    return await self._open(Address.parse(mirror.url, response.address))
            except TimeoutError:
                failures.append(ProbeFailed("offline", "The stream does not answer."))
            except ProbeFailed as error:
                failures.append(error)
        # A mirror that was reached says more about the station than one that was not.
        best_first = ["no_metadata", "offline", "refused", "unsupported"]
        nothing = ProbeFailed("unsupported", "The address leads to neither a stream nor a playlist.")
        raise min(failures, key=lambda failure: best_first.index(failure.status), default=nothing)


def describe(response: Response) -> StreamInfo:
    in_audio_info = re.search(rb"bitrate=(\d{1,9})", response.headers.get(b"ice-audio-info", b""))
    bitrate = response.number(b"icy-br") or (int(in_audio_info[1]) if in_audio_info else 0)
    if bitrate >= 8000:  # some encoders give bits rather than kilobits
        bitrate //= 1000
    name, genre = (response.headers.get(key, b"")[:400] for key in (b"icy-name", b"icy-genre"))
    return StreamInfo(name, genre, bitrate if 0 < bitrate < 10_000 else None)


class AudioStream:
    """An ICY or Ogg stream, which is read only until its current title is known."""

    def __init__(self, response: Response, tags: IcyTags | OggTags) -> None:
        self.address = response.address
        self._bitrate = describe(response).bitrate or ASSUMED_BITRATE
        self.software = response.headers.get(b"server") or response.headers.get(b"icy-notice2", b"")
        self._response = response
        self._tags = tags

    @property
    def tag(self) -> Tag | None:
        return self._tags.tag

    async def catch_up(self, linger: float) -> None:
        """Reads past the opening burst to the current tag. `linger` waits that long for one more block."""
        await self._read_burst()
        blocks = self._tags.blocks
        await self._read_while(lambda: not self._tags.blocks)
        await self._read_while(lambda: self._tags.blocks == blocks, linger)
        await self._read_while(lambda: bool(self.tag and self.tag.preroll))
        await self._read_while(lambda: not (self.tag and self.tag.tells_what_is_on_air), BLANK_SECONDS)

    async def advance(self) -> bool:
        """False once the stream has ended."""
        data = await self._response.read()
        self._tags.feed(data)
        return bool(data)

    async def _read_burst(self) -> None:
        """A new listener is first sent the last few seconds, with the titles of their time."""
        lull = max(LULL_SECONDS, min(2 * self._response.connection.round_trip, 1.5))
        while await self._is_bursting(lull):
            pass

    async def _is_bursting(self, lull: float) -> bool:
        connection, started = self._response.connection, time.monotonic()
        twice_real_time = connection.bytes_read + 2 * lull * self._bitrate * 1000 / 8
        await self._read_while(lambda: connection.bytes_read < twice_real_time, lull)
        # A timer that fired late means that this process was busy, not that the server was quiet.
        return connection.bytes_read >= twice_real_time or time.monotonic() - started > 1.5 * lull

    async def _read_while(self, wanted: Callable[[], bool], seconds: float | None = None) -> None:
        if seconds == 0 or not wanted():
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while wanted() and await self.advance():
                    pass


@dataclass(frozen=True, slots=True)
class Metadata:
    """A probe's result as text, read by the station's rules."""

    parsed: ParsedTitle
    raw: str | None
    station: str | None
    """The name that the stream gives itself."""
    genre: str | None


def read_metadata(result: ProbeResult, rules: Rules) -> Metadata:
    name, genre = _header(result.info.name, rules.charset), _header(result.info.genre, rules.charset)
    if result.tag is None:
        return Metadata(ParsedTitle("empty"), None, name, genre)
    if name and name not in rules.names:
        rules = replace(rules, names=(*rules.names, name))
    return Metadata(
        read_title(result.tag, rules), raw_text(result.tag, rules.charset, rules.alphabet), name, genre
    )


@lru_cache(maxsize=20_000)
def _header(value: bytes, charset: str) -> str | None:
    text = repair(decode(value, charset), charset)
    return text if text and not _DEFAULT_HEADER.fullmatch(text) else None
