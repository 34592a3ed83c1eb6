"""Parsing who is credited, and comparing their names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.normalising import (
    Words,
    fold,
    is_one_slip,
    script_halves,
    sound,
    standardise,
    symbols,
    tidy,
)
from bridgebeats.music.matching.titles import any_of

SHORTEST_NAME_WITH_A_TYPO = 11
MOST_NAMES = 40
"""Names are compared each with each, so only this many of a credit are read."""

_GUEST = re.compile(rf"[ (\[](?:{any_of(vocabulary.GUEST_WORDS)})(?: ?\.| )", re.IGNORECASE)
_JOINER = re.compile(
    rf"[,;/&、×()](?! ?(?:jr|sr)\b)| (?:\+|{any_of(vocabulary.ARTIST_JOINERS)}) (?![&,])", re.IGNORECASE
)
_HEIR = re.compile(r", (?:jr|sr|the)\b", re.IGNORECASE)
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
    in_title: list[Artist]
    """The guests that the title names."""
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
    for text in featured:
        everyone += _read_names(text)
    in_title = [artist for text in guests for artist in _read_names(text)] if guests else []
    return Credit(first, main, (everyone + in_title)[:MOST_NAMES], in_title[:MOST_NAMES], words, key)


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


def open_alike(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Whether two credits start with the very same name, which settles the artist with no parsing."""
    if not (ours and theirs):
        return False
    short, long = (ours[0], theirs[0]) if len(ours[0]) <= len(theirs[0]) else (theirs[0], ours[0])
    if short == long:
        return bool(short.strip())
    return (
        bool(short) and long.startswith((f"{short}, ", f"{short} & ")) and not _HEIR.match(long, len(short))
    )


def same_names(a: Credit, b: Credit) -> bool:
    """In any order, which covers a surname put first."""
    return a.key == b.key or (bool(a.words) and sorted(a.words) == sorted(b.words))


def names(credit: Credit, artist: Artist) -> bool:
    return any(map(is_one, credit.everyone, repeat(artist)))


def leads_in(a: Credit, b: Credit) -> bool:
    return bool(a.main) and names(b, a.main[0])


def extends(longer: Artist, shorter: Artist) -> bool:
    """Such as "Miles Davis Quintet" and "Miles Davis", or two names run together."""
    size = len(shorter.words)
    return (
        size > 0
        and longer.words[:size] == shorter.words
        and vocabulary.NOT_THE_ARTIST.isdisjoint(longer.words[size:])
    )


def is_respelled(a: Artist, b: Artist) -> bool:
    """One slip inside a long name, a middle name on one side only, initials, or a word before it."""
    if _abbreviates(a, b) or _abbreviates(b, a) or _is_titled(a, b) or _is_titled(b, a):
        return True
    if abs(len(a.words) - len(b.words)) == 1 and min(len(a.words), len(b.words)) == 2:
        return (a.words[0], a.words[-1]) == (b.words[0], b.words[-1])
    return len(a.key) >= SHORTEST_NAME_WITH_A_TYPO and is_one_slip(a.key, b.key) and a.key[-1] == b.key[-1]


def _is_titled(titled: Artist, plain: Artist) -> bool:
    """Such as "Ms. Lauryn Hill" and "Die Prinzen". One word after "DJ" could be anybody."""
    if not plain.words or titled.words[1:] != plain.words:
        return False
    first = titled.words[0]
    return first in vocabulary.ARTICLES or (first in vocabulary.HONORIFICS and len(plain.words) > 1)


def _abbreviates(short: Artist, full: Artist) -> bool:
    """Such as "CCR", or "J. Lo" for "Jennifer Lopez"."""
    if len(full.words) > 2 and short.text.isupper():
        return "".join(short.words) == "".join([word[0] for word in full.words])
    return (
        len(short.words) == len(full.words) == 2
        and len(short.words[0]) == 1
        and all(map(str.startswith, full.words, short.words))
    )


def is_one(a: Artist, b: Artist) -> bool:
    """The same name, perhaps surname first, or in two scripts on one side."""
    if a.key == b.key or (len(a.words) > 1 and a.words == b.words[::-1]):
        return True
    if a.key.isascii() and b.key.isascii():
        return False
    ours, theirs = script_halves(a.key), script_halves(b.key)
    return a.key in theirs or b.key in ours or ours == theirs[::-1] != ()


def unshared(one: Credit, other: Credit, versions: Sequence[str]) -> list[Artist]:
    """Those whom one side credits and the other does not mention, even in the name of its version."""
    if same_names(one, other):
        artists = one.guests
    else:
        artists = one.everyone if leads_in(other, one) else one.everyone[1:]
    if not (artists := [artist for artist in artists if not names(other, artist)]):
        return []
    words = [word for artist in other.everyone for word in artist.words]
    mentioned = sound("".join([*words, *standardise(fold(" ".join(versions)))]))
    return [
        artist
        for artist in artists
        if artist.key not in mentioned and not any(_resembles(artist, named) for named in other.everyone)
    ]


def _resembles(a: Artist, b: Artist) -> bool:
    by_surname = a.words == b.words[-1:] or b.words == a.words[-1:]
    return by_surname or extends(a, b) or extends(b, a) or is_respelled(a, b)
