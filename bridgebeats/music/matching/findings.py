"""What two descriptions have in common besides their names, and what the checks can find."""

import math
from dataclasses import dataclass

from bridgebeats.music.matching.readings import Side
from bridgebeats.music.models import Music

SAME_LENGTH_MS = 3500
"""Services round differently and trim silence, so one recording's listings are up to 3 s apart."""
EXACT_LENGTH_MS = 1500
SAME_ALBUM_LENGTH_SHARE = 0.005


@dataclass(slots=True)
class Finding:
    reason: str
    cost: float = 0
    """The confidence that it takes away."""


def veto(reason: str) -> Finding:
    return Finding(reason, math.inf)


def doubt(reason: str, cost: float = 0.05) -> Finding:
    return Finding(reason, cost)


class Pair:
    """A source, read one way, beside a candidate."""

    def __init__(self, source: Side, candidate: Side) -> None:
        self.source, self.candidate = source, candidate
        ours, theirs = source.music, candidate.music
        self.is_album = ours.kind == "album"
        coded = bool(ours.code and theirs.code)
        self.same_code = coded and same_code(ours, theirs)
        self.other_code = coded and not self.same_code
        self.gap_ms = length_gap_ms(ours, theirs)
        self.same_length = is_same_length(ours, self.gap_ms)
        self._same_album: bool | None = None

    @property
    def same_album(self) -> bool:
        if self._same_album is None:
            self._same_album = _share_an_album(self.source, self.candidate)
        return self._same_album

    @property
    def other_album(self) -> bool:
        return bool(self.source.album.name and self.candidate.album.name) and not self.same_album

    @property
    def exact_length(self) -> bool:
        return self.gap_ms is not None and abs(self.gap_ms) <= EXACT_LENGTH_MS

    @property
    def same_size(self) -> bool:
        count = self.source.music.track_count
        return self.same_length or (
            self.is_album and bool(count) and count == self.candidate.music.track_count
        )

    @property
    def verified(self) -> bool:
        """The code is the same and the length does not speak against it."""
        return self.same_code and (self.same_length or self.gap_ms is None)

    @property
    def same_place(self) -> bool:
        """As long, and on the same album: nearly as good as a code."""
        return self.same_length and self.same_album


def same_code(a: Music, b: Music) -> bool:
    if not a.code or not b.code:
        return False
    return a.code.lstrip("0") == b.code.lstrip("0")


def length_gap_ms(source: Music, candidate: Music) -> int | None:
    """How much longer the candidate is, when both lengths are known."""
    if source.duration_ms and candidate.duration_ms:
        return candidate.duration_ms - source.duration_ms
    return None


def is_same_length(source: Music, gap_ms: int | None) -> bool:
    if gap_ms is None:
        return False
    return abs(gap_ms) <= SAME_LENGTH_MS or (
        source.kind == "album" and abs(gap_ms) <= (source.duration_ms or 0) * SAME_ALBUM_LENGTH_SHARE
    )


def _share_an_album(a: Side, b: Side) -> bool:
    """A track may say what its album leaves unsaid: that it is live, or which film it is from."""
    if not (a.album.name and b.album.name):
        return False
    if a.album is b.album:
        return True
    if not a.album.is_named_like(b.album):
        return a.album.is_origin_of(b.title) or b.album.is_origin_of(a.title)
    return a.album.performances ^ b.album.performances <= a.title.performances & b.title.performances
