"""Listening to an ICY or Ogg stream for just long enough."""

import asyncio
import re
import time
from collections.abc import Callable
from contextlib import suppress

from bridgebeats.radio.streams.http import Response
from bridgebeats.radio.streams.icy import IcyTags
from bridgebeats.radio.streams.ogg import OggTags
from bridgebeats.radio.streams.outcomes import About
from bridgebeats.radio.titles.types import Tag

LULL_SECONDS = 0.3
"""The opening burst is over once audio has come no faster than it plays for this long."""
BLANK_SECONDS = 3
"""How long after the burst a stream with no title yet is given to send one."""
ASSUMED_BITRATE = 320


def describe(response: Response) -> About:
    in_audio_info = re.search(rb"bitrate=(\d{1,9})", response.headers.get(b"ice-audio-info", b""))
    bitrate = response.number(b"icy-br") or (int(in_audio_info[1]) if in_audio_info else 0)
    if bitrate >= 8000:  # some encoders give bits rather than kilobits
        bitrate //= 1000
    name, genre = (response.headers.get(key, b"")[:400] for key in (b"icy-name", b"icy-genre"))
    return About(name, genre, bitrate if 0 < bitrate < 10_000 else None)


class AudioFeed:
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
