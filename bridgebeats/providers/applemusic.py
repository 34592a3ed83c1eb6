"""The Apple Music API."""

import time
from collections.abc import Mapping, Sequence

from pydantic import Field

from bridgebeats.music.codes import canonical_barcode, read_isrc
from bridgebeats.music.links import link_to
from bridgebeats.music.models import Kind, Link, Music
from bridgebeats.music.services import site_name
from bridgebeats.providers.base import (
    ID_OPERATIONS,
    NO_PLAYLIST,
    SEARCH_HITS,
    AccessDeniedError,
    Missing,
    PlaylistPage,
    Replies,
    StandardProvider,
    kind_of,
)
from bridgebeats.providers.http import Endpoint, Token
from bridgebeats.providers.wire import (
    CamelWire,
    Count,
    Id,
    Items,
    Name,
    Named,
    Wire,
    cursor_in,
    hits,
    pair,
    sift,
    web_address,
)

THROTTLE_SECONDS = 10.0
TOKEN_SECONDS = 12 * 3600
PAGE_SIZE = 100
ADVICE = "; check APPLEMUSIC_TEAM_ID, APPLEMUSIC_KEY_ID and APPLEMUSIC_PRIVATE_KEY"
ARTWORK_PIXELS = "600"
COLLECTIONS = {"track": "songs", "album": "albums"}


class AppleProvider(StandardProvider):
    """The Apple Music and iTunes APIs serve one catalogue, with the same ids, names and links."""

    name = "applemusic"
    label = site_name(name)
    samples = {"track-id": ("900032829",), "album-id": ("1728639278", "900721190")}
    has_stores = True


def split_album_name(name: str) -> tuple[str, str | None]:
    """An album's title, and the type that Apple appends to it."""
    title, _, suffix = name.rpartition(" - ")
    return (title, suffix.lower()) if title and suffix in ("Single", "EP") else (name, None)


def apple_link(kind: Kind, id: str, url: str | None) -> Link:
    """Apple's own address, which names the storefront, without its tracking parameter."""
    if url := web_address(url):
        return Link("applemusic", id, url.removesuffix("uo=4").rstrip("?&"))
    return link_to("applemusic", kind, id)


class Artwork(Wire):
    url: str


class Attributes(CamelWire):
    name: Name
    artist_name: str
    album_name: str = ""
    duration_in_millis: Count | None = None
    track_count: Count | None = None
    isrc: str = ""
    upc: str = ""
    url: str | None = None
    genre_names: tuple[str, ...] = ()
    content_rating: str | None = None
    release_date: str | None = None
    is_compilation: bool = False
    artwork: Artwork | None = None
    play_params: object = None


class Resource(Wire):
    id: Id
    attributes: Attributes

    def music(self, kind: Kind) -> Music:
        it = self.attributes
        is_track = kind == "track"
        album, album_type = split_album_name(it.album_name if is_track else it.name)
        artwork = it.artwork and it.artwork.url.replace("{w}", ARTWORK_PIXELS).replace("{h}", ARTWORK_PIXELS)
        if not (is_track or album_type):
            album_type = "compilation" if it.is_compilation else "album"
        return Music(
            kind=kind,
            title=it.name if is_track else album,
            artists=(it.artist_name,),
            album=album or None if is_track else None,
            code=read_isrc(it.isrc) if is_track else canonical_barcode(it.upc),
            duration_ms=it.duration_in_millis or None,
            explicit=it.content_rating == "explicit",
            track_count=it.track_count,
            album_type=album_type,
            release_date=it.release_date,
            artwork_url=web_address(artwork or None),
            genres=tuple(genre for genre in it.genre_names if genre != "Music"),
            link=apple_link(kind, self.id, it.url),
            unplayable=is_track and not it.play_params,
        )


class Reference(Wire):
    id: str


class Meta(Wire):
    filters: dict[str, dict[str, list[Reference]]] = Field(default_factory=dict)


class Resources(Wire):
    data: Items[Resource]
    meta: Meta | None = None

    def replies(self, operation: str, values: Sequence[str]) -> Replies:
        kind = kind_of(operation)
        resources, unreadable = sift(self.data, Resource)
        found = {resource.id: resource.music(kind) for resource in resources}
        if operation in ID_OPERATIONS:
            return pair(values, found.items(), unreadable)
        canonical = read_isrc if operation == "isrc" else canonical_barcode
        # `meta.filters` also files other editions under a code, pads it its own way, and names absent ids.
        filters = self.meta.filters.get(operation, {}) if self.meta else {}
        filed = [(music.code, id) for id, music in found.items()]
        filed += [(canonical(code), it.id) for code, references in filters.items() for it in references]
        known = ((code, found[id]) for code, id in dict.fromkeys(filed) if id in found)
        return pair(values, known, unreadable, canonical)


