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
from bridgebeats.radio.streams.http import MAX_BYTES, MAX_REQUESTS, Dialer, Response, Visit
from bridgebeats.radio.streams.playlists import read_playlist, starts_like_playlist
from bridgebeats.radio.streams.results import About, Heard, ProbeFailed, Status
from bridgebeats.radio.streams.tags import OGG_MAGIC, IcyTags, OggTags
from bridgebeats.radio.titles.parsing import raw_text, read_title
from bridgebeats.radio.titles.text import decode, repair
from bridgebeats.radio.titles.types import Meaning, Rules, Tag

SECONDS_PER_MIRROR = 3
"""Before the next entry of a playlist is tried."""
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
_FACTORY_SETTING = re.compile(
    r"no name|unspecified(?: name)?|unknown|null|undefined|n/a|-|genre|various|unnamed (?:server|stream)"
    r"|(?:this is )?my (?:server|station|stream)(?: name)?",
    re.IGNORECASE,
)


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


def describe(response: Response) -> About:
    in_audio_info = re.search(rb"bitrate=(\d{1,9})", response.headers.get(b"ice-audio-info", b""))
    bitrate = response.number(b"icy-br") or (int(in_audio_info[1]) if in_audio_info else 0)
    if bitrate >= 8000:  # some encoders give bits rather than kilobits
        bitrate //= 1000
    name, genre = (response.headers.get(key, b"")[:400] for key in (b"icy-name", b"icy-genre"))
    return About(name, genre, bitrate if 0 < bitrate < 10_000 else None)


class AudioFeed:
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
        """Reads until the tag is that of the present. `linger` waits that long for one more block."""
        await self._read_burst()
        chances = self._tags.chances
        await self._read_while(lambda: not self._tags.chances)
        await self._read_while(lambda: self._tags.chances == chances, linger)
        await self._read_while(lambda: bool(self.tag and self.tag.preroll))
        await self._read_while(lambda: not (self.tag and self.tag.tells_what_is_on_air), BLANK_SECONDS)

    async def advance(self) -> bool:
        """False once the stream has ended."""
        data = await self._response.read()
        self._tags.feed(data)
        return bool(data)

    async def _read_burst(self) -> None:
        """A new listener is first sent the last few seconds, with the titles of their time."""
        lull = max(LULL_SECONDS, min(2 * self._response.visit.round_trip, 1.5))
        while await self._is_bursting(lull):
            pass

    async def _is_bursting(self, lull: float) -> bool:
        visit, started = self._response.visit, time.monotonic()
        twice_real_time = visit.bytes_read + 2 * lull * self._bitrate * 1000 / 8
        await self._read_while(lambda: visit.bytes_read < twice_real_time, lull)
        # A timer that rang late means that this process was busy, not that the server was quiet.
        return visit.bytes_read >= twice_real_time or time.monotonic() - started > 1.5 * lull

    async def _read_while(self, wanted: Callable[[], bool], seconds: float | None = None) -> None:
        if seconds == 0 or not wanted():
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while wanted() and await self.advance():
                    pass


@dataclass(frozen=True, slots=True)
class Report:
    meaning: Meaning
    raw: str | None
    station: str | None
    """The name that the stream gives itself."""
    genre: str | None


def read_report(heard: Heard, rules: Rules) -> Report:
    name, genre = _header(heard.about.name, rules.charset), _header(heard.about.genre, rules.charset)
    if heard.tag is None:
        return Report(Meaning("empty"), None, name, genre)
    if name and name not in rules.names:
        rules = replace(rules, names=(*rules.names, name))
    return Report(read_title(heard.tag, rules), raw_text(heard.tag, rules.charset), name, genre)


@lru_cache(maxsize=20_000)
def _header(value: bytes, charset: str) -> str | None:
    text = repair(decode(value, charset), charset)
    return text if text and not _FACTORY_SETTING.fullmatch(text) else None
