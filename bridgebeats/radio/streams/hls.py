"""HLS: the title of the newest segment, from the playlist if it is there, else from the segment's ID3."""

import asyncio
import re
from collections import defaultdict
from io import BytesIO
from itertools import islice

import m3u8  # type: ignore[import-untyped]
from mutagen import MutagenError
from mutagen.id3 import ID3
from pydantic import BaseModel

from bridgebeats.radio.streams.addresses import Address
from bridgebeats.radio.streams.http import MAX_BYTES, ProbeConnection
from bridgebeats.radio.streams.results import ProbeFailed
from bridgebeats.radio.titles.types import Tag

SEGMENT_BYTES = 256 * 1024
RELOAD_SECONDS = 1.5
_END_LENGTH = 16 * 1024
_NAMES_A_SONG = ('title="', 'text="', " - ")

MAX_TAGS = 8
MAX_TAG_BYTES = 32 * 1024 - 1
"""A frame may be compressed, so this also bounds what one can unpack to."""

_TAG_HEADER = re.compile(rb"ID3[\x02-\x04]\x00.[\x00-\x7f]{4}", re.DOTALL)
_TS_PACKET = 188
_TS_SYNC = b"\x47"
_PRIVATE_STREAM = b"\x00\x00\x01\xbd"


class _Key(BaseModel):
    method: str = "NONE"


class _Segment(BaseModel):
    uri: str = ""
    title: str | None = None
    key: _Key | None = None
    cue_out: bool = False


class _VariantInfo(BaseModel):
    bandwidth: float = 0


class _Variant(BaseModel):
    uri: str
    stream_info: _VariantInfo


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


class HlsStream:
    def __init__(self, connection: ProbeConnection, address: Address, text: str) -> None:
        self.address = address
        self.tag: Tag | None = None
        self._connection = connection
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
        response = await self._connection.get(address)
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
            response = await self._connection.get(Address.parse(segment.uri, self.address))
            return last_tag(await response.read_up_to(SEGMENT_BYTES)) or written
        except ProbeFailed:
            if not written:
                raise
            return written


def last_tag(segment: bytes) -> Tag | None:
    """ID3 tags are at a segment's start, in `emsg` boxes, or in a stream of MPEG-TS."""
    if segment[: 3 * _TS_PACKET : _TS_PACKET] == _TS_SYNC * 3:
        segment = _private_streams(segment)
    tags = [_read_id3(segment, header) for header in islice(_TAG_HEADER.finditer(segment), MAX_TAGS)]
    return next((tag for tag in reversed(tags) if tag), None)


def _read_id3(segment: bytes, header: re.Match[bytes]) -> Tag | None:
    size = sum(byte << 7 * place for place, byte in enumerate(reversed(header[0][6:])))
    frames = segment[header.end() : header.end() + min(size, MAX_TAG_BYTES)]
    # The header must give the shortened size, or mutagen would refuse the frames before the cut too.
    cut_size = bytes(len(frames) >> shift & 0x7F for shift in (21, 14, 7, 0))
    try:
        found = ID3(BytesIO(header[0][:6] + cut_size + frames), load_v1=False)  # type: ignore[no-untyped-call]
    except MutagenError:
        return None
    title, artist = (", ".join(found[key].text) if key in found else "" for key in ("TIT2", "TPE1"))
    return Tag(title, artist) if title else None


def _private_streams(segment: bytes) -> bytes:
    """Joins the pieces of the streams that carry metadata, as a tag can span packets."""
    streams: dict[int, bytearray] = defaultdict(bytearray)
    for at in range(0, len(segment) - _TS_PACKET + 1, _TS_PACKET):
        packet = segment[at : at + _TS_PACKET]
        stream = (packet[1] & 0x1F) << 8 | packet[2]
        payload = packet[5 + packet[4] :] if packet[3] & 0x20 else packet[4:]
        if packet[1] & 0x40 and payload.startswith(_PRIVATE_STREAM) and len(payload) > 8:
            streams[stream] += payload[9 + payload[8] :]
        elif stream in streams:
            streams[stream] += payload
    return b"".join(streams.values())
