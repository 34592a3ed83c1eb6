"""A title as it was sent, a station's rules for reading it, and the result."""

from dataclasses import dataclass
from hashlib import blake2b
from typing import Literal, NamedTuple

Order = Literal["artist-title", "title-artist"]
Alphabet = Literal["", "latin", "cyrillic"]
TitleKind = Literal["track", "ad", "station", "other", "empty"]


@dataclass(frozen=True, slots=True)
class Tag:
    """One piece of metadata, as it was sent."""

    text: bytes | str = ""
    """Bytes where the format declares no charset."""
    artist: bytes | str = ""
    """Only from formats that have a field for it; `text` is then the song's title."""
    advert: bool = False
    preroll: bool = False
    """An advert played to each new listener, which says nothing about what is on air."""

    @property
    def tells_what_is_on_air(self) -> bool:
        return not self.preroll and bool(self.advert or self.text.strip())

    @property
    def digest(self) -> str:
        """The same for the same bytes, whatever charset they are read in."""
        return blake2b(ascii((self.artist, self.text)).encode(), digest_size=8).hexdigest()


@dataclass(frozen=True, slots=True)
class Rules:
    """A station's own settings."""

    names: tuple[str, ...] = ()
    order: Order = "artist-title"
    charset: str = ""
    ignore: tuple[str, ...] = ()
    alphabet: Alphabet = ""
    """That of its language or of its earlier titles, if known. It narrows the detection of a charset."""


class ParsedTitle(NamedTuple):
    """Only a `track` has an artist and a title."""

    kind: TitleKind
    artist: str | None = None
    title: str | None = None


def in_order(first: str, second: str, order: Order) -> ParsedTitle:
    return (
        ParsedTitle("track", first, second)
        if order == "artist-title"
        else ParsedTitle("track", second, first)
    )


def is_charset(name: str) -> bool:
    try:
        b"\xe9".decode(name, "replace")
    except (LookupError, ValueError):
        return False
    return True
