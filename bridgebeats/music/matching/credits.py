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
    key: str

    @property
    def guests(self) -> list[Artist]:
        return self.everyone[len(self.main) :]

    @property
    def words(self) -> list[str]:
        return [word for artist in self.main for word in artist.words]


def read_credit(artists: Sequence[str], guests: Sequence[str] = ()) -> Credit:
    first, main, featured = "", [], []
    for text in map(tidy, artists[:MOST_NAMES]):
        billed, *others = _GUEST.split(text, MOST_NAMES)
        first = first or billed.strip()
        main += _read_names(billed)
        featured += others
    everyone = main = main[:MOST_NAMES]
    if featured or guests:
        everyone = (main + [name for text in (*featured, *guests) for name in _read_names(text)])[:MOST_NAMES]
    return Credit(first, main, everyone, "".join([artist.key for artist in main]))


def _read_names(text: str) -> list[Artist]:
    words = fold(text)
    if JOINING_WORDS.isdisjoint(words) and not _SEVERAL.search(text):
        return [_read_artist(text, words)] if text else []
    names = [name for part in _JOINER.split(text, MOST_NAMES) if (name := part.strip())]
    artists = [_read_artist(name, fold(name)) for name in names]
    return [artist for artist in artists if artist.key != "the"] or artists


def _read_artist(text: str, words: Words) -> Artist:
    words = standardise(words)
    if not _SILENT.isdisjoint(words):
        words = tuple([word for word in words if word not in _SILENT]) or words[:1]
    return Artist(text, words, sound("".join(words)) or symbols(text))
