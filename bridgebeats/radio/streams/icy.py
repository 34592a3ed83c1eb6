"""Picking the metadata blocks out of an ICY stream."""

from bridgebeats.radio.streams.ogg import OggTags
from bridgebeats.radio.titles.block import read_block
from bridgebeats.radio.titles.types import Tag


class IcyTags:
    """Fed the body in pieces of any size, it keeps the latest tag."""

    def __init__(self, interval: int, is_ogg: bool = False) -> None:
        self._interval = interval
        self._audio_left = interval
        self._block_size: int | None = None
        self._block = b""
        self._last_block = b""
        self._tag: Tag | None = None
        self._ogg = OggTags() if is_ogg else None
        self.chances = 0
        """How often the stream has had the chance to send a title."""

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
        self.chances += 1