class Results(Wire):
    songs: Resources | None = None
    albums: Resources | None = None

    def replies(self, operation: str, text: str) -> Replies:
        kind = kind_of(operation)
        listed = self.songs if kind == "track" else self.albums
        resources, unreadable = sift(listed.data if listed else (), Resource)
        return hits(operation, text, [resource.music(kind) for resource in resources], unreadable)


class Search(Wire):
    results: Results


class Playlist(Wire):
    attributes: Named


class Playlists(Wire):
    data: list[Playlist] = Field(min_length=1)


class PlaylistEntry(Resource):
    type: str


class PlaylistTracks(Wire):
    data: Items[PlaylistEntry]
    next: str | None = None


class AppleMusic(AppleProvider):
    credentials = ("APPLEMUSIC_TEAM_ID", "APPLEMUSIC_KEY_ID", "APPLEMUSIC_PRIVATE_KEY")
    defaults = {"APPLEMUSIC_API_URL": "https://api.music.apple.com/v1"}
    batch_sizes = {
        "track-id": 100,
        "album-id": 100,
        "isrc": 25,
        "upc": 25,
        "track-search": 1,
        "album-search": 1,
    }
    requests_per_second = 5.0
    reads_playlists = True

    def __init__(self, environment: Mapping[str, str]) -> None:
        super().__init__(environment)
        self._api = Endpoint(self.label, self.settings["APPLEMUSIC_API_URL"], token=Token(self._sign))

    def fetch(self, operation: str, values: Sequence[str], country: str) -> Replies:
        kind = kind_of(operation)
        is_search = operation.endswith("-search")
        if is_search:
            path, query = "search", {"term": values[0], "types": COLLECTIONS[kind], "limit": str(SEARCH_HITS)}
        else:
            parameter = "ids" if operation in ID_OPERATIONS else f"filter[{operation}]"
            path, query = COLLECTIONS[kind], {parameter: ",".join(values)}
        reply = self._api.get("catalog", country.lower(), path, query=query)
        if reply.says(400, "storefront"):
            return self.no_store(values, country)
        if reply.status != 200:
            raise reply.failure(THROTTLE_SECONDS, ADVICE)
        if is_search:
            return reply.parse(Search).results.replies(operation, values[0])
        return reply.parse(Resources).replies(operation, values)

    def playlist_page(self, id: str, cursor: str, country: str) -> PlaylistPage | Missing:
        path = ("catalog", country.lower(), "playlists", id)
        if cursor:
            reply = self._api.get(*path, "tracks", query={"offset": cursor, "limit": PAGE_SIZE})
        else:
            reply = self._api.get(*path)
        if reply.status == 404:
            return NO_PLAYLIST
        if reply.status != 200:
            raise reply.failure(THROTTLE_SECONDS, ADVICE)
        if not cursor:
            return PlaylistPage(next="0", name=reply.parse(Playlists).data[0].attributes.name)
        page = reply.parse(PlaylistTracks)
        songs = [it.music("track") for it in sift(page.data, PlaylistEntry)[0] if it.type == "songs"]
        following, before = cursor_in(page.next, "offset"), int(cursor) if cursor.isdecimal() else 0
        return PlaylistPage(songs, following, total=0 if following else before + len(page.data))

    def _sign(self) -> tuple[str, float]:
        import jwt

        # Keys pasted into a one-line setting arrive with a literal backslash and n.
        key = self.settings["APPLEMUSIC_PRIVATE_KEY"].replace("\\n", "\n")
        now = int(time.time())
        claims = {"iss": self.settings["APPLEMUSIC_TEAM_ID"], "iat": now, "exp": now + TOKEN_SECONDS}
        try:
            return jwt.encode(
                claims, key, "ES256", {"kid": self.settings["APPLEMUSIC_KEY_ID"]}
            ), TOKEN_SECONDS
        except (ValueError, TypeError, AttributeError, jwt.PyJWTError):
            raise AccessDeniedError(
                "APPLEMUSIC_PRIVATE_KEY must hold the whole text of the .p8 file"
            ) from None
