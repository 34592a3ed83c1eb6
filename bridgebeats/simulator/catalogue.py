"""Invented music of any size, computed from an index. It is the truth that checks compare against."""

from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, ClassVar, Literal

from bridgebeats.simulator import identifiers, names

TRACKS_PER_ALBUM = 10
ALBUMS_PER_ARTIST = 3
REGIONAL_COUNTRY = "JP"
"""The only country in which regional music is sold."""

STUDIO, LIVE, KARAOKE, REISSUE = VARIANTS = range(4)
"""Each has its own ISRC. A reissue is the studio recording under another one."""

Kind = Literal["track", "album"]
Share = float | Mapping[str, float]
"""A fraction of the catalogue: the same on every provider, or by provider name."""


@dataclass(frozen=True)
class Catalogue:
    size: int = 10_000
    """How many tracks there are. Every ten make an album."""
    seed: int = 0
    missing: Share = 0.0
    """Tracks and albums that a provider does not list."""
    refiled: Share = 0.0
    """Tracks that a provider lists under another ISRC, so that only a search finds them."""
    regional: float = 0.0
    """Albums, with their tracks, that are sold in `REGIONAL_COUNTRY` alone."""
    decoys: bool = True
    """Whether a search for a track puts a karaoke and a live version first."""

    @classmethod
    def tidy(cls, size: int = size, seed: int = seed, **shares: Any) -> "Catalogue":
        """Each song has one listing, which every service finds by ISRC, but for the shares given here."""
        return cls(size, seed, **shares)

    @property
    def album_count(self) -> int:
        return -(-self.size // TRACKS_PER_ALBUM)

    def track(self, index: int) -> "Track":
        return Track(self, range(self.size)[index])

    def album(self, index: int) -> "Album":
        return Album(self, range(self.album_count)[index])

    def by_id(self, provider: str, kind: Kind, id: str) -> "Track | Album | None":
        item = self._numbered(kind, identifiers.read_id(provider, kind, id))
        return item if item and item.is_on(provider) else None

    def artist_by_id(self, provider: str, id: str) -> "Artist | None":
        index = identifiers.read_id(provider, "artist", id)
        return (
            Artist(self, index)
            if index is not None and index * ALBUMS_PER_ARTIST < self.album_count
            else None
        )

    def by_code(self, provider: str, kind: Kind, code: str) -> "Track | Album | None":
        """By ISRC, or by barcode in any padding."""
        number = identifiers.read_isrc(code) if kind == "track" else identifiers.read_barcode(code)
        item = self._numbered(kind, number)
        if item and item.is_on(provider) and item.code_on(provider).lstrip("0") == code.lstrip("0"):
            return item
        return None

    def search(self, provider: str, kind: Kind, text: str) -> "list[Track | Album]":
        """Whatever bears a title found in the text, whoever the text says it is by."""
        found: list[Track | Album] = []
        if kind == "album":
            if album := self._numbered(kind, names.ALBUMS.number(text, self.seed)):
                found.append(album)
        elif (index := names.TRACKS.number(text, self.seed)) is not None and index < self.size:
            found += [
                Track(self, index, it) for it in ((KARAOKE, LIVE, STUDIO) if self.decoys else (STUDIO,))
            ]
        return [item for item in found if item.is_on(provider)]

    def falls_in(self, share: Share, provider: str, purpose: str, index: int) -> bool:
        """A repeatable draw."""
        fraction = share if isinstance(share, int | float) else share.get(provider, 0.0)
        if not fraction:
            return False
        digest = blake2b(f"{self.seed} {provider} {purpose} {index}".encode(), digest_size=4).digest()
        return int.from_bytes(digest) < fraction * 2**32

    def _numbered(self, kind: Kind, number: int | None) -> "Track | Album | None":
        if number is None or number < 0:
            return None
        if kind == "album":
            return Album(self, number) if number < self.album_count else None
        index, variant = divmod(number, len(VARIANTS))
        return Track(self, index, STUDIO if variant == REISSUE else variant) if index < self.size else None


@dataclass(frozen=True, slots=True)
class Artist:
    catalogue: Catalogue
    index: int

    @property
    def name(self) -> str:
        return (
            "Singalong Karaoke Band"
            if self.index < 0
            else names.ARTISTS.name(self.index, self.catalogue.seed)
        )

    @property
    def genre(self) -> str:
        return names.GENRES[self.index % len(names.GENRES)]

    @property
    def spotify_genres(self) -> tuple[str, ...]:
        """Empty for every fifth artist."""
        return () if self.index % 5 == 4 else (self.genre.lower(), f"indie {self.genre.lower()}")

    def id(self, provider: str) -> str:
        return identifiers.make_id(provider, "artist", self.index)


@dataclass(frozen=True, slots=True)
class Item:
    """What tracks and albums share."""

    catalogue: Catalogue
    index: int
    kind: ClassVar[Kind]

    @property
    def number(self) -> int:
        return self.index

    @property
    def album(self) -> "Album":
        """The album that a track is on, or the album itself."""
        return Album(self.catalogue, self.index // TRACKS_PER_ALBUM if self.kind == "track" else self.index)

    @property
    def credits(self) -> tuple[Artist, ...]:
        return (Artist(self.catalogue, self.album.index // ALBUMS_PER_ARTIST),)

    @property
    def artists(self) -> tuple[str, ...]:
        return tuple(artist.name for artist in self.credits)

    @property
    def genre(self) -> str:
        return self.credits[0].genre

    def is_on(self, provider: str) -> bool:
        return not self.catalogue.falls_in(self.catalogue.missing, provider, self.kind, self.number)

    def is_sold_in(self, country: str) -> bool:
        regional = self.catalogue.falls_in(self.catalogue.regional, "", "regional", self.album.index)
        return not regional or country.upper() == REGIONAL_COUNTRY

    def wire_id(self, provider: str) -> str:
        """The id that it has or would have on a provider."""
        return identifiers.make_id(provider, self.kind, self.number)

    def id(self, provider: str) -> str | None:
        return self.wire_id(provider) if self.is_on(provider) else None

    def url(self, provider: str) -> str | None:
        id = self.id(provider)
        return id and identifiers.make_url(provider, self.kind, id)


@dataclass(frozen=True, slots=True)
class Album(Item):
    kind: ClassVar[Kind] = "album"

    @property
    def title(self) -> str:
        return names.ALBUMS.name(self.index, self.catalogue.seed)

    @property
    def code(self) -> str:
        return identifiers.make_barcode(self.index)

    @property
    def tracks(self) -> "list[Track]":
        first = self.index * TRACKS_PER_ALBUM
        return [Track(self.catalogue, it) for it in range(first, first + self.track_count)]

    @property
    def track_count(self) -> int:
        return min(TRACKS_PER_ALBUM, self.catalogue.size - self.index * TRACKS_PER_ALBUM)

    @property
    def release_date(self) -> str:
        return f"{1985 + self.index * 7 % 41}-{1 + self.index % 12:02}-{1 + self.index % 28:02}"

    def code_on(self, provider: str) -> str:
        """The barcode as a provider pads it. Every third album has that provider's rarer padding."""
        usual, rarer = {"spotify": (14, 12), "tidal": (13, 14)}.get(provider, (12, 12))
        return self.code.zfill(rarer if self.index % 3 == 2 else usual)


@dataclass(frozen=True, slots=True)
class Track(Item):
    variant: int = STUDIO
    kind: ClassVar[Kind] = "track"

    @property
    def number(self) -> int:
        return self.index * len(VARIANTS) + self.variant

    @property
    def base_title(self) -> str:
        return names.TRACKS.name(self.index, self.catalogue.seed)

    @property
    def version(self) -> str:
        return ("", "Live", "Karaoke Version")[self.variant]

    @property
    def title(self) -> str:
        return f"{self.base_title} ({self.version})" if self.variant else self.base_title

    @property
    def credits(self) -> tuple[Artist, ...]:
        """Every seventh track has a guest: the artist of the albums before."""
        if self.variant == KARAOKE:
            return (Artist(self.catalogue, -1),)
        main = self.index // (TRACKS_PER_ALBUM * ALBUMS_PER_ARTIST)
        indexes = (main, main - 1) if main and self.index % 7 == 6 else (main,)
        return tuple(Artist(self.catalogue, index) for index in indexes)

    @property
    def code(self) -> str:
        return identifiers.make_isrc(self.number)

    @property
    def duration_ms(self) -> int:
        return 150_000 + self.index * 7919 % 150_000 + (21_000 if self.variant == LIVE else 0)

    @property
    def explicit(self) -> bool:
        return self.index % 11 == 10

    def is_on(self, provider: str) -> bool:
        return self.catalogue.decoys if self.variant else Item.is_on(self, provider)

    def code_on(self, provider: str) -> str:
        catalogue = self.catalogue
        refiled = not self.variant and catalogue.falls_in(catalogue.refiled, provider, "refiled", self.index)
        return identifiers.make_isrc(self.number + REISSUE) if refiled else self.code
