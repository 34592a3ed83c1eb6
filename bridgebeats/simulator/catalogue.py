"""Invented music of any size, computed from an index. It is the truth that checks compare against."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

from bridgebeats.simulator import identifiers, names
from bridgebeats.simulator.editions import (
    EDITIONS,
    LARGEST_CATALOGUE,
    Edition,
    is_numbered_by_song,
    read_number,
)
from bridgebeats.simulator.music import (
    ALBUMS_PER_ARTIST,
    PROVIDERS,
    QUIRKS,
    TRACKS_PER_ALBUM,
    Album,
    Artist,
    Kind,
    Track,
)

Share = float | Mapping[str, float]
"""A fraction: the same on every provider, each with a draw of its own, or by provider name."""

TIDY_SHARES: dict[str, Any] = {
    **dict.fromkeys(QUIRKS, 0.0),
    **dict.fromkeys(("older_only", "newer_only", "newer_in_search", "clean_in_search", "shuffled"), 0.0),
    "namesake_first": 0.0,
    **dict.fromkeys(("musicbrainz_knows", "musicbrainz_links", "listenbrainz_knows"), 1.0),
}
"""Every field of `Catalogue` that is a share, with its value in a tidy one."""


@dataclass(frozen=True)
class Catalogue:
    size: int = 10_000
    """How many songs there are. Every ten make an album."""
    seed: int = 0

    missing: Share = 0.015
    """Recordings and albums that a provider does not list."""
    refiled: Share = 0.02
    """Songs that a provider lists under another ISRC, so that only a search finds them."""
    regional: float = 0.01
    """Albums, with their songs, that are sold in Japan alone."""
    decoys: bool = True
    """Whether a search for a song also gives a karaoke and a live version, which say so in their titles."""

    japanese_ids: Share = 0.1
    """Albums, with their tracks, that have other ids in Japan. Only Apple Music and Spotify do this."""
    japanese_compilation: float = 0.05
    """Songs that Japan has only on a compilation, under another ISRC."""
    on_single: float = 0.2
    """Songs that are also on a single, under the same ISRC."""
    on_compilation: float = 0.15
    """Songs that are also on a compilation, under the same ISRC."""
    rerecorded: float = 0.05
    """Songs that were recorded again for a later album: the same title, another ISRC, and 2 s longer."""
    older_only: Share = 0.2
    """Of the re-recorded songs, those of which a provider has only the older recording."""
    newer_only: Share = 0.2
    """The same for the newer. It wins over `older_only`."""
    newer_in_search: Share = 0.3
    """Of the songs of which a provider has both recordings, those whose search gives only the newer."""
    clean_twin: float = 0.05
    """Albums that are explicit, and have a clean edition with the same titles and other codes."""
    clean_in_search: float = 0.5
    """Of those, the albums of which iTunes's search shows only the clean edition."""
    live_album: float = 0.08
    """Albums that also came out played live, with plain track titles."""
    untitled: float = 0.01
    """Songs that are listed as "Track 01" and the like, and that no search finds."""
    exclusive: Share = 0.005
    """Songs that one store alone has. If several draw a song, it goes to the first in `STORES`."""
    unplayable: Share = 0.02
    """Songs whose track on the main album a provider still lists, but plays in no country."""
    shuffled: float = 1.0
    """Songs and albums whose hits each service puts in an order of its own."""
    musicbrainz_knows: float = 0.8
    """Recordings and albums that MusicBrainz has."""
    musicbrainz_links: float = 0.3
    """Those that it has links for, as a share of all. They are among the ones that it knows."""
    listenbrainz_knows: Share = 0.85
    """Songs for which ListenBrainz has a provider's ids."""
    namesake_first: Share = 0.1
    """Of those, the ones for which another recording of that name comes first."""

    def __post_init__(self) -> None:
        if not 0 < self.size <= LARGEST_CATALOGUE:
            raise ValueError(f"size must be from 1 to {LARGEST_CATALOGUE:,}")
        for name in TIDY_SHARES:
            share = getattr(self, name)
            by_provider = share if isinstance(share, Mapping) else dict.fromkeys(PROVIDERS, share)
            if not by_provider.keys() <= set(PROVIDERS):
                raise ValueError(f"{name} may name only {', '.join(PROVIDERS)}")
            if not all(0 <= fraction <= 1 for fraction in by_provider.values()):
                raise ValueError(f"{name} must be from 0 to 1")

    @classmethod
    def tidy(cls, size: int = size, seed: int = seed, **shares: Any) -> "Catalogue":
        """Each song has one listing, which every service finds by ISRC, but for the shares given here."""
        return cls(size, seed, **(TIDY_SHARES | shares))

    @property
    def album_count(self) -> int:
        return -(-self.size // TRACKS_PER_ALBUM)

    def track(self, index: int) -> Track:
        """A song on its main album. `Track.other` leads to its other editions."""
        return Track(self, range(self.size)[index])

    def album(self, index: int) -> Album:
        return Album(self, range(self.album_count)[index])

    def having(self, *quirks: str) -> Iterator[Track]:
        """The songs that fall in these shares, and in no other of `QUIRKS`. With none, the plain songs."""
        if not set(quirks) <= set(QUIRKS):
            raise ValueError(f"the quirks are {', '.join(QUIRKS)}")
        return (track for track in map(self.track, range(self.size)) if track.quirks == set(quirks))

    def first(self, *quirks: str, where: Callable[[Track], object] | None = None) -> Track:
        for track in filter(where, self.having(*quirks)):
            return track
        raise LookupError(f"no such song has just the quirks {quirks}")

    def identify(self, text: str, provider: str | None = None) -> Track | Album | None:
        """What an address, an ISRC, a barcode or a provider's id stands for, whether it is listed or not."""
        if "://" in text:
            provider, text = identifiers.read_url(text) or ("", "")
        if provider is None:
            track = self._numbered("track", identifiers.read_isrc(text))
            return track or self._numbered("album", identifiers.read_barcode(text))
        if provider in ("bandcamp", "soundcloud"):
            named = (*self._named("track", text), *self._named("album", text))
            return next((it for it in named if text in (it.bandcamp_id, it.soundcloud_id)), None)
        return self._with_id(provider, "track", text) or self._with_id(provider, "album", text)

    def by_id(self, provider: str, kind: Kind, id: str) -> Track | Album | None:
        music = self._with_id(provider, kind, id)
        return music if music and music.is_on(provider) else None

    def artist_by_id(self, provider: str, id: str) -> Artist | None:
        index = identifiers.read_id(provider, "artist", id)
        if index is None or index * ALBUMS_PER_ARTIST >= self.album_count:
            return None
        return Artist(self, index)

    def by_code(self, service: str, kind: Kind, code: str) -> list[Track | Album]:
        """What a service has under an ISRC, or a barcode in any padding, in all countries."""
        provider = identifiers.provider_of(service)
        number = identifiers.read_isrc(code) if kind == "track" else identifiers.read_barcode(code)
        music = self._numbered(kind, number)
        coded = [
            it
            for it in (music.copies if music else ())
            if it.code_on(provider).lstrip("0") == code.lstrip("0")
        ]
        if coded and kind == "track" and provider == "musicbrainz":
            coded = [coded[0].original]
        return self._ranked(service, [it for it in coded if it.is_on(provider)])

    def search(self, service: str, kind: Kind, text: str) -> list[Track | Album]:
        """Whatever bears a title found in the text, whoever the text says it is by, in all countries."""
        provider = identifiers.provider_of(service)
        found = [it for it in self._named(kind, text) if it.is_on(provider)]
        return self._ranked(service, [it for it in found if not it.is_hidden_from_search(service)])

    def titled(self, title: str, album: str) -> list[Track]:
        """Every track of this title. One that is listed untitled is found only by way of its album."""
        albums = (
            it for it in self._named("album", album) if isinstance(it, Album) and title.startswith("Track ")
        )
        tracks = [*self._named("track", title), *(track for it in albums for track in it.tracks)]
        return [track for track in tracks if isinstance(track, Track)]

    def falls_in(self, share: Share, provider: str, purpose: str, index: int) -> bool:
        """A repeatable draw."""
        fraction = share if isinstance(share, int | float) else share.get(provider, 0.0)
        if fraction in (0, 1):
            return bool(fraction)
        return self._draw(provider, purpose, index) < fraction * 2**32

    def _draw(self, provider: str, purpose: str, index: int) -> int:
        return int.from_bytes(
            blake2b(f"{self.seed} {provider} {purpose} {index}".encode(), digest_size=4).digest()
        )

    def _ranked(self, service: str, hits: list[Track | Album]) -> list[Track | Album]:
        if len(hits) > 1 and self.falls_in(self.shuffled, "", "shuffled", hits[0].index):
            hits.sort(key=lambda hit: self._draw(service, "rank", hit.number))
        return hits

    def _with_id(self, provider: str, kind: Kind, id: str) -> Track | Album | None:
        return self._numbered(kind, identifiers.read_id(provider, kind, id))

    def _numbered(self, kind: Kind, number: int | None) -> Track | Album | None:
        if number is None or number < 0:
            return None
        return self._existing(kind, *read_number(kind, number))

    def _existing(self, kind: Kind, index: int | None, edition: Edition) -> Track | Album | None:
        count = self.size if is_numbered_by_song(kind, edition) else self.album_count
        if index is None or index >= count:
            return None
        music = Track(self, index, edition) if kind == "track" else Album(self, index, edition)
        return music if music.exists else None

    def _named(self, kind: Kind, text: str) -> list[Track | Album]:
        song = names.TRACKS.number(text, self.seed)
        if song is not None and (song >= self.size or self.track(song).is_untitled):
            song = None
        found = []
        for edition, traits in EDITIONS.items():
            if traits.share and not getattr(self, traits.share):
                continue
            by_song = is_numbered_by_song(kind, edition)
            index = song if by_song else names.ALBUMS.number(text, self.seed + traits.name_shift)
            if music := self._existing(kind, index, edition):
                found.append(music)
        return found
