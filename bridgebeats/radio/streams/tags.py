"""Picks the titles out of a live audio stream: ICY metadata blocks and Ogg comments."""

import re
from collections.abc import Iterator

from bridgebeats.radio.titles.types import Tag


class IcyTags:
    """Reads an ICY stream in pieces of any size, and keeps the latest tag."""

    def __init__(self, interval: int, is_ogg: bool = False) -> None:
        self._interval = interval
        self._audio_left = interval
        self._block_size: int | None = None
        self._block = b""
        self._last_block = b""
        self._tag: Tag | None = None
        self._ogg = OggTags() if is_ogg else None
        self.blocks = 0
        """Metadata blocks read so far, empty ones too."""

    @property
    def tag(self) -> Tag | None:
        """Some Ogg streams have blocks too, and leave them blank."""
        if self._ogg and self._ogg.tag and not (self._tag and self._tag.tells_what_is_on_air):
            return self._ogg.tag
        return self._tag

    def feed(self, data: bytes) -> None:
        at = 0
        while at < len(data):
            if self._audio_left:
                audio = min(self._audio_left, len(data) - at)
                if self._ogg:
                    self._ogg.feed(data[at : at + audio])
                self._audio_left -= audio
                at += audio
                continue
            if self._block_size is None:
                self._block_size = data[at] * 16
                at += 1
            piece = data[at : at + self._block_size - len(self._block)]
            self._block += piece
            at += len(piece)
            if len(self._block) == self._block_size:
                self._end_block()

    def _end_block(self) -> None:
        # An empty block means "unchanged".
        if self._block and self._block != self._last_block:
            self._tag = read_block(self._block) or self._tag
            self._last_block = self._block
        self._block, self._block_size, self._audio_left = b"", None, self._interval
        self.blocks += 1


# Nothing is escaped, so a value ends only where another key, or the end of the block, follows.
_PAIR = re.compile(
    rb"""\b(?P<key>\w{1,40})=(?P<quote>['"])(?P<value>.*?)
         (?: (?P=quote);(?=\s?\w{1,40}=['"]) | (?:(?P=quote);{0,2}\s{0,8})?\Z )""",
    re.DOTALL | re.VERBOSE,
)


def read_block(block: bytes) -> Tag | None:
    """Reads a block's `Key='value';` pairs. None if it has no title, as with only an artwork address."""
    pairs = {m["key"].lower(): m["value"] for m in _PAIR.finditer(block.partition(b"\0")[0])}
    insertion = pairs.get(b"insertiontype", b"").lower()
    advert = pairs.get(b"adw_ad", b"").lower() == b"true" or insertion.endswith(b"roll")
    if not advert and b"streamtitle" not in pairs:
        return None
    return Tag(pairs.get(b"streamtitle", b""), advert=advert, preroll=insertion == b"preroll")


OGG_MAGIC = b"OggS"
MAX_COMMENT_BYTES = 512 * 1024
"""Cover art makes the packet large. The names nearly always come before it."""

_HEADER_SIZE = 27
_FIRST_PAGE = 0x02
# How each codec's first packet starts, and how many bytes come before the comments in its second.
_CODECS = {b"\x01vorbis": len(b"\x03vorbis"), b"OpusHead": len(b"OpusTags"), b"\x7fFLAC": 4}


class OggTags:
    """Reads the comments of a chained Vorbis, Opus or FLAC stream as it arrives, and keeps the latest tag.

    Tag libraries need a whole file in which they can seek.
    """

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._serial: bytes | None = None  # of the stream whose comments are still to come
        self._prefix = 0
        self._packet = bytearray()
        self.tag: Tag | None = None
        self.blocks = 0
        """Pages read so far."""

    def feed(self, data: bytes) -> None:
        self._buffer += data
        while page := self._take_page():
            header, sizes, body = page
            serial = header[14:18]
            if header[5] & _FIRST_PAGE:
                self._start_stream(serial, body)
            elif serial == self._serial:
                self._collect_comments(sizes, body)
            self.blocks += 1

    def _take_page(self) -> tuple[bytes, bytes, bytes] | None:
        buffer = self._buffer
        start = buffer.find(OGG_MAGIC)
        del buffer[: start if start >= 0 else -len(OGG_MAGIC)]
        if len(buffer) < _HEADER_SIZE:
            return None
        body_start = _HEADER_SIZE + buffer[_HEADER_SIZE - 1]
        end = body_start + sum(buffer[_HEADER_SIZE:body_start])
        if len(buffer) < end:
            return None
        page = bytes(buffer[:end])
        del buffer[:end]
        return page[:_HEADER_SIZE], page[_HEADER_SIZE:body_start], page[body_start:]

    def _start_stream(self, serial: bytes, body: bytes) -> None:
        for start, prefix in _CODECS.items():
            if body.startswith(start):
                self._serial, self._prefix, self._packet = serial, prefix, bytearray()

    def _collect_comments(self, sizes: bytes, body: bytes) -> None:
        # A segment shorter than 255 bytes ends the packet.
        last = next((index for index, size in enumerate(sizes) if size < 255), None)
        self._packet += body if last is None else body[: sum(sizes[: last + 1])]
        if last is not None or len(self._packet) >= MAX_COMMENT_BYTES:
            self.tag = _read_comments(bytes(self._packet[self._prefix :]))
            self._serial, self._packet = None, bytearray()


def _read_comments(packet: bytes) -> Tag | None:
    artists, title = [], ""
    for comment in _comments(packet):
        key, _, value = comment.partition(b"=")
        if key.upper() == b"ARTIST":
            artists.append(value.decode(errors="replace"))
        elif key.upper() == b"TITLE":
            title = title or value.decode(errors="replace")
    return Tag(title, ", ".join(artists)) if title or artists else None


def _comments(packet: bytes) -> Iterator[bytes]:
    def number(at: int) -> int:
        return int.from_bytes(packet[at : at + 4], "little")

    count_at = 4 + number(0)  # after the vendor's name
    at = count_at + 4
    for _ in range(number(count_at)):
        start, at = at + 4, at + 4 + number(at)
        if at > len(packet):
            return
        yield packet[start:at]
