"""The Spotify Web API."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from pydantic import AliasChoices, Field

from bridgebeats.music.codes import canonical_barcode, read_isrc
from bridgebeats.music.links import link_to
from bridgebeats.music.models import Kind, Music
from bridgebeats.music.services import site_name
from bridgebeats.providers.base import (
    ID_OPERATIONS,
    SEARCH_HITS,
    AccessDeniedError,
    Answer,
    BatchRefusedError,
    Missing,
    PlaylistPage,
    ProviderError,
    Replies,
    StandardProvider,
    ThrottledError,
    UnavailableError,
    kind_of,
)
from bridgebeats.providers.http import Endpoint, HttpResponse, client_credentials
from bridgebeats.providers.wire import Count, Id, Items, Name, Named, Wire, cursor_in, hits, sift, web_address

THROTTLE_SECONDS = 30.0
QUOTA_SECONDS = 3600.0
PAGE_SIZE = 50
ARTIST_OPERATION = "artist-id"
UNKNOWN_ID = r'"message"\s*:\s*"(resource not found|non.existing id|not found)'
"""A 404 that says "Service not found" is Spotify's gateway failing to reach the API."""
INVALID_ID = r'"message"\s*:\s*"invalid (base62 )?id'
QUOTE_MARK = re.compile("['\"’“”]")
"""A `track:` or `artist:` filter that holds one can find nothing, where plain words do."""


class Credit(Wire):
    id: str | None = None
    name: str


class Image(Wire):
    url: str


class Codes(Wire):
    isrc: str | None = None
    upc: str | None = None
    ean: str | None = None


class Release(Wire):
    name: str = ""
    album_type: str | None = None
    release_date: str | None = None
    images: tuple[Image, ...] = ()

    @property
    def artwork_url(self) -> str | None:
        return web_address(self.images[0].url) if self.images else None


class CatalogueObject(Wire):
    id: Id
    name: str
    artists: tuple[Credit, ...]
    external_ids: Codes | None = None
    is_playable: bool | None = None


class Album(CatalogueObject, Release):
    total_tracks: Count | None = None

    def music(self) -> Music:
        barcode = self.external_ids and (self.external_ids.upc or self.external_ids.ean)
        return Music(
            kind="album",
            title=self.name,
            artists=tuple(artist.name for artist in self.artists),
            code=canonical_barcode(barcode or ""),
            track_count=self.total_tracks,
            album_type=self.album_type and self.album_type.lower(),
            release_date=self.release_date,
            artwork_url=self.artwork_url,
            artist_ids=tuple(artist.id for artist in self.artists if artist.id),
            link=link_to("spotify", "album", self.id),
            unplayable=self.is_playable is False,
        )


class Track(CatalogueObject):
    album: Release = Field(default_factory=Release)
    duration_ms: Count | None = None
    explicit: bool | None = None

    def music(self) -> Music:
        return Music(
            title=self.name,
            artists=tuple(artist.name for artist in self.artists),
            album=self.album.name or None,
            code=read_isrc((self.external_ids and self.external_ids.isrc) or ""),
            duration_ms=self.duration_ms or None,
            explicit=self.explicit,
            album_type=self.album.album_type and self.album.album_type.lower(),
            release_date=self.album.release_date,
            artwork_url=self.album.artwork_url,
            artist_ids=tuple(artist.id for artist in self.artists if artist.id),
            link=link_to("spotify", "track", self.id),
            unplayable=self.is_playable is False,
        )


class Artist(Wire):
    id: Id
    name: Name
    genres: tuple[str, ...] | None = None


@dataclass(frozen=True, slots=True)
class ArtistGenres:
    name: str
    genres: tuple[str, ...]


class Batch(Wire):
    tracks: Items[Track] = Field(default_factory=list)
    albums: Items[Album] = Field(default_factory=list)
    artists: Items[Artist] = Field(default_factory=list)


class TrackPage(Wire):
    items: Items[Track]


