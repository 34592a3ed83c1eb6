"""The Tidal API, version 2."""

from collections.abc import Collection, Iterable
from typing import Literal

from aiohttp import web
from pydantic import Field

from bridgebeats.simulator.artwork import artwork_url
from bridgebeats.simulator.music import Album, Track
from bridgebeats.simulator.playlists import AccountService, Body
from bridgebeats.simulator.service import Canned, Json, Refusal
from bridgebeats.simulator.world import USER, Playlist

BATCH_LIMIT = 20
LONGEST_QUERY = 256
FILTERS = {
    "tracks": {"filter[id]": "track-id", "filter[isrc]": "isrc"},
    "albums": {"filter[id]": "album-id", "filter[barcodeId]": "upc"},
}
INCLUDES = {
    "tracks": {"artists", "albums", "albums.coverArt", "usageRules"},
    "albums": {"artists", "coverArt"},
}
INCLUDES["searchResults"] = {f"{name}.{path}" for name, paths in INCLUDES.items() for path in paths} | {
    *INCLUDES
}
INCLUDES["items"] = {"items", "items.tracks:artists", "items.tracks:albums"}


def error(status: int, code: str, retry_after: int | None = None) -> Canned:
    return Canned(status, {"errors": [{"code": code, "detail": code.capitalize()}]}, retry_after=retry_after)


class PlaylistAttributes(Body):
    name: str = Field(min_length=1, max_length=250)
    description: str = ""
    access_type: Literal["PUBLIC", "UNLISTED"] = Field("PUBLIC", alias="accessType")


class PlaylistData(Body):
    type: Literal["playlists"]
    attributes: PlaylistAttributes


class NewPlaylist(Body):
    data: PlaylistData


class ItemData(Body):
    type: Literal["tracks", "videos"]
    id: str


class NewItems(Body):
    data: list[ItemData] = Field(min_length=1, max_length=50)
    meta: dict[Literal["positionBefore"], str] = Field(default_factory=dict)


