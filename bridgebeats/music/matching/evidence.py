"""What two descriptions have in common besides their names, and the findings that checks make of it."""

import math
import re
from dataclasses import dataclass
from typing import NamedTuple

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.credits import Credit, read_credit
from bridgebeats.music.matching.readings import Reading
from bridgebeats.music.matching.titles import Title, read_title
from bridgebeats.music.models import Music

SAME_LENGTH_MS = 3500
"""Services round differently and trim silence, so one recording's listings are up to 3 s apart."""
SAME_ALBUM_LENGTH_SHARE = 0.005

_ALBUM_PERFORMANCES = {name: re.compile(pattern) for name, pattern in vocabulary.ALBUM_PERFORMANCES.items()}


class Finding(NamedTuple):
    reason: str
    cost: float = 0
    """The confidence that it takes away."""


def veto(reason: str) -> Finding:
    return Finding(reason, math.inf)


def doubt(reason: str, cost: float = 0.05) -> Finding:
    return Finding(reason, cost)


class Album(NamedTuple):
    """The album that a track is on."""

    title: Title
    performances: frozenset[str]
    """What its name says of every track on it. Remixes and extras often sit beside the original."""


_NO_ALBUM = Album(Title(), frozenset())


@dataclass(slots=True)
class Side:
    """One description with its names parsed."""

    music: Music
    title: Title
    album: Album
    known_credit: Credit | None = None

    @property
    def credit(self) -> Credit:
        """Read on first use: most candidates fall at their title."""
        if self.known_credit is None:
            self.known_credit = read_credit(self.music.artists, self.title.guests)
        return self.known_credit


class Pair:
    """A source, read one way, beside a candidate."""

    def __init__(self, reading: Reading, source: Side, candidate: Side) -> None:
        self.reading, self.source, self.candidate = reading, source, candidate
        ours, theirs = source.music, candidate.music
        self.is_album = ours.kind == "album"
        self.same_code = same_code(ours, theirs)
        self.other_code = bool(ours.code and theirs.code) and not self.same_code
        self.gap_ms = length_gap_ms(ours, theirs)
        slack = max(SAME_LENGTH_MS, (ours.duration_ms or 0) * SAME_ALBUM_LENGTH_SHARE * self.is_album)
        self.same_length = self.gap_ms is not None and abs(self.gap_ms) <= slack
        named = bool(source.album.title.key and candidate.album.title.key)
        self.same_album = named and _one_album(source.album, candidate.album)
        self.other_album = named and not self.same_album
        self.same_track_count = bool(ours.track_count) and ours.track_count == theirs.track_count

    @property
    def same_size(self) -> bool:
        return self.same_length or (self.is_album and self.same_track_count)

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


def same_album(a: Music, b: Music) -> bool:
    """True unless both name an album and they differ. Editions of one album are the same album."""
    ours, theirs = read_album(a.album), read_album(b.album)
    return not (ours.title.key and theirs.title.key) or _one_album(ours, theirs)


def _one_album(ours: Album, theirs: Album) -> bool:
    a, b = ours.title, theirs.title
    same_name = (a.key == b.key and not (a.subtitles and b.subtitles)) or a.all_words == b.all_words != []
    return same_name and ours.performances == theirs.performances


def read_album(name: str | None) -> Album:
    if not name:
        return _NO_ALBUM
    title = read_title(name)
    found = set()
    if not vocabulary.ALBUM_HINTS.isdisjoint(title.all_words):
        words = " ".join(title.all_words)
        found = {performance for performance, pattern in _ALBUM_PERFORMANCES.items() if pattern.search(words)}
    if title.performances and title.marks.isdisjoint(vocabulary.EDITIONS):
        found |= title.performances & vocabulary.ALBUM_WIDE
    return Album(title, frozenset(found))
