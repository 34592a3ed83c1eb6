"""The album that a track is on, and what its name says of the track."""

import re

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.normalising import Words, fold, standardise, tidy
from bridgebeats.music.matching.titles import MEANINGS, NOTHING, Title, read_title

_LANGUAGES = frozenset(vocabulary.LANGUAGES)
_ALBUM_PERFORMANCES = {name: re.compile(pattern) for name, pattern in vocabulary.ALBUM_PERFORMANCES.items()}
_MIXED_RELEASE = re.compile(vocabulary.MIXED_RELEASE, re.IGNORECASE)
_TELLING_WORDS = (
    vocabulary.ALBUM_HINTS
    | vocabulary.VENUES
    | vocabulary.TRIBUTE_WORDS
    | {
        phrase[0]
        for phrase, meaning in MEANINGS.items()
        if meaning in vocabulary.ALBUM_WIDE or meaning in _LANGUAGES or meaning == "clean"
    }
)


class Album:
    """The album that a track is on. It is parsed late, since few names hold a word that matters."""

    __slots__ = ("_may_tell", "_title", "_words", "name")

    def __init__(self, name: str | None) -> None:
        self.name = name or ""
        self._title = None if name else _UNTITLED
        self._words: Words | None = None if name else ()
        self._may_tell = None if name else False

    @property
    def words(self) -> Words:
        if self._words is None:
            self._words = fold(tidy(self.name))
        return self._words

    @property
    def title(self) -> Title:
        if self._title is None:
            self._title = read_title(self.name)
        return self._title

    @property
    def may_tell(self) -> bool:
        """False if it surely says nothing of the version of its tracks, which spares parsing it."""
        if self._may_tell is None:
            name = self.name
            self._may_tell = not name.isascii() or "'s " in name or not _TELLING_WORDS.isdisjoint(self.words)
        return self._may_tell

    @property
    def is_clean(self) -> bool:
        return self.may_tell and "clean" in self.title.marks

    @property
    def languages(self) -> frozenset[str]:
        return self.title.performances & _LANGUAGES if self.may_tell else NOTHING

    def performances_of(self, track: Title) -> frozenset[str]:
        """What the name says of a track on it. Remixes and extras often sit beside the original."""
        if not self.may_tell:
            return NOTHING
        title, found = self.title, NOTHING
        if not vocabulary.ALBUM_HINTS.isdisjoint(title.all_words):
            text = " | ".join(map(" ".join, title.sections))
            if len(track.words) > 1:  # An album may be named after the song.
                text = text.replace(" ".join(track.words), "|")
            found = frozenset([name for name, pattern in _ALBUM_PERFORMANCES.items() if pattern.search(text)])
        if title.performances and title.marks.isdisjoint(vocabulary.EDITIONS):
            is_mixed = " / " in title.text or _MIXED_RELEASE.search(" ".join(title.versions))
            found |= NOTHING if is_mixed else title.performances & vocabulary.ALBUM_WIDE
        return (
            found - {vocabulary.ACOUSTIC} if "unplugged" in self.words else found
        )  # It goes without saying.

    def is_same(self, track: Title, other: "Album", other_track: Title) -> bool:
        """A track may say what its album leaves unsaid: that it is live, or which film it is from."""
        if not (self.name and other.name):
            return False
        if self.name == other.name or self.words == other.words != ():
            return True
        if not (track.origin or other_track.origin) and _are_unrelated(self.words, other.words):
            return False
        a, b = self.title, other.title
        if not ((a.key == b.key and not (a.subtitles and b.subtitles)) or a.all_words == b.all_words != ()):
            return _is_from(track, b) or _is_from(other_track, a)
        differing = self.performances_of(track) ^ other.performances_of(other_track)
        differing |= self.languages ^ other.languages
        return differing <= track.performances & other_track.performances


_UNTITLED = Title()


def _are_unrelated(a: Words, b: Words) -> bool:
    """A cheap test for two names with no word in common. "Re-Load" and "Reload" open alike, so they pass."""
    return bool(a and b) and a[0][0] != b[0][0] and (a[0] + b[0]).isalpha() and {*a}.isdisjoint(b)


def _is_from(track: Title, soundtrack: Title) -> bool:
    return bool(track.origin) and "".join(standardise(track.origin)) == soundtrack.key
