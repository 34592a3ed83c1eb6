"""The Tidal API, version 2."""

from collections.abc import Mapping, Sequence

from pydantic import AliasChoices, Field

from bridgebeats.music.codes import canonical_barcode, read_isrc
from bridgebeats.music.links import link_to
from bridgebeats.music.models import Kind, Music
from bridgebeats.music.services import site_name
from bridgebeats.providers.base import (
    ID_OPERATIONS,
    NO_PLAYLIST,
    Missing,
    PlaylistPage,
    Replies,
    StandardProvider,
    Step,
    kind_of,
)
from bridgebeats.providers.http import Endpoint, Parameters, client_credentials
from bridgebeats.providers.wire import (
    CamelWire,
    Count,
    Duration,
    Items,
    Wire,
    cursor_in,
    hits,
    milliseconds,
    pair,
    sift,
    web_address,
    with_version,
)

THROTTLE_SECONDS = 5.0
MEDIA_TYPE = "application/vnd.api+json"
CURSOR = "page[cursor]"
FIRST_PAGE = "first"
ADVICE = "; check the app in Tidal's developer dashboard"
FILTERS = {"track-id": "id", "album-id": "id", "isrc": "isrc", "isrc-all": "isrc", "upc": "barcodeId"}
INCLUDES = {"track": ("artists", "albums.coverArt", "usageRules"), "album": ("artists", "coverArt")}


class File(Wire):
    href: str


class Attributes(CamelWire):
    """Of a track, an album, an artist, a playlist, a piece of artwork or a track's usage rules."""

    title: str = Field("", validation_alias=AliasChoices("title", "name"))
    version: str | None = None
    description: str | None = None
    isrc: str | None = None
    barcode_id: str | None = None
    duration: Duration | None = None
    explicit: bool | None = None
    number_of_items: Count | None = None
    album_type: str | None = Field(None, validation_alias=AliasChoices("albumType", "type"))
    release_date: str | None = None
    files: tuple[File, ...] = ()
    media_type: str = "IMAGE"
    availability: tuple[str, ...] | None = None
    """Deprecated in favour of the usage rules, which are the next two."""
    subscription: tuple[str, ...] | None = None
    free: tuple[str, ...] | None = None


class Reference(Wire):
    id: str
    type: str


class Relationship(Wire):
    data: tuple[Reference, ...] | None = None


class ToOne(Wire):
    data: Reference | None = None


class Relationships(CamelWire):
    artists: Relationship | None = None
    albums: Relationship | None = None
    tracks: Relationship | None = None
    cover_art: Relationship | None = None
    usage_rules: ToOne | None = None


class ItemMeta(CamelWire):
    item_id: str = ""


class Resource(Reference):
    meta: ItemMeta = Field(default_factory=ItemMeta)
    attributes: Attributes = Field(default_factory=Attributes)
    relationships: Relationships = Field(default_factory=Relationships)

    @property
    def is_music(self) -> bool:
        return self.id.isdecimal() and bool(self.attributes.title)


class Links(Wire):
    next: str | None = None


class Document(Wire):
    data: Items[Resource]
    included: Items[Resource] = Field(default_factory=list)
    links: Links | None = None

    @property
    def cursor(self) -> str:
        return cursor_in(self.links.next if self.links else None, CURSOR)


class Playlist(Wire):
    data: Resource


class Included:
    """The resources that a document refers to. Any of them can be missing."""

    def __init__(self, document: Document) -> None:
        resources, _ = sift(document.included, Resource)
        self._resources = {(resource.type, resource.id): resource for resource in resources}

    def follow(self, relationship: Relationship | None) -> list[Resource]:
        references = (relationship and relationship.data) or ()
        return [found for it in references if (found := self._resources.get((it.type, it.id)))]

    def is_streamable(self, resource: Resource) -> bool:
        reference = resource.relationships.usage_rules and resource.relationships.usage_rules.data
        rules = self._resources.get((reference.type, reference.id)) if reference else None
        if rules and rules.attributes.subscription is not None:
            return "STREAM" in (*rules.attributes.subscription, *(rules.attributes.free or ()))
        return resource.attributes.availability is None or "STREAM" in resource.attributes.availability

    def music(self, kind: Kind, resource: Resource) -> Music:
        it, is_track = resource.attributes, kind == "track"
        album = next(iter(self.follow(resource.relationships.albums)), None) if is_track else resource
        release = album.attributes if album else Attributes()
        covers = self.follow(album.relationships.cover_art) if album else []
        images = (
            file for it in covers if it.attributes.media_type == "IMAGE" for file in it.attributes.files
        )
        return Music(
            kind=kind,
            title=with_version(it.title, it.version),
            artists=tuple(artist.attributes.title for artist in self.follow(resource.relationships.artists)),
            album=with_version(release.title, release.version) or None if is_track else None,
            code=read_isrc(it.isrc or "") if is_track else canonical_barcode(it.barcode_id or ""),
            duration_ms=milliseconds(it.duration) if is_track else None,
            explicit=it.explicit,
            track_count=it.number_of_items,
            album_type=release.album_type and release.album_type.lower(),
            release_date=release.release_date,
            artwork_url=next((web_address(image.href) for image in images), None),
            link=link_to("tidal", kind, resource.id),
            unplayable=not self.is_streamable(resource),
        )


