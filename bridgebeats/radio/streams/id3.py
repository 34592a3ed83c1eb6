"""The ID3 tags in an HLS segment: at its start, in `emsg` boxes, or as a stream of MPEG-TS."""

import re
from collections import defaultdict
from io import BytesIO
from itertools import islice

from mutagen import MutagenError
from mutagen.id3 import ID3

from bridgebeats.radio.titles.types import Tag

MAX_TAGS = 8
MAX_TAG_BYTES = 32 * 1024 - 1
"""A frame may be compressed, so this also bounds what one can unpack to."""

_TAG_HEADER = re.compile(rb"ID3[\x02-\x04]\x00.[\x00-\x7f]{4}", re.DOTALL)
_TS_PACKET = 188
_TS_SYNC = b"\x47"
_PRIVATE_STREAM = b"\x00\x00\x01\xbd"


def last_tag(segment: bytes) -> Tag | None:
    if segment[: 3 * _TS_PACKET : _TS_PACKET] == _TS_SYNC * 3:
        segment = _private_streams(segment)
    tags = [_read(segment, header) for header in islice(_TAG_HEADER.finditer(segment), MAX_TAGS)]
    return next((tag for tag in reversed(tags) if tag), None)


def _read(segment: bytes, header: re.Match[bytes]) -> Tag | None:
    size = sum(byte << 7 * place for place, byte in enumerate(reversed(header[0][6:])))
    frames = segment[header.end() : header.end() + min(size, MAX_TAG_BYTES)]
    # The header must own up to the cut, or the frames before it would be lost too.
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
