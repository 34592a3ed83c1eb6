"""The Tidal API, version 2."""

from collections.abc import Mapping, Sequence

from pydantic import AliasChoices, Field

from bridgebeats.music.codes import canonical_barcode, read_isrc
from bridgebeats.music.links import link_to
from bridgebeats.music.models import Kind, Music
from bridgebeats.music.services import site_name
from bridgebeats.providers.base import ID_OPERATIONS, Replies, StandardProvider, kind_of
from bridgebeats.providers.http import Endpoint, Parameters, client_credentials
from bridgebeats.providers.wire import (
    CamelWire,
    Count,
    Duration,
    Items,
    Wire,
    hits,
    milliseconds,
    pair,
    sift,
    web_address,
    with_version,
)

THROTTLE_SECONDS = 5.0
FILTERS = {"track-id": "id", "album-id": "id", "isrc": "isrc", "upc": "barcodeId"}
INCLUDES = {"track": ("artists", "albums.coverArt"), "album": ("artists", "coverArt")}


class File(Wire):
    href: str


class Attributes(CamelWire):
    """Of a track, an album, an artist or a piece of artwork."""

    title: str = Field("", validation_alias=AliasChoices("title", "name"))
    version: str | None = None
    isrc: str | None = None
    barcode_id: str | None = None
    duration: Duration | None = None
    explicit: bool | None = None
    number_of_items: Count | None = None
    album_type: str | None = Field(None, validation_alias=AliasChoices("albumType", "type"))
    release_date: str | None = None
    files: tuple[File, ...] = ()


class Reference(Wire):
    id: str
    type: str


class Relationship(Wire):
    data: tuple[Reference, ...] | None = None


class Relationships(CamelWire):
    artists: Relationship | None = None
    albums: Relationship | None = None
    tracks: Relationship | None = None
    cover_art: Relationship | None = None


class Resource(Reference):
    attributes: Attributes = Field(default_factory=Attributes)
    relationships: Relationships = Field(default_factory=Relationships)

    @property
    def is_listing(self) -> bool:
        return self.id.isdecimal() and bool(self.attributes.title)


class Document(Wire):
    data: Items[Resource]
    included: Items[Resource] = Field(default_factory=list)


class Included:
    """The resources that a document refers to. Any of them can be missing."""

    def __init__(self, document: Document) -> None:
        resources, _ = sift(document.included, Resource)
        self._resources = {(resource.type, resource.id): resource for resource in resources}

    def follow(self, relationship: Relationship | None) -> list[Resource]:
        references = (relationship and relationship.data) or ()
        return [found for it in references if (found := self._resources.get((it.type, it.id)))]

    def music(self, kind: Kind, resource: Resource) -> Music:
        it, is_track = resource.attributes, kind == "track"
        album = next(iter(self.follow(resource.relationships.albums)), None) if is_track else resource
        release = album.attributes if album else Attributes()
        covers = self.follow(album.relationships.cover_art) if album else []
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
            artwork_url=next((web_address(f.href) for cover in covers for f in cover.attributes.files), None),
            link=link_to("tidal", kind, resource.id),
        )


class Tidal(StandardProvider):
    name = "tidal"
    label = site_name(name)
    credentials = ("TIDAL_CLIENT_ID", "TIDAL_CLIENT_SECRET")
    defaults = {
        "TIDAL_API_URL": "https://openapi.tidal.com/v2",
        "TIDAL_TOKEN_URL": "https://auth.tidal.com/v1/oauth2/token",
    }
    samples = {"track-id": ("381265362", "58756128"), "album-id": ("381265361", "396698918")}
    batch_sizes = {
        "track-id": 20,
        "album-id": 20,
        "isrc": 20,
        "upc": 20,
        "track-search": 1,
        "album-search": 1,
    }
    requests_per_second = 1.0
    barcode_widths = (13, 14, 12)

    def __init__(self, environment: Mapping[str, str]) -> None:
        super().__init__(environment)
        token = client_credentials(self.label, self.settings)
        self._api = Endpoint(
            self.label, self.settings["TIDAL_API_URL"], {"Accept": "application/vnd.api+json"}, token
        )

    def fetch(self, operation: str, values: Sequence[str], country: str) -> Replies:
        kind = kind_of(operation)
        if operation not in FILTERS:
            return self._search(kind, values[0], country)
        query = {f"filter[{FILTERS[operation]}]": values, "include": ",".join(INCLUDES[kind])}
        document = self._get(f"{kind}s", query, country)
        included = Included(document)
        resources, unreadable = sift(document.data, Resource)
        unreadable += [resource for resource in resources if not resource.is_listing]
        found = {it.id: included.music(kind, it) for it in resources if it.is_listing}
        if operation in ID_OPERATIONS:
            return pair(values, found.items(), unreadable)
        canonical = read_isrc if operation == "isrc" else canonical_barcode
        return pair(values, ((music.code, music) for music in found.values()), unreadable, canonical)

    def _search(self, kind: Kind, text: str, country: str) -> Replies:
        include = ",".join(f"{kind}s.{path}" for path in INCLUDES[kind])
        document = self._get("searchResults", {"filter[query]": text, "include": include}, country)
        included = Included(document)
        results, unreadable = sift(document.data, Resource)
        found = []
        for result in results:
            listed: Relationship | None = getattr(result.relationships, f"{kind}s")
            found += [included.music(kind, it) for it in included.follow(listed) if it.is_listing]
            if listed is None or listed.data:  # then finding none means that their bodies are missing
                unreadable.append(result)
        return hits(text, found, unreadable)

    def _get(self, path: str, query: Parameters, country: str) -> Document:
        reply = self._api.get(path, query={**query, "countryCode": country})
        if reply.status != 200:
            raise reply.failure(THROTTLE_SECONDS, "; check the app in Tidal's developer dashboard")
        return reply.parse(Document)
