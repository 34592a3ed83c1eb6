"""The catalogue's artists, albums and tracks: what each is called, and who lists it where."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple, Self

from bridgebeats.simulator import identifiers, names
from bridgebeats.simulator.editions import (
    EDITIONS,
    REFILED_OFFSET,
    Edition,
    Traits,
    is_numbered_by_song,
    make_number,
)

if TYPE_CHECKING:
    from bridgebeats.simulator.catalogue import Catalogue

TRACKS_PER_ALBUM = 10
ALBUMS_PER_ARTIST = 3
LAST_YEAR = 2026
JAPAN = "JP"
"""The one country whose catalogue differs. Every other has that of the US."""

STORES = ("spotify", "applemusic", "tidal", "deezer")
PROVIDERS = (*STORES, "youtube", "musicbrainz")
WITH_JAPANESE_IDS = ("spotify", "applemusic")
QUIRKS = (
    "missing", "refiled", "regional", "untitled", "exclusive", "unplayable",
    *(traits.share for traits in EDITIONS.values() if traits.share),
)  # fmt: skip
"""The shares of `Catalogue` that set a song apart from a plain one."""

KARAOKE_BAND, VARIOUS_ARTISTS = -1, -2
_FIXED_NAMES = {KARAOKE_BAND: "Singalong Karaoke Band", VARIOUS_ARTISTS: "Various Artists"}

Kind = Literal["track", "album"]


class Recording(NamedTuple):
    song: int
    first_on: Edition


@dataclass(frozen=True, slots=True)
class Artist:
    catalogue: "Catalogue" = field(compare=False, repr=False)
    index: int

    @property
    def name(self) -> str:
        return _FIXED_NAMES.get(self.index) or names.ARTISTS.name(self.index, self.catalogue.seed)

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
class TrackOrAlbum(ABC):
    """One edition of a song or an album. It has an id of its own on each provider that lists it."""

    catalogue: "Catalogue" = field(compare=False, repr=False)
    index: int
    """That of the song for a track or a single. Any other album has that of its main album."""
    edition: Edition = "main"
    kind: ClassVar[Kind]

    @property
    @abstractmethod
    def title(self) -> str: ...

    @property
    @abstractmethod
    def credits(self) -> tuple[Artist, ...]: ...

    @property
    @abstractmethod
    def exists(self) -> bool:
        """Whether this edition came out at all."""

    @property
    @abstractmethod
    def original(self) -> Self:
        """The first edition of the same music. Two tracks are one recording if they have the same."""

    @abstractmethod
    def is_on(self, provider: str) -> bool:
        """Whether a provider knows its id, in any country."""

    @property
    def traits(self) -> Traits:
        return EDITIONS[self.edition]

    @property
    def number(self) -> int:
        return make_number(self.kind, self.index, self.edition)

    @property
    def main_album_index(self) -> int:
        by_song = is_numbered_by_song(self.kind, self.edition)
        return self.index // TRACKS_PER_ALBUM if by_song else self.index

    @property
    def artists(self) -> tuple[str, ...]:
        return tuple(artist.name for artist in self.credits)

    @property
    def genre(self) -> str:
        return self.credits[0].genre

    def other(self, edition: Edition) -> Self:
        """The same song or album in another edition."""
        other = type(self)(self.catalogue, self.index, edition)
        if not other.exists or (self.kind == "album" and "single" in (edition, self.edition)):
            raise LookupError(f"{self} has no {edition} edition")
        return other

    @property
    def copies(self) -> list[Self]:
        """Every edition of the same music, with the original first."""
        original = self.original
        if original.edition != "main":
            return [original]
        possible = (it for it in _COPIES[self.kind] if getattr(self.catalogue, EDITIONS[it].share))
        editions = (type(self)(self.catalogue, self.index, it) for it in possible)
        return [original, *(it for it in editions if it.exists)]

    def listings(self, provider: str, country: str = "US") -> list[Self]:
        """The copies that play on a provider in a country. A link to any of them is a right answer."""
        return [it for it in self.copies if it.plays_on(provider, country)]

    def plays_on(self, provider: str, country: str = "US") -> bool:
        anywhere = provider == "musicbrainz"
        return self.is_on(provider) and (
            anywhere or (self.is_sold_in(provider, country) and not self.is_unplayable(provider))
        )

    def is_sold_in(self, provider: str, country: str) -> bool:
        if country.upper() != JAPAN:
            return not (self.traits.japan_only or self._is_regional)
        return not (self.edition == "main" and self._has_japanese_ids(provider))

    def is_unplayable(self, provider: str) -> bool:
        return False

    @property
    def is_untitled(self) -> bool:
        return False

    def is_hidden_from_search(self, service: str) -> bool:
        return (
            service == "itunes"
            and self.edition in ("main", "japanese")
            and self._album_falls_in("clean_twin")
            and self._album_falls_in("clean_in_search")
        )

    @property
    def is_linked(self) -> bool:
        """Whether MusicBrainz has this music with its links."""
        original = self.original
        return original.is_on("musicbrainz") and original._is_in_musicbrainz(self.catalogue.musicbrainz_links)

    def wire_id(self, provider: str) -> str:
        """The id that it has or would have on a provider."""
        if provider == "soundcloud":
            return self.soundcloud_id or ""
        return identifiers.make_id(provider, self.kind, self.number)

    def id(self, provider: str) -> str | None:
        return self.wire_id(provider) if self.is_on(provider) else None

    def url(self, provider: str) -> str | None:
        id = self.id(provider)
        return id and identifiers.make_url(provider, self.kind, id, "jp" if self.traits.japan_only else "us")

    @property
    def slug(self) -> str:
        return re.sub(r"\W+", "-", self.title.lower()).strip("-")

    @property
    def bandcamp_id(self) -> str | None:
        """An address there is made of names, so only the first edition of a name has one."""
        if self.traits.share or self.is_untitled:
            return None
        return f"simulated-artist-{self.credits[0].index}.bandcamp.com/{self.kind}/{self.slug}"

    @property
    def soundcloud_id(self) -> str | None:
        folder = "sets/" if self.kind == "album" else ""
        return self.bandcamp_id and f"simulated-artist-{self.credits[0].index}/{folder}{self.slug}"

    def _album_falls_in(self, share: str, provider: str = "") -> bool:
        fraction = getattr(self.catalogue, share)
        return bool(fraction) and self.catalogue.falls_in(fraction, provider, share, self.main_album_index)

    @property
    def _is_regional(self) -> bool:
        return self._album_falls_in("regional")

    def _has_japanese_ids(self, provider: str) -> bool:
        return (
            provider in WITH_JAPANESE_IDS
            and self._album_falls_in("japanese_ids", provider)
            and not self._is_regional
        )

    def _is_in_musicbrainz(self, share: float) -> bool:
        return self.catalogue.falls_in(share, "musicbrainz", f"known {self.kind}", self.number)

    def _is_carried_by(self, provider: str) -> bool:
        """The reasons to be absent that tracks and albums share."""
        original, catalogue = self.original, self.catalogue
        if self.edition == "japanese" and not self._has_japanese_ids(provider):
            return False
        if provider == "musicbrainz" and not (
            self == original and self._is_in_musicbrainz(catalogue.musicbrainz_knows)
        ):
            return False
        is_decoy = bool(self.traits.version)
        return is_decoy or not catalogue.falls_in(catalogue.missing, provider, self.kind, original.number)


_COPIES: dict[Kind, tuple[Edition, ...]] = {
    "track": tuple(it for it, traits in EDITIONS.items() if traits.share and not traits.new_recording),
    "album": ("japanese",),
}


@dataclass(frozen=True, slots=True)
class Album(TrackOrAlbum):
    kind: ClassVar[Kind] = "album"

    @property
    def album(self) -> "Album":
        return self

    @property
    def title(self) -> str:
        if self.edition == "single":
            return self.catalogue.track(self.index).title
        traits = self.traits
        return traits.album_title.format(
            names.ALBUMS.name(self.index, self.catalogue.seed + traits.name_shift)
        )

    @property
    def credits(self) -> tuple[Artist, ...]:
        various = self.traits.album_type == "compilation"
        return (
            Artist(
                self.catalogue, VARIOUS_ARTISTS if various else self.main_album_index // ALBUMS_PER_ARTIST
            ),
        )

    @property
    def code(self) -> str:
        return identifiers.make_barcode(self.number)

    def code_on(self, provider: str) -> str:
        """The barcode as a provider pads it. Every third album has that provider's rarer padding."""
        usual, rarer = {"spotify": (14, 12), "tidal": (13, 14)}.get(provider, (12, 12))
        return self.code.zfill(rarer if self.index % 3 == 2 else usual)

    @property
    def explicit(self) -> bool:
        return self.edition in ("main", "japanese") and self._album_falls_in("clean_twin")

    @property
    def tracks(self) -> "list[Track]":
        tracks = (Track(self.catalogue, song, self.edition) for song in self._songs)
        return [track for track in tracks if track.exists]

    @property
    def track_count(self) -> int:
        return len(self._songs if self.edition == "main" else self.tracks)

    @property
    def release_date(self) -> str:
        index = self.main_album_index
        year = min(1985 + index * 7 % 41 + self.traits.years_later, LAST_YEAR)
        return f"{year}-{1 + index % 12:02}-{1 + index % 28:02}"

    @property
    def exists(self) -> bool:
        """The decoys say that they are on the main album."""
        if not self.traits.share:
            return self.edition == "main"
        return bool(self.tracks)

    @property
    def original(self) -> "Album":
        return Album(self.catalogue, self.index) if self.edition == "japanese" else self

    def is_on(self, provider: str) -> bool:
        return self._is_carried_by(provider) and (
            self.edition == "main" or any(track.original.is_on(provider) for track in self.tracks)
        )

    def is_sold_in(self, provider: str, country: str) -> bool:
        if self.edition == "main":
            return TrackOrAlbum.is_sold_in(self, provider, country)
        return any(track.is_sold_in(provider, country) for track in self.tracks)

    @property
    def _songs(self) -> range:
        if self.edition == "single":
            return range(self.index, self.index + 1)
        first = self.index * TRACKS_PER_ALBUM
        return range(first, min(first + TRACKS_PER_ALBUM, self.catalogue.size))


