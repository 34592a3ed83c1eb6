"""From a station's address to what it is playing, through any redirects and playlists."""

import asyncio
import time
from typing import Protocol, Self

from bridgebeats.radio.streams.addresses import Address
from bridgebeats.radio.streams.audio import AudioFeed, describe
from bridgebeats.radio.streams.dialer import Dialer
from bridgebeats.radio.streams.http import MAX_BYTES, MAX_REQUESTS, Response, Visit
from bridgebeats.radio.streams.icy import IcyTags
from bridgebeats.radio.streams.ogg import OGG_MAGIC, OggTags
from bridgebeats.radio.streams.outcomes import About, Heard, ProbeFailed, Status
from bridgebeats.radio.streams.playlists import read_playlist, starts_like_playlist
from bridgebeats.radio.titles.types import Tag

SECONDS_PER_MIRROR = 3
"""Before the next entry of a playlist is tried."""
MIRRORS_LENGTH = 32 * 1024
"""Only the first entries of a playlist can be tried."""
_SNIFF_BYTES = 32
_NOT_AUDIO = (b"html", b"json", b"xml", b"image/")


class Feed(Protocol):
    @property
    def tag(self) -> Tag | None: ...

    async def catch_up(self, linger: float) -> None: ...

    async def advance(self) -> bool: ...


class Tuner:
    """One connection to a station. `tune_in` is a probe; `listen` then follows the stream."""

    def __init__(self, dialer: Dialer, timeout: float) -> None:
        self._visit = Visit(dialer)
        self._timeout = timeout
        self._about = About()
        self.feed: Feed | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._visit.close()

    async def tune_in(self, url: str, linger: float = 0) -> Heard:
        started = time.monotonic()
        failure = ProbeFailed("no_metadata", "The stream sends no titles.")
        try:
            async with asyncio.timeout(self._timeout):
                self.feed = await self._open(Address.parse(url))
                await self.feed.catch_up(linger)
        except TimeoutError:
            if not isinstance(self.feed, AudioFeed):
                failure = ProbeFailed("offline", f"No audio within {self._timeout:g} s.")
        except ProbeFailed as error:
            failure = error
        return self._heard(failure.status, str(failure), round(1000 * (time.monotonic() - started)))

    async def listen(self, seconds: float) -> Heard | None:
        """Returns at the next change of tag, or after about `seconds`. None once the stream is lost."""
        assert self.feed
        tag, until, bytes_read = self.feed.tag, time.monotonic() + seconds, 0
        try:
            while self.feed.tag == tag and time.monotonic() < until:
                self._visit.renew()
                async with asyncio.timeout(self._timeout):
                    if not await self.feed.advance():
                        return None
                bytes_read += self._visit.bytes_read
        except (TimeoutError, ProbeFailed):
            return None
        self._visit.bytes_read = bytes_read
        return self._heard("no_metadata", "The stream sends no titles.")

    def _heard(self, otherwise: Status, detail: str, latency_ms: int = 0) -> Heard:
        """A title that came before a failure still counts."""
        tag = self.feed.tag if self.feed else None
        status: Status = "ok" if tag else otherwise
        return Heard(status, tag, self._about, "" if tag else detail, self._visit.bytes_read, latency_ms)

    async def _open(self, address: Address) -> Feed:
        response = await self._visit.get(address)
        self._about = describe(response)
        start = await response.read_up_to(_SNIFF_BYTES)
        if not start:
            raise ProbeFailed("offline", "The server sent no audio.")
        interval, is_ogg = response.number(b"icy-metaint"), start.startswith(OGG_MAGIC)
        if interval or is_ogg:
            tags = IcyTags(interval, is_ogg) if interval else OggTags()
            tags.feed(start)
            return AudioFeed(response, tags)
        if b"mpegurl" in response.content_type or starts_like_playlist(start):
            return await self._open_playlist(response, start + await response.read_up_to(MAX_BYTES))
        if any(kind in response.content_type for kind in _NOT_AUDIO):
            raise ProbeFailed("unsupported", "The address leads to a page, not to a stream.")
        raise ProbeFailed("no_metadata", "The stream sends no titles.")

    async def _open_playlist(self, response: Response, body: bytes) -> Feed:
        text = body.decode(errors="replace")
        if "#EXT-X-" in text:
            # Few stations need its libraries.
            from bridgebeats.radio.streams.hls import HlsFeed

            return HlsFeed(self._visit, response.address, text)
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
        telling = ["no_metadata", "offline", "refused", "unsupported"]
        nothing = ProbeFailed("unsupported", "The address leads to neither a stream nor a playlist.")
        raise min(failures, key=lambda failure: telling.index(failure.status), default=nothing)
