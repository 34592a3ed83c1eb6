"""The Deezer API, which needs no key. It takes no country, but a full track lists those where it plays."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pydantic import Field

from bridgebeats.music.codes import canonical_barcode, read_isrc
from bridgebeats.music.links import link_to
from bridgebeats.music.models import Kind, Music
from bridgebeats.music.services import site_name
from bridgebeats.providers.base import (
    ID_OPERATIONS,
    NO_PLAYLIST,
    SEARCH_HITS,
    AccessDeniedError,
    Missing,
    PlaylistPage,
    RejectedError,
    Replies,
    StandardProvider,
    Step,
    UnavailableError,
    kind_of,
)
from bridgebeats.providers.http import Endpoint, HttpResponse
from bridgebeats.providers.wire import (
    Count,
    Duration,
    Id,
    Items,
    Name,
    Named,
    Wire,
    cursor_in,
    hits,
    milliseconds,
    sift,
    web_address,
    with_version,
)

THROTTLE_SECONDS = 5.0
BLOCKED_SECONDS = 300.0
PAGE_SIZE = 100
QUOTA, NO_DATA = 4, 800
DENIED = (200, 300)
BAD_REQUEST = (100, 500, 501, 600)


class Genres(Wire):
    data: tuple[Named, ...] = ()


class Release(Wire):
    title: str = ""
    cover_xl: str | None = None
    release_date: str | None = None


class TrackOrAlbum(Release):
    """A track or an album. Search hits lack the code, the contributors, the genres and the countries."""

    id: Id
    title: Name
    title_version: str | None = None
    artist: Named
    contributors: tuple[Named, ...] = ()
    album: Release | None = None
    isrc: str | None = None
    upc: str | None = None
    duration: Duration | None = None
    explicit_lyrics: bool | None = None
    nb_tracks: Count | None = None
    record_type: str | None = None
    genres: Genres | None = None
    available_countries: tuple[str, ...] | None = None
    """Unlike `readable`, this does not depend on where the call comes from."""
    alternative: "TrackOrAlbum | object" = Field(None, union_mode="left_to_right")
    """A copy that plays where the call comes from, if this track does not."""

    def music(self, kind: Kind, country: str) -> Music:
        release, is_track = self.album or self, kind == "track"
        return Music(
            kind=kind,
            title=with_version(self.title, self.title_version),
            artists=tuple(dict.fromkeys(artist.name for artist in (self.artist, *self.contributors))),
            album=self.album.title if self.album else None,
            code=read_isrc(self.isrc or "") if is_track else canonical_barcode(self.upc or ""),
            duration_ms=milliseconds(self.duration) if is_track else None,
            explicit=self.explicit_lyrics,
            track_count=self.nb_tracks,
            album_type="compilation" if self.record_type == "compile" else self.record_type,
            release_date=release.release_date,
            artwork_url=web_address(release.cover_xl),
            genres=tuple(genre.name for genre in self.genres.data) if self.genres else (),
            link=link_to("deezer", kind, self.id),
            unplayable=self.available_countries is not None and country not in self.available_countries,
        )


class SearchHits(Wire):
    data: Items[TrackOrAlbum]


class Playlist(Wire):
    title: str
    nb_tracks: Count = 0


class PlaylistTracks(SearchHits):
    next: str | None = None


class Problem(Wire):
    code: int = 0


class Envelope(Wire):
    error: Problem | None = None


class Deezer(StandardProvider):
    name = "deezer"
    label = site_name(name)
    defaults = {"DEEZER_API_URL": "https://api.deezer.com"}
    samples = {"track-id": ("2947516331",), "album-id": ("629506181",)}
    batch_sizes = dict.fromkeys(("track-id", "album-id", "isrc", "upc", "track-search", "album-search"), 1)
    requests_per_second = 9.0
    burst = 4  # its limit is 50 calls in 5 s
    reads_playlists = True

    def __init__(self, environment: Mapping[str, str]) -> None:
        super().__init__(environment)
        # Genre names come in the language of the caller's address unless one is asked for.
        self._api = Endpoint(self.label, self.settings["DEEZER_API_URL"], {"Accept-Language": "en"})

    def is_partial(self, step: Step, hit: Music, need_code: bool) -> bool:
        """Only a full track says whether it plays in the country."""
        is_brief = step.operation.endswith("-search") or not hit.code
        return is_brief if hit.kind == "track" else super().is_partial(step, hit, need_code)

    def fetch(self, operation: str, values: Sequence[str], country: str) -> Replies:
        kind, value = kind_of(operation), values[0]
        if operation.endswith("-search"):
            reply = self._api.get("search", kind, query={"q": value, "limit": SEARCH_HITS})
            items, unreadable = sift(reply.parse(SearchHits).data if _has_data(reply) else (), TrackOrAlbum)
            return hits(operation, value, [item.music(kind, country) for item in items], unreadable)
        reply = self._api.get(kind, value if operation in ID_OPERATIONS else f"{operation}:{value}")
        if not _has_data(reply):
            return {value: ()}
        item = reply.parse(TrackOrAlbum)
        music = item.music(kind, country)
        if operation == "upc" and music.code != canonical_barcode(value):
            return {value: ()}  # another edition
        if operation == "isrc" and music.unplayable and isinstance(item.alternative, TrackOrAlbum):
            # With no code, the copy is judged by its names and length, and then read in full.
            return {value: (replace(item.alternative.music(kind, country), code=None), music)}
        return {value: (music,)}

    def playlist_page(self, id: str, cursor: str, country: str) -> PlaylistPage | Missing:
        if cursor:
            reply = self._api.get("playlist", id, "tracks", query={"index": cursor, "limit": PAGE_SIZE})
        else:
            reply = self._api.get("playlist", id)
        if reply.says(200, '"type": ?"OAuthException"') or not _has_data(reply):
            return NO_PLAYLIST
        if not cursor:
            playlist = reply.parse(Playlist)
            return PlaylistPage(next="0", name=playlist.title, total=playlist.nb_tracks)
        page = reply.parse(PlaylistTracks)
        tracks = [track.music("track", country) for track in sift(page.data, TrackOrAlbum)[0]]
        # What a person has uploaded has a negative id, and only its names are of use.
        tracks = [replace(it, link=None) if it.link and it.link.id[0] == "-" else it for it in tracks]
        return PlaylistPage(tracks, cursor_in(page.next, "index"))


def _has_data(reply: HttpResponse) -> bool:
    """Deezer sends its errors with HTTP 200; any other status comes from the network in front of it."""
    if reply.status in (403, 429):
        raise reply.throttled(BLOCKED_SECONDS)
    if reply.status != 200:
        raise reply.failure(THROTTLE_SECONDS)
    problem = reply.decode(Envelope).error if b'"error"' in reply.body else None
    if problem is None or problem.code == NO_DATA:
        return problem is None
    if problem.code == QUOTA:
        raise reply.throttled(THROTTLE_SECONDS)
    if problem.code in BAD_REQUEST:
        raise RejectedError(f"Deezer rejected the request (error {problem.code})")
    if problem.code in DENIED:
        raise AccessDeniedError(f"Deezer refused access (error {problem.code})")
    raise UnavailableError(f"Deezer is busy (error {problem.code})")
