"""Where a text that names both artist and song, such as a video's title, can be cut in two."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.credits import JOINING_WORDS
from bridgebeats.music.matching.folding import fold, tidy
from bridgebeats.music.matching.titles import any_of
from bridgebeats.music.models import Music

MOST_PARTS = 6
MOST_TITLES = 2
"""Among many parts, the song is one of the first that are not the artist."""
LONGEST_UNDIVIDED_ARTIST = 7
"""Words, in a video title that has nothing between artist and song."""

_NOISE = rf" (?i:(?:19|20)\d\d|{any_of(vocabulary.TRAILING_NOISE)}|#\w+|[+&])"
TRAILING_NOISE = re.compile(rf"{_NOISE}(?:{_NOISE}){{0,5}}(?= ?[(\[|]| - |\W?$)")
_STRONG = re.compile(r" (?:[-–—−‐~•|★►●]+|//) ")
_WEAK = re.compile(r"[-–—] | [-–—]|[–—]|: | / | by ")
_BARE = re.compile(r"[-/]")
_ANY = re.compile(rf"{_STRONG.pattern}|: ")
_QUOTED = re.compile(r"(?: [\"“„'‘«]|[「『《【〈])(.{1,200}?)(?:[\"”“'’»](?!\w)|[」』》】〉])")
_MAY_DIVIDE = re.compile(r"[-–—−‐~•|★►●/:\"“„«「『《【〈]| ['‘]| by ")
_NOTES = re.compile(r" (?=[-–—|] |[(\[]|$)")
_FILLER = JOINING_WORDS | frozenset(vocabulary.GUEST_WORDS) | {"the"}


class Cut(NamedTuple):
    artist: str
    title: str
    guess: str | None = None
    """What has to be assumed to cut the text this way."""


class KnownArtists:
    """The words in the candidates' credits. An unusual cut is tried only if its artist is made of them."""

    def __init__(self, candidates: Sequence[Music]) -> None:
        self.words = set(fold(tidy(" ".join([artist for one in candidates for artist in one.artists]))))

    def open(self, text: str) -> bool:
        """Whether the text starts with one of them, or is in a script that hides it."""
        first = next((word for word in fold(text[:40]) if word not in _FILLER), "")
        return bool(self.words) and (first in self.words or not first.isascii())

    def sizes_in(self, tokens: Sequence[str]) -> list[int]:
        """How many of these words, from the first on, could be an artist's name: the most first."""
        sizes = []
        for size, token in enumerate(tokens, start=1):
            words = set(fold(token)) - _FILLER
            if not words <= self.words:
                break
            if words:
                sizes.append(size)
        return sizes[::-1]


def may_divide(text: str) -> bool:
    return bool(_MAY_DIVIDE.search(text))


def cuts(text: str, known: KnownArtists, *, credited: bool) -> Iterator[Cut]:
    """Each artist and title that the text can be cut into, the likeliest first."""
    quoted = _QUOTED.search(text)
    dividers = _dividers(text, credited=credited)
    dividers = [
        one for one in dividers if one.start() and not (quoted and 0 < quoted.start() < one.start() - 1)
    ]
    for divider in dividers:
        left, right = text[: divider.start()], text[divider.end() :]
        if divider[0] == " by ":
            yield Cut(right, left)
            continue
        yield Cut(left, right)
        if known.open(right):
            yield Cut(right, left, "title before artist")
    if dividers:
        yield from _among_many_parts(text, known)
    elif quoted and quoted.start():
        yield Cut(text[: quoted.start()].rstrip(" -–—:"), f"{quoted[1]} - {text[quoted.end() :]}")
    if not (dividers and " " in dividers[0][0] and known.open(text)):
        yield from _at_a_space(text, known)


def _dividers(text: str, *, credited: bool) -> list[re.Match[str]]:
    """A weak divider counts only if no artist is credited, and if it comes first: "Artist: Song - Album"."""
    strong = _STRONG.search(text)
    if credited:
        return [strong] if strong else []
    if strong:
        return [strong, weak] if (weak := _WEAK.search(text, 0, strong.start())) else [strong]
    return [only] if (only := _WEAK.search(text) or _BARE.search(text)) else []


def _among_many_parts(text: str, known: KnownArtists) -> Iterator[Cut]:
    """Such as "Show | Artist - Song", "Artist - Album - Song" and "Song | Film | Cast | Singers"."""
    parts = _ANY.split(text, MOST_PARTS)
    if len(parts) < 3:
        return
    for artist in (place for place, part in enumerate(parts) if known.open(part)):
        others = parts[:artist] + parts[artist + 1 :]
        for place, title in enumerate(others[:MOST_TITLES]):
            reordered = " | ".join([title, *others[:place], *others[place + 1 :]])
            yield Cut(parts[artist], reordered, "part of the title ignored")


def _at_a_space(text: str, known: KnownArtists) -> Iterator[Cut]:
    """For a text that starts or ends with the artist, with only a space between."""
    name, notes = _NOTES.split(f"{text} ", 1)
    tokens = TRAILING_NOISE.sub("", name).split(" ")
    most = min(len(tokens) - 1, LONGEST_UNDIVIDED_ARTIST)
    halves = [(tokens[:size], tokens[size:]) for size in known.sizes_in(tokens[:most])]
    halves += [(tokens[-size:], tokens[:-size]) for size in known.sizes_in(tokens[::-1][:most])]
    for artist, title in halves:
        yield Cut(" ".join(artist), " ".join([*title, notes]), "artist and title run together")