@dataclass(frozen=True, slots=True)
class Track(TrackOrAlbum):
    kind: ClassVar[Kind] = "track"

    @property
    def album(self) -> Album:
        index = self.index if self.edition == "single" else self.main_album_index
        return Album(self.catalogue, index, "main" if self.version else self.edition)

    @property
    def name(self) -> str:
        """What the song is called, even if it is listed untitled."""
        return names.TRACKS.name(self.index, self.catalogue.seed)

    @property
    def is_untitled(self) -> bool:
        return self._song_falls_in("untitled")

    @property
    def base_title(self) -> str:
        return f"Track {self.index % TRACKS_PER_ALBUM + 1:02}" if self.is_untitled else self.name

    @property
    def version(self) -> str:
        return self.traits.version

    @property
    def title(self) -> str:
        return f"{self.base_title} ({self.version})" if self.version else self.base_title

    @property
    def credits(self) -> tuple[Artist, ...]:
        """Every seventh song has a guest: the artist of the albums before."""
        if self.edition == "karaoke":
            return (Artist(self.catalogue, KARAOKE_BAND),)
        main = self.main_album_index // ALBUMS_PER_ARTIST
        indexes = (main, main - 1) if main and self.index % 7 == 6 else (main,)
        return tuple(Artist(self.catalogue, index) for index in indexes)

    @property
    def code(self) -> str:
        return identifiers.make_isrc((self if self.traits.new_isrc else self.original).number)

    def code_on(self, provider: str) -> str:
        if not self.traits.new_isrc and self._song_falls_in("refiled", provider):
            return identifiers.make_isrc(self.original.number + REFILED_OFFSET)
        return self.code

    @property
    def duration_ms(self) -> int:
        return 150_000 + self.index * 7919 % 150_000 + self.traits.longer_ms

    @property
    def explicit(self) -> bool:
        return self.edition != "clean" and (self.index % 11 == 10 or self._album_falls_in("clean_twin"))

    @property
    def exists(self) -> bool:
        traits = self.traits
        if not traits.share:
            return self.edition == "main" or (self.catalogue.decoys and not self.is_untitled)
        if self.edition == "japanese":
            return any(map(self._has_japanese_ids, WITH_JAPANESE_IDS)) and not self._is_compiled_in_japan
        if self.edition == "japanese_compilation":
            return self._is_compiled_in_japan
        return self._album_falls_in(traits.share) if traits.whole_album else self._song_falls_in(traits.share)

    @property
    def original(self) -> "Track":
        is_copy = self.traits.share and not self.traits.new_recording
        return Track(self.catalogue, self.index) if is_copy else self

    @property
    def recording(self) -> Recording:
        return Recording(self.index, self.original.edition)

    @property
    def editions(self) -> "list[Track]":
        """Every track of this song, whatever the recording, but for the decoys."""
        tracks = (Track(self.catalogue, self.index, edition) for edition in EDITIONS)
        return [track for track in tracks if not track.version and track.exists]

    @property
    def quirks(self) -> set[str]:
        """Those of `QUIRKS` that this song falls in, on any provider."""
        catalogue, number = self.catalogue, make_number("track", self.index, "main")
        found = {
            "missing": any(catalogue.falls_in(catalogue.missing, it, "track", number) for it in PROVIDERS),
            "refiled": any(self._song_falls_in("refiled", it) for it in PROVIDERS),
            "unplayable": any(self._song_falls_in("unplayable", it) for it in (*STORES, "youtube")),
            "regional": self._is_regional,
            "untitled": self.is_untitled,
            "exclusive": self._exclusive_to is not None,
        }
        return {name for name in found if found[name]} | {it.traits.share for it in self.editions} - {""}

    def is_on(self, provider: str) -> bool:
        if not self._is_carried_by(provider):
            return False
        if self.version:
            return True
        if self._exclusive_to not in (None, provider):
            return False
        if not self._song_falls_in("rerecorded"):
            return True
        if self._song_falls_in("newer_only", provider):
            return self.traits.new_recording
        return self.edition != "rerecording" or not self._song_falls_in("older_only", provider)

    def is_sold_in(self, provider: str, country: str) -> bool:
        if country.upper() == JAPAN and not self.traits.new_isrc and self._is_compiled_in_japan:
            return False
        return TrackOrAlbum.is_sold_in(self, provider, country)

    def is_unplayable(self, provider: str) -> bool:
        return self.edition in ("main", "japanese") and self._song_falls_in("unplayable", provider)

    def is_hidden_from_search(self, service: str) -> bool:
        provider, newer = identifiers.provider_of(service), Track(self.catalogue, self.index, "rerecording")
        return TrackOrAlbum.is_hidden_from_search(self, service) or (
            not self.traits.new_recording
            and newer.exists
            and newer.is_on(provider)
            and self._song_falls_in("newer_in_search", provider)
        )

    def _song_falls_in(self, share: str, provider: str = "") -> bool:
        fraction = getattr(self.catalogue, share)
        return bool(fraction) and self.catalogue.falls_in(fraction, provider, share, self.index)

    @property
    def _is_compiled_in_japan(self) -> bool:
        return self._song_falls_in("japanese_compilation") and not self._is_regional

    @property
    def _exclusive_to(self) -> str | None:
        stores = STORES if self.catalogue.exclusive else ()
        return next((store for store in stores if self._song_falls_in("exclusive", store)), None)