class AlbumPage(Wire):
    items: Items[Album]


class TrackSearch(Wire):
    tracks: TrackPage


class AlbumSearch(Wire):
    albums: AlbumPage


class LocalFile(Wire):
    """It has no id. An episode has no artists, and so is none."""

    name: Name
    artists: tuple[Credit, ...]

    def music(self) -> Music:
        return Music(title=self.name, artists=tuple(artist.name for artist in self.artists))


class PlaylistEntry(Wire):
    item: Track | LocalFile = Field(
        validation_alias=AliasChoices("item", "track"), union_mode="left_to_right"
    )


class Paging(Wire):
    next: str | None = None
    total: Count = 0

    @property
    def cursor(self) -> str:
        return cursor_in(self.next, "offset")


class PlaylistItems(Paging):
    items: Items[PlaylistEntry]

    def tracks(self) -> list[Music | None]:
        """None for each place that holds no song."""
        return [it.item.music() if isinstance(it, PlaylistEntry) else None for it in self.items]


Paged = TypeVar("Paged", bound=Paging)
Object = TypeVar("Object", bound=Track | Album | Artist)


class Spotify(StandardProvider):
    name = "spotify"
    label = site_name(name)
    credentials = ("SPOTIFY_CLIENT_ID", "SPOTIFY_CLIENT_SECRET")
    defaults = {
        "SPOTIFY_API_URL": "https://api.spotify.com/v1",
        "SPOTIFY_TOKEN_URL": "https://accounts.spotify.com/api/token",
        "SPOTIFY_AUTHORIZE_URL": "https://accounts.spotify.com/authorize",
    }
    samples = {
        "track-id": ("2plbrEY59IikOBgBGLjaoe", "3jfr0TF6DQcOLat8gGn7E2"),
        "album-id": ("10FLjwfpbxLmW8c25Xyc2N", "41MnTivkwTO3UUJ8DrqEJJ"),
        ARTIST_OPERATION: ("1HY2Jd0NmPuamShAr6KMms", "0oSGxfWSnnOXhD2fKuz2Gy"),
    }
    batch_sizes = {
        "track-id": 50,
        "album-id": 20,
        ARTIST_OPERATION: 50,
        "isrc": 1,
        "upc": 1,
        "track-search": 1,
        "album-search": 1,
    }
    requests_per_second = 2.0
    daily_budget = 1000
    barcode_widths = (14, 13, 12)
    has_stores = True
    reads_playlists = True

    def __init__(self, environment: Mapping[str, str]) -> None:
        super().__init__(environment)
        token = client_credentials(self.label, self.settings)
        self._api = Endpoint(self.label, self.settings["SPOTIFY_API_URL"], token=token)

    def search_text(self, kind: Kind, title: str, artist: str) -> str:
        # A colon inside a name would start another field.
        title, artist = title.replace(":", " "), artist.replace(":", " ")
        if artist and not QUOTE_MARK.search(title + artist):
            return f"{kind}:{title} artist:{artist}"
        return f"{title} {artist}".replace('"', " ").strip()

    def fetch(self, operation: str, values: Sequence[str], country: str) -> Replies:
        kind, market = kind_of(operation), {"market": country}
        if operation in ID_OPERATIONS:
            reply = self._get_by_id(f"{kind}s", values, market)
        else:
            text = f"{operation}:{values[0]}" if operation in ("isrc", "upc") else values[0]
            reply = self._api.get("search", query={"type": kind, "q": text, "limit": SEARCH_HITS, **market})
        if reply.says(400, "invalid market"):
            return self.no_store(values, country)
        if operation not in ID_OPERATIONS:
            return _search_hits(operation, values[0], _ok(reply))
        model: type[Track | Album] = Track if kind == "track" else Album
        return {id: _answer(item) for id, item in _by_id(reply, f"{kind}s", model, values).items()}

    def playlist_page(self, id: str, cursor: str, country: str) -> PlaylistPage | Missing:
        if cursor:
            query = {"market": country, "limit": str(PAGE_SIZE), "offset": cursor}
            reply = self._api.get("playlists", id, "items", query=query)
        else:
            reply = self._api.get("playlists", id, query={"fields": "name"})
        if reply.status in (401, 403, 404):
            return Missing("Spotify does not show this playlist to apps")
        if not cursor:
            return PlaylistPage(next="0", name=_ok(reply).parse(Named).name)
        page = _ok(reply).parse(PlaylistItems)
        return PlaylistPage([track for track in page.tracks() if track], page.cursor, total=page.total)

    def artist_genres(self, ids: Sequence[str]) -> Mapping[str, ArtistGenres | None]:
        """One `artist-id` call. An unknown artist is None; an absent id got no answer."""
        artists = _by_id(self._get_by_id("artists", ids, {}), "artists", Artist, ids)
        return {id: ArtistGenres(it.name, it.genres or ()) if it else None for id, it in artists.items()}

    def titles(
        self, operation: str, values: Sequence[str], country: str
    ) -> Mapping[str, list[str] | Missing]:
        if operation != ARTIST_OPERATION:
            return super().titles(operation, values, country)
        return {id: [artist.name] if artist else [] for id, artist in self.artist_genres(values).items()}

    def _get_by_id(self, collection: str, ids: Sequence[str], query: Mapping[str, str]) -> HttpResponse:
        if len(ids) == 1:
            return self._api.get(collection, ids[0], query=query)
        return self._api.get(collection, query={"ids": ",".join(ids), **query})


