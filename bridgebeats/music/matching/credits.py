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
_SEVERAL = re.compile(r"[,;/&、×()+]")
_JOINING_WORDS = frozenset(fold(" ".join(vocabulary.ARTIST_JOINERS + vocabulary.GUEST_WORDS)))
_SILENT = frozenset({"the", "and"})


@dataclass(slots=True)
class Artist:
    text: str
    words: list[str]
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
    def words(self) -> list[str]:
        return [word for artist in self.main for word in artist.words]


def read_credit(artists: Sequence[str], guests: Sequence[str] = ()) -> Credit:
    texts = [text for text in map(tidy, artists[:MOST_NAMES]) if text]
    if (
        len(texts) == 1
        and not _SEVERAL.search(texts[0])
        and _JOINING_WORDS.isdisjoint(words := fold(texts[0]))
    ):
        main = [_read_artist(texts[0], words)]
    else:
        credited = [_GUEST.split(text) for text in texts]
        texts = [parts[0] for parts in credited]
        guests = [*(guest for parts in credited for guest in parts[1:]), *guests]
        main = _read_artists(texts)
    everyone = main + _read_artists(guests) if guests else main
    return Credit(texts[0].strip() if texts else "", main, everyone, "".join([artist.key for artist in main]))


def _read_artists(texts: Sequence[str]) -> list[Artist]:
    names = [name for text in texts for part in _JOINER.split(text) if (name := part.strip())]
    artists = [_read_artist(name, fold(name)) for name in names[:MOST_NAMES]]
    return [artist for artist in artists if artist.key != "the"] or artists


def _read_artist(text: str, words: list[str]) -> Artist:
    words = standardise(words)
    if not _SILENT.isdisjoint(words):
        words = [word for word in words if word not in _SILENT] or words[:1]
    return Artist(text, words, sound("".join(words)) or symbols(text))