class Tidal(AccountService):
    name = "tidal"
    scopes = ("playlists.read", "playlists.write")
    no_playlist = error(404, "NOT_FOUND")
    content_type = "application/vnd.api+json"
    faults = {
        "throttle": error(429, "TOO_MANY_REQUESTS", 2),
        "bad_request": error(400, "INVALID_VALUE"),
        "no_store": Canned(
            400, {"errors": [{"code": "INVALID_VALUE", "source": {"parameter": "countryCode"}}]}
        ),
        "unauthorized": error(401, "UNAUTHORIZED"),
        "forbidden": error(403, "FORBIDDEN"),
    }

    def routes(self) -> Iterable[web.RouteDef]:
        return [
            web.post("/token", self.token),
            web.get("/authorize", self.authorize),
            web.get("/v2/playlists", self.my_playlists),
            web.post("/v2/playlists", self.create_playlist),
            web.get("/v2/playlists/{id}", self.playlist),
            web.get("/v2/playlists/{id}/relationships/{items:items}", self.playlist),
            web.post("/v2/playlists/{id}/relationships/items", self.add_items),
            web.get("/v2/searchResults", self.search),
            web.get("/v2/{collection:tracks|albums}", self.several),
        ]

    async def several(self, request: web.Request) -> web.StreamResponse:
        collection, country = request.match_info["collection"], request.query.get("countryCode", "US")
        parameter = next((name for name in FILTERS[collection] if name in request.query), "filter[id]")
        operation, values = FILTERS[collection][parameter], request.query.getall(parameter, [])

        def answer() -> Json:
            bad_barcode = operation == "upc" and any(len(value) not in (12, 13) for value in values)
            if bad_barcode or not 0 < len(values) <= BATCH_LIMIT:
                raise self.refuse("bad_request")
            document, include = Document(request), self._include(request, collection)
            most = None if len(values) == 1 else 1  # only a lone ISRC gets all its tracks
            data = [
                document.resource(item, include)
                for value in values
                for item in self.find(operation, value, country)[:most]
            ]
            return document.of(data)

        return await self.serve(request, operation, values, answer, country)

    async def search(self, request: web.Request) -> web.StreamResponse:
        text, country = request.query.get("filter[query]", ""), request.query.get("countryCode", "US")
        kind = "album" if request.query.get("include", "").startswith("albums") else "track"

        def answer() -> Json:
            if not 0 < len(text) <= LONGEST_QUERY:
                raise self.refuse("bad_request")
            document, include = Document(request), _below(f"{kind}s", self._include(request, "searchResults"))
            hits = [document.resource(item, include) for item in self.find(f"{kind}-search", text, country)]
            relationships = {f"{kind}s": document.include(hits)}
            result = {"id": text, "type": "searchResults", "attributes": {}, "relationships": relationships}
            return document.of([result])

        return await self.serve(request, f"{kind}-search", [text], answer, country)

    async def my_playlists(self, request: web.Request) -> web.StreamResponse:
        def answer() -> Json:
            self.require(request, "playlists.read")
            if request.query.get("filter[owners.id]") != "me":
                raise self.refuse("bad_request")
            own = [_playlist(it) for it in self.world.playlists_on(self.name) if it.owner == USER]
            window = self._window(request)
            return _paged(request, {"data": own[window]}, window, len(own))

        return await self.serve(request, "my-playlists", (), answer)

    async def playlist(self, request: web.Request) -> web.StreamResponse:
        """An unlisted playlist is open to whoever has its id."""
        id = request.match_info["id"]

        def answer() -> Json:
            playlist, include = self.playlist_named(id), self._include(request, "items")
            if "items" not in request.match_info:
                return {"data": _playlist(playlist)}
            document, window = Document(request), self._window(request)
            tracks, paths = self.tracks_in(playlist, window), {path.rpartition(":")[2] for path in include}
            document.include([document.resource(track, paths) for track in tracks if track and include])
            data = [
                {"id": id, "type": "tracks" if track else "videos", "meta": {"itemId": place}}
                for (place, id), track in zip(playlist.items[window], tracks, strict=True)
            ]
            return _paged(request, document.of(data), window, len(playlist.items))

        return await self.serve(request, "playlist", [id], answer, request.query.get("countryCode", "US"))

    async def create_playlist(self, request: web.Request) -> web.StreamResponse:
        def answer(new: NewPlaylist) -> Json:
            self.require(request, "playlists.write")
            it = new.data.attributes
            playlist = Playlist(self.name, it.name, it.description, USER, it.access_type == "PUBLIC")
            return {"data": _playlist(self.world.add_playlist(playlist))}

        return await self.write(request, "playlist-create", NewPlaylist, answer)

    async def add_items(self, request: web.Request) -> web.StreamResponse:
        def answer(new: NewItems) -> Json:
            self.require(request, "playlists.write")
            playlist = self.own_playlist(request)
            places = [*(place for place, _ in playlist.items), None]
            if (before := new.meta.get("positionBefore")) not in places:
                raise self.refuse("bad_request")
            known = [it.id for it in new.data if self.find("track-id", it.id)]
            playlist.insert(places.index(before), known)
            skipped = [{**it.model_dump(), "reason": "NOT_FOUND"} for it in new.data if it.id not in known]
            return {"data": [{"id": id, "type": "tracks"} for id in known], "meta": {"skipped": skipped}}

        return await self.write(request, "playlist-add", NewItems, answer)

    def _window(self, request: web.Request) -> slice:
        offset = request.query.get("page[cursor]", "at0").removeprefix("at")
        return self.window(offset, str(BATCH_LIMIT), BATCH_LIMIT)

    def _include(self, request: web.Request, collection: str) -> set[str]:
        if request.headers.get("Accept") != self.content_type:
            raise Refusal(error(406, "NOT_ACCEPTABLE"))
        include = set(filter(None, request.query.get("include", "").split(",")))
        if not include <= INCLUDES[collection]:
            raise self.refuse("bad_request")
        return include


