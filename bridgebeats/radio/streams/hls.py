"""HLS: the title of the newest segment, from the playlist if it is there, else from the segment."""

import asyncio

import m3u8  # type: ignore[import-untyped]
from pydantic import BaseModel

from bridgebeats.radio.streams.addresses import Address
from bridgebeats.radio.streams.http import MAX_BYTES, Visit
from bridgebeats.radio.streams.id3 import last_tag
from bridgebeats.radio.streams.outcomes import ProbeFailed
from bridgebeats.radio.titles.types import Tag

SEGMENT_BYTES = 256 * 1024
RELOAD_SECONDS = 1.5
_END_LENGTH = 16 * 1024
_NAMES_A_SONG = ('title="', 'text="', " - ")


class _Key(BaseModel):
    method: str = "NONE"


class _Segment(BaseModel):
    uri: str = ""
    title: str | None = None
    key: _Key | None = None
    cue_out: bool = False


class _StreamInfo(BaseModel):
    bandwidth: float = 0


class _Variant(BaseModel):
    uri: str
    stream_info: _StreamInfo


class Playlist(BaseModel):
    segments: list[_Segment]
    playlists: list[_Variant]


def read_hls(text: str) -> Playlist:
    # A playlist can reach back for hours, and only its heading and its end matter.
    if len(text) > 2 * _END_LENGTH:
        text = text[:_END_LENGTH].rpartition("\n#")[0] + "\n#" + text[-_END_LENGTH:].partition("\n#")[2]
    try:
        return Playlist.model_validate(m3u8.parse(text.removeprefix("\ufeff")))
    except (ValueError, LookupError, TypeError, ArithmeticError):
        raise ProbeFailed("unsupported", "The HLS playlist is malformed.") from None


class HlsFeed:
    def __init__(self, visit: Visit, address: Address, text: str) -> None:
        self.address = address
        self.tag: Tag | None = None
        self._visit = visit
        self._playlist = read_hls(text)
        self._newest = ""

    async def catch_up(self, linger: float) -> None:
        while variants := self._playlist.playlists:
            smallest = min(variants, key=lambda variant: variant.stream_info.bandwidth)
            await self._load(Address.parse(smallest.uri, self.address))
        await self._read_newest()

    async def advance(self) -> bool:
        await asyncio.sleep(RELOAD_SECONDS)
        await self._load(self.address)
        await self._read_newest()
        return True

    async def _load(self, address: Address) -> None:
        response = await self._visit.get(address)
        self.address = response.address
        self._playlist = read_hls((await response.read_up_to(MAX_BYTES)).decode(errors="replace"))

    async def _read_newest(self) -> None:
        segment = next((segment for segment in reversed(self._playlist.segments) if segment.uri), None)
        if segment is None:
            raise ProbeFailed("offline", "The HLS playlist has no segments.")
        if segment.uri != self._newest:
            self.tag = await self._tag_of(segment) or self.tag
            self._newest = segment.uri

    async def _tag_of(self, segment: _Segment) -> Tag | None:
        title = (segment.title or "").strip()
        written = Tag(title) if title not in ("", "no desc") else None
        if segment.cue_out:
            return Tag(title, advert=True)
        if any(sign in title for sign in _NAMES_A_SONG):
            return written
        if segment.key and segment.key.method == "AES-128":
            raise ProbeFailed("unsupported", "The HLS segments are encrypted.")
        try:
            response = await self._visit.get(Address.parse(segment.uri, self.address))
            return last_tag(await response.read_up_to(SEGMENT_BYTES)) or written
        except ProbeFailed:
            if not written:
                raise
            return written
