"""The comments of a chained Ogg stream: Vorbis, Opus or FLAC.

Tag libraries want a whole file that they can seek in; a live stream has neither end nor way back.
"""

from collections.abc import Iterator

from bridgebeats.radio.titles.types import Tag

OGG_MAGIC = b"OggS"
MAX_COMMENT_BYTES = 512 * 1024
"""Cover art makes the packet large. The names nearly always come before it."""

_HEADER_SIZE = 27
_FIRST_PAGE = 0x02
# How each codec's first packet starts, and how many bytes come before the comments in its second.
_CODECS = {b"\x01vorbis": len(b"\x03vorbis"), b"OpusHead": len(b"OpusTags"), b"\x7fFLAC": 4}


class OggTags:
    """Fed the body in pieces of any size, it keeps the latest tag."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._serial: bytes | None = None  # of the stream whose comments are still to come
        self._prefix = 0
        self._packet = bytearray()
        self.tag: Tag | None = None
        self.chances = 0

    def feed(self, data: bytes) -> None:
        self._buffer += data
        while page := self._take_page():
            header, sizes, body = page
            serial = header[14:18]
            if header[5] & _FIRST_PAGE:
                self._start_stream(serial, body)
            elif serial == self._serial:
                self._collect_comments(sizes, body)
            self.chances += 1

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