class Document:
    """A JSON:API reply in the making. Artists, albums and art appear only where `include` names them."""

    def __init__(self, request: web.Request) -> None:
        self._request = request
        self._included: dict[tuple[str, str], Json] = {}

    def of(self, data: list[Json]) -> Json:
        included = {"included": list(self._included.values())} if self._included else {}
        return {"data": data, "links": {"self": self._request.path}, **included}

    def include(self, resources: list[Json]) -> Json:
        for resource in resources:
            self._included[resource["type"], resource["id"]] = resource
        return {"data": [{"id": resource["id"], "type": resource["type"]} for resource in resources]}

    def resource(self, item: Track | Album, include: Collection[str]) -> Json:
        relationships: Json = {}
        if "artists" in include:
            relationships["artists"] = self.include(
                [
                    {"id": it.id("tidal"), "type": "artists", "attributes": {"name": it.name}}
                    for it in item.credits
                ]
            )
        if "coverArt" in include:
            media = ("VIDEO", "IMAGE") if item.index % 4 == 2 else ("IMAGE",)
            relationships["coverArt"] = self.include([self._artwork(item, it) for it in media])
        if "usageRules" in include:
            country = self._request.query.get("countryCode", "US")
            uses = {"countryCode": country, "free": [], "paid": [], "subscription": _uses(item)}
            rules = {"id": f"rules{item.number}", "type": "usageRules", "attributes": uses}
            relationships["usageRules"] = {"data": self.include([rules])["data"][0]}
        if any(path.startswith("albums") for path in include):
            relationships["albums"] = self.include([self.resource(item.album, _below("albums", include))])
        return {
            "id": item.wire_id("tidal"),
            "type": f"{item.kind}s",
            "attributes": _attributes(item),
            "relationships": relationships,
        }

    def _artwork(self, item: Track | Album, media_type: str) -> Json:
        href = artwork_url(self._request, item) + (".mp4" if media_type == "VIDEO" else "")
        attributes = {
            "mediaType": media_type,
            "files": [{"href": href, "meta": {"width": 640, "height": 640}}],
        }
        return {"id": f"{media_type.lower()}{item.number}", "type": "artworks", "attributes": attributes}


def _playlist(playlist: Playlist) -> Json:
    attributes = {
        "name": playlist.name,
        "description": playlist.description,
        "accessType": "PUBLIC" if playlist.public else "UNLISTED",
        "numberOfItems": len(playlist.items),
    }
    return {"id": playlist.id, "type": "playlists", "attributes": attributes}


def _paged(request: web.Request, document: Json, window: slice, total: int) -> Json:
    following = str(request.rel_url.update_query({"page[cursor]": f"at{window.stop}"}))
    links = {"self": str(request.rel_url), **({"next": following} if window.stop < total else {})}
    return {**document, "links": links}


def _below(name: str, include: Collection[str]) -> set[str]:
    return {path.removeprefix(f"{name}.") for path in include if path.startswith(f"{name}.")}


def _uses(item: Track | Album) -> list[str]:
    return [] if item.is_unplayable("tidal") else ["STREAM", "DJ"]


def _attributes(item: Track | Album) -> Json:
    if isinstance(item, Album):
        return {
            "title": item.title,
            "barcodeId": item.code_on("tidal"),
            "numberOfItems": item.track_count,
            "albumType": "SINGLE" if item.edition == "single" else "ALBUM",
            "explicit": item.explicit,
            "releaseDate": item.release_date,
        }
    minutes, seconds = divmod(round(item.duration_ms / 1000), 60)
    return {
        "title": item.base_title,
        "version": item.version or None,
        "isrc": item.code_on("tidal"),
        "duration": f"PT{minutes}M{seconds}S" if seconds else f"PT{minutes}M",
        "explicit": item.explicit,
        "availability": _uses(item),
    }