def _by_id(
    reply: HttpResponse, collection: str, model: type[Object], ids: Sequence[str]
) -> dict[str, Object | None]:
    if len(ids) == 1:
        is_unknown = reply.says(404, UNKNOWN_ID) or reply.says(400, INVALID_ID)
        return {ids[0]: None if is_unknown else _ok(reply).parse(model)}
    slots = getattr(_ok(reply, batch=True).parse(Batch), collection)
    if len(slots) != len(ids):
        raise UnavailableError(f"Spotify answered {len(ids)} ids with {len(slots)} {collection}")
    # By position, because a track can come back relinked under another id.
    return {id: it for id, it in zip(ids, slots, strict=True) if it is None or isinstance(it, model)}


def _search_hits(operation: str, value: str, reply: HttpResponse) -> Replies:
    items: Sequence[Track | Album]
    if kind_of(operation) == "track":
        items, unreadable = sift(reply.parse(TrackSearch).tracks.items, Track)
    else:
        items, unreadable = sift(reply.parse(AlbumSearch).albums.items, Album)
    found = [item.music() for item in items if item.name]
    if operation == "isrc":
        found = [music for music in found if music.code == value]
    elif operation == "upc":
        found = [replace(music, code=canonical_barcode(value)) for music in found]
    return hits(operation, value, found, unreadable)


def _answer(item: Track | Album | None) -> Answer:
    if item is None:
        return ()
    # Spotify blanks the name of what it has taken down.
    return (item.music(),) if item.name else Missing("Spotify has taken this down")


def _ok(reply: HttpResponse, *, batch: bool = False) -> HttpResponse:
    if reply.status != 200:
        raise _failure(reply, batch)
    return reply


def _failure(reply: HttpResponse, batch: bool) -> ProviderError:
    if reply.says(429, "QUOTA_EXCEEDED"):
        # Quota is counted per group of endpoints, so the other operations may still have some.
        return ThrottledError("Spotify's quota is spent", reply.wait(QUOTA_SECONDS), whole_provider=False)
    if reply.says(403, "premium subscription"):
        return AccessDeniedError("Spotify requires the owner of the app to have a Premium subscription")
    if reply.status == 403 and batch:
        return BatchRefusedError("Spotify refuses this app several ids in one call")
    return reply.failure(THROTTLE_SECONDS, "; check the app in Spotify's developer dashboard")
