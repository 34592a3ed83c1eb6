"""The album that a track is on, and what its name says of the track."""

import re

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.folding import standardise
from bridgebeats.music.matching.notes import NOTHING
from bridgebeats.music.matching.titles import Title, read_title
from bridgebeats.music.models import Music

_PERFORMANCES = {name: re.compile(pattern) for name, pattern in vocabulary.ALBUM_PERFORMANCES.items()}


class Album:
    """Parsed on first use: most candidates fall before it matters, or spell it as the source does."""

    __slots__ = ("_title", "name")

    def __init__(self, name: str | None) -> None:
        self.name = name or ""
        self._title = None if name else _UNTITLED

    @property
    def title(self) -> Title:
        if self._title is None:
            self._title = read_title(self.name)
        return self._title

    @property
    def performances(self) -> frozenset[str]:
        """What holds for every track on it. Remixes and extras often sit beside the original."""
        title, found = self.title, NOTHING
        if not vocabulary.ALBUM_HINTS.isdisjoint(title.all_words):
            words = " ".join(title.all_words)
            found = frozenset([name for name, pattern in _PERFORMANCES.items() if pattern.search(words)])
        if title.performances and title.marks.isdisjoint(vocabulary.EDITIONS):
            found |= title.performances & vocabulary.ALBUM_WIDE
        return found

    def is_named_like(self, other: "Album") -> bool:
        a, b = self.title, other.title
        return (a.key == b.key and not (a.subtitles and b.subtitles)) or a.all_words == b.all_words != ()

    def is_origin_of(self, track: Title) -> bool:
        """Whether it is the soundtrack of the film that the track says it is from."""
        return bool(track.origin) and "".join(standardise(track.origin)) == self.title.key


_UNTITLED = Title()


def same_album(a: Music, b: Music) -> bool:
    """True unless both name an album and they differ. Editions of one album are the same album."""
    if a.album == b.album:
        return True
    ours, theirs = Album(a.album), Album(b.album)
    named = ours.title.key and theirs.title.key
    return not named or (ours.is_named_like(theirs) and ours.performances == theirs.performances)