class Tidal(StandardProvider):
    name = "tidal"
    label = site_name(name)
    credentials = ("TIDAL_CLIENT_ID", "TIDAL_CLIENT_SECRET")
    defaults = {
        "TIDAL_API_URL": "https://openapi.tidal.com/v2",
        "TIDAL_TOKEN_URL": "https://auth.tidal.com/v1/oauth2/token",
        "TIDAL_AUTHORIZE_URL": "https://login.tidal.com/authorize",
    }
    samples = {
        "track-id": ("381265362", "58756128"),
        "album-id": ("381265361", "396698918"),
        "isrc-all": ("USUM72409273",),
    }
    batch_sizes = {
        "track-id": 20,
        "album-id": 20,
        "isrc": 20,
        "isrc-all": 1,
        "upc": 20,
        "track-search": 1,
        "album-search": 1,
    }
    requests_per_second = 1.0
    barcode_widths = (13, 12)
    has_stores = True
    reads_playlists = True

    def __init__(self, environment: Mapping[str, str]) -> None:
        super().__init__(environment)
        token = client_credentials(self.label, self.settings)
        self._api = Endpoint(self.label, self.settings["TIDAL_API_URL"], {"Accept": MEDIA_TYPE}, token)

    def by_code(self, subject: Music) -> list[Step]:
        """Tidal takes no barcode of 14 digits, though it pads some of its own to that."""
        return [step for step in super().by_code(subject) if len(step.value) <= max(self.barcode_widths)]

    def detail(self, step: Step, hit: Music, *, need_code: bool) -> Step | None:
        """A code's first track may not play where another does, and only a code asked alone gets them all."""
        if step.operation == "isrc" and hit.unplayable:
            return Step("isrc-all", step.value, step.by, step.country)
        return super().detail(step, hit, need_code=need_code)

    def fetch(self, operation: str, values: Sequence[str], country: str) -> Replies:
        kind = kind_of(operation)
        query: Parameters
        if operation in FILTERS:
            path, include = f"{kind}s", ",".join(INCLUDES[kind])
            query = {f"filter[{FILTERS[operation]}]": values}
        else:
            path, include = "searchResults", ",".join(f"{kind}s.{it}" for it in INCLUDES[kind])
            query = {"filter[query]": values[0]}
        reply = self._api.get(path, query={**query, "include": include, "countryCode": country})
        if reply.says(400, "countryCode"):
            return self.no_store(values, country)
        if reply.status != 200:
            raise reply.failure(THROTTLE_SECONDS, ADVICE)
        read = _filtered if operation in FILTERS else _search_hits
        return read(operation, values, reply.parse(Document))

    def playlist_page(self, id: str, cursor: str, country: str) -> PlaylistPage | Missing:
        query = {"countryCode": country}
        if cursor:
            query["include"] = "items.tracks:artists,items.tracks:albums"
        if cursor not in ("", FIRST_PAGE):
            query[CURSOR] = cursor
        reply = self._api.get("playlists", id, *(("relationships", "items") if cursor else ()), query=query)
        if reply.status in (403, 404):
            return NO_PLAYLIST
        if reply.status != 200:
            raise reply.failure(THROTTLE_SECONDS, ADVICE)
        if not cursor:
            it = reply.parse(Playlist).data.attributes
            return PlaylistPage(next=FIRST_PAGE, name=it.title, total=it.number_of_items or 0)
        included = Included(document := reply.parse(Document))
        references = tuple(it for it in sift(document.data, Resource)[0] if it.type == "tracks")
        tracks = (it for it in included.follow(Relationship(data=references)) if it.is_music)
        return PlaylistPage([included.music("track", it) for it in tracks], document.cursor)


def _filtered(operation: str, values: Sequence[str], document: Document) -> Replies:
    included = Included(document)
    resources, unreadable = sift(document.data, Resource)
    unreadable += [resource for resource in resources if not resource.is_music]
    found = {it.id: included.music(kind_of(operation), it) for it in resources if it.is_music}
    if operation in ID_OPERATIONS:
        return pair(values, found.items(), unreadable)
    canonical = canonical_barcode if operation == "upc" else read_isrc
    filed = [(music.code, music) for music in found.values()]
    if operation == "isrc":
        # Asked for several codes, Tidal gives only the first track of each. A reply must not depend on that.
        filed = list(dict(reversed(filed)).items())
    return pair(values, filed, unreadable, canonical)


def _search_hits(operation: str, values: Sequence[str], document: Document) -> Replies:
    kind, included = kind_of(operation), Included(document)
    results, unreadable = sift(document.data, Resource)
    found = []
    for result in results:
        listed: Relationship | None = getattr(result.relationships, f"{kind}s")
        found += [included.music(kind, it) for it in included.follow(listed) if it.is_music]
        if listed is None or listed.data:  # if none of those is found, their bodies are missing
            unreadable.append(result)
    return hits(operation, values[0], found, unreadable)
