"""Parsing who is credited, whether as a list, as one joined string or in the title."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.folding import Words, fold, sound, standardise, symbols, tidy
from bridgebeats.music.matching.titles import any_of

MOST_NAMES = 40
"""Names are compared each with each, so only this many of a credit are read."""

_GUEST = re.compile(rf"[ (\[](?:{any_of(vocabulary.GUEST_WORDS)})(?: ?\.| )", re.IGNORECASE)
_JOINER = re.compile(
    rf"[,;/&、×()](?! ?(?:jr|sr)\b)| (?:\+|{any_of(vocabulary.ARTIST_JOINERS)}) (?![&,])", re.IGNORECASE
)
_SEVERAL = re.compile(r"[,;/&、×()+]")
JOINING_WORDS = frozenset(fold(" ".join(vocabulary.ARTIST_JOINERS)))
_SILENT = frozenset({"the", "and"})


@dataclass(slots=True)
class Artist:
    text: str
    words: Words
    key: str


@dataclass(slots=True)
class Credit:
    text: str
    """The first credit as it was written, without its guests."""
    main: list[Artist]
    everyone: list[Artist]
    """The main artists, then the guests."""
    words: Words
    """Of the main artists, as is the key."""
    key: str

    @property
    def guests(self) -> list[Artist]:
        return self.everyone[len(self.main) :]


def read_credit(artists: Sequence[str], guests: Sequence[str] = ()) -> Credit:
    first, key = "", ""
    main: list[Artist] = []
    words: Words = ()
    featured: list[str] = []
    for text in artists[:MOST_NAMES]:
        billed, *others = _GUEST.split(tidy(text), MOST_NAMES)
        first = first or billed.strip()
        main += _read_names(billed)
        featured += others
    del main[MOST_NAMES:]
    for artist in main:
        words += artist.words
        key += artist.key
    everyone = main.copy()
    for text in (*featured, *guests):
        everyone += _read_names(text)
    return Credit(first, main, everyone[:MOST_NAMES], words, key)


def _read_names(text: str) -> list[Artist]:
    if not _SEVERAL.search(text) and JOINING_WORDS.isdisjoint(words := fold(text)):
        return [_read_artist(text, words)] if text else []
    names = filter(None, map(str.strip, _JOINER.split(text, MOST_NAMES)))
    artists = [_read_artist(name, fold(name)) for name in names]
    return [artist for artist in artists if artist.key != "the"] or artists


def _read_artist(text: str, words: Words) -> Artist:
    words = standardise(words)
    if not _SILENT.isdisjoint(words):
        words = tuple([word for word in words if word not in _SILENT]) or words[:1]
    return Artist(text, words, sound("".join(words)) or symbols(text))
