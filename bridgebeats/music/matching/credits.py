"""Parsing who is credited, whether as a list, as one joined string or in the title."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.folding import fold, sound, standardise, symbols, tidy
from bridgebeats.music.matching.titles import any_of

MOST_NAMES = 40
"""Names are compared each with each, so only this many of a credit are read."""

_GUEST = re.compile(rf"[ (\[](?:{any_of(vocabulary.GUEST_WORDS)})(?: ?\.| )", re.IGNORECASE)
_JOINER = re.compile(
    rf"[,;/&、×()](?! ?(?:jr|sr)\b)| (?:\+|{any_of(vocabulary.ARTIST_JOINERS)}) (?![&,])", re.IGNORECASE
)
_SILENT = frozenset({"the", "and"})


@dataclass(frozen=True, slots=True)
class Artist:
    text: str
    words: list[str]
    key: str


@dataclass(frozen=True, slots=True)
class Credit:
    text: str
    """The first credit as it was written, without its guests."""
    main: list[Artist]
    everyone: list[Artist]
    """The main artists, then the guests."""

    @property
    def key(self) -> str:
        return "".join(artist.key for artist in self.main)

    @property
    def words(self) -> list[str]:
        return [word for artist in self.main for word in artist.words]


def read_credit(artists: Sequence[str], guests: Sequence[str] = ()) -> Credit:
    credited = [_GUEST.split(tidy(artist)) for artist in artists[:MOST_NAMES] if artist.strip()]
    main = _read_artists([parts[0] for parts in credited])
    featured = _read_artists([*(guest for parts in credited for guest in parts[1:]), *guests])
    return Credit(credited[0][0].strip() if credited else "", main, main + featured)


def _read_artists(texts: Sequence[str]) -> list[Artist]:
    names = [name for text in texts for part in _JOINER.split(text) if (name := part.strip())]
    return [
        artist for artist in map(_read_artist, names[:MOST_NAMES]) if artist.key != "the" or len(names) == 1
    ]


def _read_artist(text: str) -> Artist:
    folded = standardise(fold(text))
    words = [sound(word) for word in folded if word not in _SILENT] or folded[:1]
    return Artist(text, words, sound("".join(words)) or symbols(text))
